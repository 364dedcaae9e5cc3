//go:build unix

package install

import (
	"os"
	"syscall"
)

// IsOwn is false for root in another user's home. An install there would run the package's
// scripts as root, and leave files that the user cannot open.
func (c Cache) IsOwn() bool {
	if os.Geteuid() != 0 {
		return true
	}
	info, err := os.Stat(c.Host.Home)
	return err != nil || info.Sys().(*syscall.Stat_t).Uid == 0
}
