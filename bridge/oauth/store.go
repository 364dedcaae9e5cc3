package oauth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"mcpctl/internal/keyring"
	"mcpctl/internal/safefile"
)

const formatVersion = 1

// Files beside a sign-in's own.
const (
	storeLock  = ".lock"         // held to change the tokens
	signInLock = ".sign-in.lock" // held while a browser tab is open
	failedMark = ".failed"       // touched when that tab came to nothing
	pageFile   = ".page.txt"     // the sign-in page's address, while the user is to copy it
)

var errKeyring = errors.New("the stored sign-in is in a keyring that cannot be read")

// Store is where sign-ins are kept. Each has a private file, which holds the tokens only if the
// keyring cannot. So a server without a file costs no call to the keyring.
type Store struct {
	Dir string
	// Link, if set, becomes a symlink to Dir, for processes that do not know where Dir is.
	Link string
	// Keyring is nil to use files alone.
	Keyring keyring.Store
}

// record is the content of a sign-in's file, and of its keyring item.
type record struct {
	Version int `json:"format_version"`
	// Revision changes with every save.
	Revision    string `json:"revision,omitempty"`
	KeyringItem string `json:"keyring_item,omitempty"`
	Grant       *grant `json:"grant,omitempty"`
}

// slot is the place of one sign-in: a server's, with one choice of client and scopes.
type slot struct {
	Store
	server, name string
}

func (s Store) slot(serverURL string, settings []string) slot {
	server := shortHash(serverURL) + "-"
	return slot{s, server, server + shortHash(strings.Join(settings, "\x00"))}
}

func shortHash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:12])
}

func (s slot) path(suffix string) string { return filepath.Join(s.Dir, s.name+suffix) }

// readRecord returns an empty record if there is no file.
func readRecord(path string) (record, error) {
	content, err := safefile.Read(path, replyLimit)
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, nil
	} else if err != nil {
		return record{}, TokensInvalid.Errorf("cannot read the stored sign-in: %w", err)
	}
	return parseRecord(path, content)
}

func parseRecord(source string, content []byte) (record, error) {
	var r record
	err := json.Unmarshal(content, &r)
	switch {
	case r.Version > formatVersion:
		return record{}, TokensInvalid.Errorf("%s has format %d, and this mcpctl reads %d", source, r.Version, formatVersion).WithHint("upgrade mcpctl")
	case err != nil || r.Version < 1:
		return record{}, TokensInvalid.Errorf("%s is damaged", source).WithHint("run mcpctl logout for this server, then sign in again")
	}
	return r, nil
}

// revision is empty if nothing is stored.
func (s slot) revision() string {
	r, _ := readRecord(s.path(".json"))
	return r.Revision
}

// load returns an empty grant if there is none.
func (s slot) load() (*grant, error) {
	r, err := readRecord(s.path(".json"))
	if err == nil && r.KeyringItem != "" {
		r, err = s.readItem(r.KeyringItem)
	}
	if err != nil || r.Grant != nil {
		return r.Grant, err
	}
	return &grant{}, nil
}

func (s slot) readItem(item string) (record, error) {
	if s.Keyring == nil {
		return record{}, errKeyring
	}
	content, err := s.Keyring.Get(item)
	if errors.Is(err, keyring.ErrNotFound) {
		return record{}, nil
	} else if err != nil {
		return record{}, fmt.Errorf("%w: %w", errKeyring, err)
	}
	return parseRecord("the keyring item "+item, []byte(content))
}

// save needs the store lock.
func (s slot) save(g *grant) error {
	path := s.path(".json")
	old, _ := readRecord(path)
	r := record{Version: formatVersion, Revision: rand.Text(), Grant: g}
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	// The keyring is the user's, while one user can have several state folders.
	item := old.KeyringItem
	if item == "" {
		item = "oauth-" + strings.ToLower(rand.Text())
	}
	if s.Keyring != nil && s.Keyring.Set(item, string(content)) == nil {
		r.Grant, r.KeyringItem = nil, item
		if content, err = json.Marshal(r); err != nil {
			return err
		}
	}
	safefile.Sweep(path)
	if err := safefile.Write(path, content, safefile.Private); err != nil {
		return TokensInvalid.Errorf("cannot store the sign-in: %w", err)
	}
	if r.KeyringItem == "" && old.KeyringItem != "" && s.Keyring != nil {
		_ = s.Keyring.Delete(old.KeyringItem) // What it holds has been replaced.
	}
	return nil
}

// siblings lists the files of every sign-in to this server.
func (s slot) siblings() (paths []string) {
	files, _ := os.ReadDir(s.Dir)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), s.server) && strings.HasSuffix(file.Name(), ".json") {
			paths = append(paths, filepath.Join(s.Dir, file.Name()))
		}
	}
	return paths
}

func (s slot) forgetAll() error {
	for _, path := range s.siblings() {
		if r, _ := readRecord(path); r.KeyringItem != "" {
			err := keyring.ErrUnavailable
			if s.Keyring != nil {
				err = s.Keyring.Delete(r.KeyringItem)
			}
			if err != nil && !errors.Is(err, keyring.ErrNotFound) {
				return TokensInvalid.Errorf("cannot remove the tokens from the keyring: %w", err).WithHint("run this in your desktop session")
			}
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	_ = os.Remove(s.path(failedMark))
	return nil
}

// lock excludes other processes and other goroutines. The system releases it if its holder dies.
func (s slot) lock(ctx context.Context, which string) (unlock func(), err error) {
	dir, err := safefile.Resolve(s.Dir)
	if err == nil {
		_, err = safefile.MakeDirs(dir, 0o700)
	}
	if err != nil {
		return nil, TokensInvalid.Errorf("cannot store the sign-in: %w", err)
	}
	if s.Link != "" {
		// Without the link, a process that cannot find Dir signs in for itself.
		if _, err := safefile.MakeDirs(filepath.Dir(s.Link), 0o700); err == nil {
			_ = os.Symlink(s.Dir, s.Link)
		}
	}
	lock := flock.New(s.path(which))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for another mcpctl to sign in: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}
