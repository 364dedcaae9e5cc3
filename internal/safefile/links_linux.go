package safefile

import "golang.org/x/sys/unix"

// hasNoLink reports whether path is sure to have no symlink in it, as far as it exists. The kernel
// tells in one call, where following the path takes one for each folder.
func hasNoLink(path string) bool {
	handle, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil {
		_ = unix.Close(handle) // It was never open for reading or writing.
	}
	return err == nil || err == unix.ENOENT
}
