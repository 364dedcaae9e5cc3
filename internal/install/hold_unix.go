//go:build unix

package install

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func lock(file *os.File, mode lockMode) error {
	how := unix.LOCK_SH
	if mode == exclusiveNow {
		how = unix.LOCK_EX | unix.LOCK_NB
	}
	for {
		if err := unix.Flock(int(file.Fd()), how); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func keepAcrossExec(file *os.File) error {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETFD, 0)
	return err
}
