package plugins

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/lockfile"
	"mcpctl/internal/parallel"
)

// The limits of one plugin.
const (
	maxFiles = 50_000
	maxBytes = 256 << 20
)

// file is a regular file, or a link with its target as content.
type file struct {
	path    string
	mode    fs.FileMode
	content []byte
}

func (f file) isLink() bool { return f.mode&fs.ModeSymlink != 0 }

// tree is all the files of a folder, in memory.
type tree struct {
	files      []file
	size       int64
	submodules []string
}

func (t *tree) add(f file, size int64) error {
	if t.size += size; len(t.files) == maxFiles || t.size > maxBytes {
		return Invalid.Errorf("it has more than %d files or %d MiB", maxFiles, maxBytes>>20).WithHint("point the block at the plugin's own folder")
	}
	if _, err := filepath.Localize(f.path); err != nil {
		return Invalid.Errorf("%q cannot be the name of a file here", f.path).WithHint(tellAuthor)
	}
	t.files = append(t.files, f)
	return nil
}

func inGitFolder(name string) bool {
	return slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

func noFolder(folder string) error {
	return NotFound.Errorf("its source has no folder %q", folder).WithHint("check the path and the ref")
}

// digest covers each file's path, content and kind: plain, executable or link.
func (t *tree) digest() lockfile.Digest {
	slices.SortFunc(t.files, func(a, b file) int { return strings.Compare(a.path, b.path) })
	var listing []byte
	for _, f := range t.files {
		kind := "file"
		if f.isLink() {
			kind = "link"
		} else if f.mode&0o100 != 0 {
			kind = "exec"
		}
		listing = fmt.Appendf(listing, "%s %x %s\x00", kind, sha256.Sum256(f.content), f.path)
	}
	return lockfile.Sum(listing)
}

// write fills an empty folder. Links come last, so that nothing is written through one.
func (t *tree) write(dir string) error {
	made := map[string]bool{}
	for _, f := range t.files {
		if parent := path.Dir(f.path); !made[parent] {
			if err := os.MkdirAll(filepath.Join(dir, parent), 0o755); err != nil {
				return err
			}
			made[parent] = true
		}
	}
	errs := make([]error, len(t.files))
	parallel.Compute(len(t.files), func(i int) {
		if f := t.files[i]; !f.isLink() {
			errs[i] = create(filepath.Join(dir, f.path), f.content, f.mode)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	return t.writeLinks(dir)
}

// create fails if the file exists, as it does when two names differ only in a case that the disk ignores.
func create(name string, content []byte, mode fs.FileMode) error {
	out, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = out.Write(content)
	return errors.Join(err, out.Chmod(mode), out.Close())
}

func (t *tree) writeLinks(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	links := slices.DeleteFunc(slices.Clone(t.files), func(f file) bool { return !f.isLink() })
	for _, link := range links {
		if err := root.Symlink(string(link.content), link.path); err != nil {
			return err
		}
	}
	for _, link := range links {
		// Stat follows a chain of links, but stops at a missing name.
		_, err := root.Stat(link.path)
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || !filepath.IsLocal(path.Join(path.Dir(link.path), string(link.content)))) {
			return Invalid.Errorf("the link %s leads to %q, which is not inside the plugin", link.path, link.content).WithHint(tellAuthor)
		}
	}
	return nil
}

// localFolder is a source that is not under git's control.
type localFolder struct {
	dir string
	// own are mcpctl's files, which change with every pin of a plugin that holds them.
	own []string
}

func (localFolder) pinned() string { return "" }

func (l localFolder) files(_ context.Context, folder string) (*tree, error) {
	top, err := os.OpenRoot(l.dir)
	if err != nil {
		return nil, NotFound.Errorf("%w", err).WithHint("check the path, which starts at the spec's folder")
	}
	defer top.Close()
	root, err := top.OpenRoot(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noFolder(folder)
	} else if err != nil {
		return nil, Invalid.Errorf("%w", err).WithHint(tellAuthor)
	}
	defer root.Close()
	t := &tree{}
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if inGitFolder(name) || slices.Contains(l.own, filepath.Join(l.dir, folder, name)) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, err := entry.Info()
		if err != nil || info.Mode().Type()&^fs.ModeSymlink != 0 {
			return err
		}
		return t.add(file{path: name, mode: info.Mode() & (fs.ModeSymlink | fs.ModePerm)}, info.Size())
	})
	if err != nil {
		return nil, err
	}
	errs := make([]error, len(t.files))
	parallel.Compute(len(t.files), func(i int) {
		if f := &t.files[i]; f.isLink() {
			target, err := root.Readlink(f.path)
			f.content, errs[i] = []byte(filepath.ToSlash(target)), err
		} else {
			f.content, errs[i] = root.ReadFile(f.path)
		}
	})
	return t, cmp.Or(errs...)
}
