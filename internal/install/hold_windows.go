package install

import (
	"os"

	"golang.org/x/sys/windows"
)

func lock(file *os.File, mode lockMode) error {
	var flags uint32
	if mode == exclusiveNow {
		flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	return windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{})
}

// On Windows mcpctl stays behind as the server's parent.
func keepAcrossExec(*os.File) error { return nil }
