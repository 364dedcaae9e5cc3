package bridge

import "syscall"

// groupAttributes also ends the program when mcpctl is killed with no chance to stop it.
func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
