package install

import (
	"errors"
	"io/fs"
	"os"
	"sync"
)

type lockMode int

const (
	shared lockMode = iota
	// exclusiveNow fails rather than waits.
	exclusiveNow
)

// lockFile returns path open and locked. Its error wraps fs.ErrNotExist if the file was removed
// while it waited.
func lockFile(path string, mode lockMode) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = lock(file, mode); err == nil {
		held, heldErr := file.Stat()
		current, currentErr := os.Stat(path)
		if err = errors.Join(heldErr, currentErr); err == nil && !os.SameFile(held, current) {
			err = fs.ErrNotExist
		}
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// untilExit keeps files from being closed by the garbage collector.
var untilExit sync.Map

// Hold keeps Clean away for the life of this process, and of the server that replaces it.
func (i *Installed) Hold() error {
	untilExit.Store(i.use, nil)
	return keepAcrossExec(i.use)
}
