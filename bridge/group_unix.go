//go:build unix

package bridge

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// processGroup is a program and its descendants: launchers such as npx do not pass signals on.
type processGroup int

func startGroup(cmd *exec.Cmd) (processGroup, error) {
	cmd.SysProcAttr = groupAttributes()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return processGroup(cmd.Process.Pid), nil
}

// signal reports whether the group still has a member.
func (g processGroup) signal(signal syscall.Signal) bool { return syscall.Kill(-int(g), signal) == nil }

func (g processGroup) terminate() { g.signal(syscall.SIGTERM) }

func (g processGroup) kill() { g.signal(syscall.SIGKILL) }

// sweep ends what the program left behind.
func (g processGroup) sweep() {
	deadline := time.Now().Add(stopGrace / 4)
	for alive := g.signal(syscall.SIGTERM); alive; alive = g.signal(0) {
		if time.Now().After(deadline) {
			g.kill()
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func exitStatus(state *os.ProcessState) int {
	if state == nil {
		return 1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
