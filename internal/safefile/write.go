package safefile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

// Modes for a new file. Folders that it needs get the matching search bits.
const (
	Private fs.FileMode = 0o600
	Shared  fs.FileMode = 0o644
)

const stagedSuffix = ".mcpctl-tmp"

// Staged is new content, on disk beside the file that it will replace.
type Staged struct {
	temp, target string
	durable      bool
}

// Write replaces or creates the file at path, whole or not at all. mode is for a new file.
func Write(path string, content []byte, mode fs.FileMode) error {
	staged, err := Stage(path, content, mode)
	if err != nil {
		return err
	}
	return staged.Commit()
}

// ReplaceWithLink puts a link in place of the file or link at path, in one step.
func ReplaceWithLink(path, target string) error {
	staged := &Staged{temp: stagedName(path), target: path}
	if err := os.Symlink(target, staged.temp); err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		_ = os.Remove(path) // It cannot rename over a link to a folder.
	}
	return staged.Commit()
}

// Stage is the first half of Write. The caller then calls Commit or Discard.
func Stage(path string, content []byte, mode fs.FileMode) (*Staged, error) {
	return stage(path, content, mode, Resolve, true)
}

func stage(path string, content []byte, mode fs.FileMode, resolve func(string) (string, error), durable bool) (*Staged, error) {
	target, err := resolve(path)
	if err == nil {
		err = CheckLinks(path, target)
	}
	if err != nil {
		return nil, err
	}
	// A new file takes its owner from its folder, so that sudo leaves nothing of root's in a home.
	model, err := os.Stat(target)
	if err == nil {
		mode = model.Mode()
	} else if errors.Is(err, fs.ErrNotExist) {
		model, err = MakeDirs(filepath.Dir(target), DirMode(mode))
	}
	if err != nil {
		return nil, err
	}
	staged := &Staged{temp: stagedName(target), target: target, durable: durable}
	file, err := os.OpenFile(staged.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, Private)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(staged.fill(file, content, mode, model), file.Close()); err != nil {
		staged.Discard()
		return nil, err
	}
	return staged, nil
}

func (s *Staged) fill(file *os.File, content []byte, mode fs.FileMode, model fs.FileInfo) error {
	if err := copyOwner(file.Name(), model); err != nil {
		return err
	}
	if err := file.Chmod(mode); err != nil {
		return err
	}
	if _, err := file.Write(content); err != nil || !s.durable {
		return err
	}
	return file.Sync()
}

// Commit puts the staged content in place, durably.
func (s *Staged) Commit() error {
	if err := replace(s.temp, s.target); err != nil {
		s.Discard()
		return err
	}
	if !s.durable {
		return nil
	}
	return syncDir(filepath.Dir(s.target))
}

// Discard drops the staged content. What it cannot remove, Sweep will.
func (s *Staged) Discard() { _ = os.Remove(s.temp) }

// Sweep removes what a killed process had staged for path. The caller must hold a lock that
// keeps other mcpctl processes from writing path.
func Sweep(path string) {
	if target, err := Resolve(path); err == nil {
		sweep(filepath.Dir(target), stagedPrefix(target))
	}
}

// SweepFolder is Sweep for every file in dir. A write that is under way there fails, and loses nothing.
func SweepFolder(dir string) { sweep(dir, "") }

func sweep(dir, prefix string) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if name := filepath.Join(dir, file.Name()); strings.HasPrefix(name, prefix) && strings.HasSuffix(name, stagedSuffix) {
			_ = os.Remove(name)
		}
	}
}

func stagedName(target string) string { return stagedPrefix(target) + rand.Text()[:8] + stagedSuffix }

func stagedPrefix(target string) string {
	return filepath.Join(filepath.Dir(target), "."+filepath.Base(target)+".")
}

// MakeDirs creates dir and its missing parents, and describes dir.
func MakeDirs(dir string, mode fs.FileMode) (fs.FileInfo, error) {
	info, err := os.Stat(dir)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(dir) == dir {
		return info, err
	}
	parent, err := MakeDirs(filepath.Dir(dir), mode)
	if err != nil {
		return nil, err
	}
	if err = os.Mkdir(dir, mode); err == nil {
		err = errors.Join(copyOwner(dir, parent), undoUmask(dir, mode))
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.Stat(dir)
}

// undoUmask gives a new folder all of mode, as a new file gets. A shared file in a private
// folder would be of no use.
func undoUmask(dir string, mode fs.FileMode) error {
	info, err := os.Stat(dir)
	if err != nil || info.Mode()&mode == mode {
		return err
	}
	return os.Chmod(dir, info.Mode()|mode)
}

// CheckWritable reports, without writing, why the resolved path could not be replaced.
// A file without write bits is read-only for root too: somebody chose that.
func CheckWritable(resolved string) error {
	info, err := os.Stat(resolved)
	if err == nil && (info.Mode()&0o222 == 0 || access(resolved) != nil) {
		return &fs.PathError{Op: "write", Path: resolved, Err: errors.New("the file is read-only")}
	}
	dir := filepath.Dir(resolved)
	for errors.Is(access(dir), fs.ErrNotExist) && filepath.Dir(dir) != dir {
		dir = filepath.Dir(dir)
	}
	if err := access(dir); err != nil {
		return &fs.PathError{Op: "write in", Path: dir, Err: err}
	}
	return nil
}

// DirMode is the mode of a new folder for files of that mode.
func DirMode(file fs.FileMode) fs.FileMode { return file | file&0o444>>2 }

// Missing counts how many of path and the folders above it do not exist.
func Missing(path string) int {
	count := 0
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		count++
	}
	return count
}

// RemoveEmptyDirs removes dir and the folders above it, at most count of them, while they are empty.
func RemoveEmptyDirs(dir string, count int) {
	for ; count > 0 && syscall.Rmdir(dir) == nil; count-- {
		dir = filepath.Dir(dir)
	}
}

// WriteUnsynced is Write for a file that can be generated again. A kill still leaves it whole;
// after a power cut it may be empty.
func WriteUnsynced(path string, content []byte, mode fs.FileMode) error {
	return new(Batch).Write(path, content, mode)
}

// Batch writes files that come by the thousand, and follows the links to each folder only once.
// It may be used concurrently.
type Batch struct{ folders sync.Map }

// Write is like WriteUnsynced.
func (b *Batch) Write(path string, content []byte, mode fs.FileMode) error {
	staged, err := stage(path, content, mode, b.resolve, false)
	if err != nil {
		return err
	}
	return staged.Commit()
}

func (b *Batch) resolve(path string) (string, error) {
	if _, err := os.Readlink(path); err == nil {
		return Resolve(path)
	}
	dir := filepath.Dir(path)
	once, _ := b.folders.LoadOrStore(dir, sync.OnceValues(func() (string, error) { return Resolve(dir) }))
	resolved, err := once.(func() (string, error))()
	return filepath.Join(resolved, filepath.Base(path)), err
}
