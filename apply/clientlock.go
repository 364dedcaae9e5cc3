package apply

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"mcpctl/internal/clientfile"
	"mcpctl/providers"
)

const clientLockPatience = 40 * time.Second

// lockClient takes the lock that the client itself takes to save its config. It lies beside the
// path that the client uses, not beside a link's target.
func lockClient(ctx context.Context, file *clientfile.File) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, clientLockPatience)
	defer cancel()
	path := file.Path + ".lock"
	var take func() error
	var staleAfter time.Duration
	switch file.Provider.Files.Lock {
	case providers.NoLock:
		return func() {}, nil
	case providers.WriterLock:
		return lockWriter(ctx, file)
	case providers.MarkedFolderLock:
		take, staleAfter = func() error { return createMarkedFolder(path) }, 10*time.Second
	case providers.FolderLock:
		take, staleAfter = func() error { return os.Mkdir(path, 0o700) }, 10*time.Second
	case providers.PIDLock:
		take, staleAfter = func() error { return createPIDFile(path) }, 30*time.Second
	}
	for {
		if err = take(); err == nil {
			return hold(path, staleAfter/4), nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, writeError(file.Path, err)
		}
		if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > staleAfter && os.RemoveAll(path) == nil {
			continue
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			return nil, heldError(file, path)
		}
	}
}

func heldError(file *clientfile.File, path string) error {
	return FileLocked.Errorf("%s holds the lock %s", file.Provider.Name, path).WithHint("quit it, then apply again")
}

// lockWriter does not create the lock's file: the client keeps it for good once it has run, and
// has none in a project.
func lockWriter(ctx context.Context, file *clientfile.File) (unlock func(), err error) {
	lock := flock.New(filepath.Join(filepath.Dir(file.Path), ".mcp-writer.lock"), flock.SetFlag(os.O_RDONLY))
	switch _, err := lock.TryLockContext(ctx, 5*time.Millisecond); {
	case err == nil || errors.Is(err, fs.ErrNotExist):
		return func() { _ = lock.Unlock() }, nil // The lock ends with the process at the latest.
	case ctx.Err() != nil:
		return nil, heldError(file, lock.Path())
	default:
		return nil, writeError(file.Path, err)
	}
}

// createMarkedFolder never lets the folder be seen empty, as the client would rename its own over it.
func createMarkedFolder(path string) error {
	staged, err := os.MkdirTemp(filepath.Dir(path), filepath.Base(path)+".tmp.")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staged)
	if err := os.WriteFile(filepath.Join(staged, "owner.mcpctl"), nil, 0o600); err != nil {
		return err
	}
	if err = os.Rename(staged, path); err != nil && providers.Exists(path) {
		return fs.ErrExist
	}
	return err
}

// hold keeps a lock from looking stale until it is released.
func hold(path string, every time.Duration) (release func()) {
	released := make(chan struct{})
	go func() {
		for {
			select {
			case now := <-time.After(every):
				_ = os.Chtimes(path, now, now)
			case <-released:
				return
			}
		}
	}()
	return func() {
		close(released)
		_ = os.RemoveAll(path) // A lock that stays behind goes stale.
	}
}

func createPIDFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "{\"pid\":%d,\"createdAt\":%q}\n", os.Getpid(), time.Now().UTC().Format("2006-01-02T15:04:05.000Z"))
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
