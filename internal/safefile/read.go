// Package safefile reads and replaces files so that no reader ever sees half of one, and
// so that a file keeps its symlink, mode and owner.
package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// TooLargeError reports a file that is over the limit it was read with.
type TooLargeError struct {
	Path  string
	Limit int64
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%s is larger than the limit of %d MiB", e.Path, e.Limit>>20)
}

// Read returns a regular file's content. It refuses a file over limit bytes without reading
// it, and never waits on a pipe or a device.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	if info.Size() > limit {
		return nil, &TooLargeError{path, limit}
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
		return nil, err
	}
	if int64(content.Len()) > limit {
		return nil, &TooLargeError{path, limit}
	}
	return content.Bytes(), nil
}

// Resolve follows every symlink in path. Unlike filepath.EvalSymlinks it also works where
// the file does not exist yet, or where a link dangles.
func Resolve(path string) (string, error) {
	if path == filepath.Clean(path) && hasNoLink(path) {
		return path, nil
	}
	return resolve(path, 0)
}

func resolve(path string, links int) (string, error) {
	const maxLinks = 40
	if links > maxLinks {
		return "", &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return resolved, err
	}
	dir, err := resolve(filepath.Dir(path), links)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, filepath.Base(path))
	if target, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return resolve(target, links+1)
	}
	return path, nil
}

// Inside reports whether path is dir or lies below it. It does not follow links.
func Inside(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
