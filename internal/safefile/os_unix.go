//go:build unix

package safefile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// copyOwner gives path the owner of model: the file that it replaces, or the folder that it
// is new in. Only root hands a new file to its folder's owner.
func copyOwner(path string, model fs.FileInfo) error {
	owner, ok := model.Sys().(*syscall.Stat_t)
	if !ok || int(owner.Uid) == os.Geteuid() && int(owner.Gid) == os.Getegid() || model.IsDir() && os.Geteuid() != 0 {
		return nil
	}
	err := os.Lchown(path, int(owner.Uid), int(owner.Gid))
	// `sudo chown me FILE` leaves a group that its owner cannot give to a file. That group is
	// no loss where it may do only what everybody may.
	if mode := model.Mode(); errors.Is(err, fs.ErrPermission) && int(owner.Uid) == os.Geteuid() && mode>>3&0o7 == mode&0o7 {
		return nil
	}
	return err
}

func replace(temp, target string) error { return os.Rename(temp, target) }

func syncDir(dir string) error {
	handle, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer handle.Close()
	// Some network and virtual file systems cannot sync a folder.
	if err := handle.Sync(); err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func access(path string) error { return unix.Access(path, unix.W_OK) }
