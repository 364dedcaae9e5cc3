//go:build unix

package safefile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Owner returns the user and group of path, or of the nearest folder above it that exists.
func Owner(path string) (uid, gid int) {
	for {
		if info, err := os.Stat(path); err == nil {
			return ownerOf(info)
		}
		if filepath.Dir(path) == path {
			return 0, 0
		}
		path = filepath.Dir(path)
	}
}

func ownerOf(info fs.FileInfo) (uid, gid int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}

// CheckLinks keeps root from following a user's symlink to a place that is not that user's.
// resolved is path without links.
func CheckLinks(path, resolved string) error {
	if path == resolved || os.Geteuid() != 0 {
		return nil
	}
	owner, _ := Owner(resolved)
	return walk(path, func(step string, info fs.FileInfo) error {
		if uid, _ := ownerOf(info); info.Mode()&fs.ModeSymlink != 0 && uid != 0 && uid != owner {
			return fmt.Errorf("the link %s belongs to user %d and leads to files of user %d, so root does not follow it", step, uid, owner)
		}
		return nil
	})
}

// CheckPublic says why some user could not read what is at path. What does not exist passes,
// and so does all that is above top, if that is not empty.
func CheckPublic(top, path string) error {
	return walk(path, func(step string, info fs.FileInfo) error {
		needed := fs.FileMode(0o004)
		if info.IsDir() {
			needed = 0o001
		}
		if info.Mode()&needed == 0 && (top == "" || step != top && Inside(top, step)) {
			return fmt.Errorf("other users cannot open %s", step)
		}
		return nil
	})
}

// CheckRootOnly says why a user other than root could change what is at path.
func CheckRootOnly(path string) error {
	return walk(path, func(step string, info fs.FileInfo) error {
		if uid, _ := ownerOf(info); uid != 0 || info.Mode()&fs.ModeSymlink == 0 && info.Mode()&0o022 != 0 {
			return fmt.Errorf("users other than root can change %s", step)
		}
		return nil
	})
}

// walk visits what exists of path and the folders above it, and the same for each link's target.
func walk(path string, visit func(step string, info fs.FileInfo) error) error {
	seen := map[string]bool{}
	for queue := []string{path}; len(queue) > 0; queue = queue[1:] {
		for step := queue[0]; !seen[step]; step = filepath.Dir(step) {
			seen[step] = true
			info, err := os.Lstat(step)
			if err != nil {
				continue
			}
			if err := visit(step, info); err != nil {
				return err
			}
			if target, err := os.Readlink(step); err == nil {
				if !filepath.IsAbs(target) {
					dir, _ := filepath.EvalSymlinks(filepath.Dir(step)) // It has just been passed through.
					target = filepath.Join(dir, target)
				}
				queue = append(queue, filepath.Clean(target))
			}
		}
	}
	return nil
}
