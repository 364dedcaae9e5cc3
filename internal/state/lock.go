package state

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"mcpctl/internal/fault"
	"mcpctl/internal/safefile"
)

// Error codes.
const (
	Locked     fault.Code = "locked"
	Unwritable fault.Code = "state_unwritable"
)

const lockPatience = 2 * time.Minute

// Lock keeps other applies out until unlock is called or the process ends. A project is
// covered by the user's lock, so that no lock file lands in a repository.
func (p Place) Lock(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock := flock.New(filepath.Join(p.Dir, "lock"))
	if err = p.CheckImage(lock.Path()); err != nil {
		return nil, Failed(fmt.Errorf("%s: %w", p.Dir, err))
	}
	if _, err = safefile.MakeDirs(p.Dir, safefile.DirMode(Mode(p.Scope))); err == nil {
		_, err = lock.TryLockContext(ctx, 2*time.Millisecond)
	}
	switch {
	case err == nil:
		return func() { _ = lock.Unlock() }, nil // The lock ends with the process at the latest.
	case ctx.Err() != nil:
		return nil, Locked.Errorf("another mcpctl holds %s", lock.Path()).WithHint("wait for it to finish, then try again")
	default:
		return nil, Failed(err)
	}
}

// Failed describes an error in writing a state folder.
func Failed(err error) error {
	return Unwritable.Errorf("cannot keep mcpctl's records: %w", err).WithHint("check the folder's permissions and free space")
}
