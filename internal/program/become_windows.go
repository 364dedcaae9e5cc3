package program

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

func sameName(a, b string) bool { return strings.EqualFold(a, b) }

// Become runs p on this process's streams and returns its exit status, as Windows cannot
// replace a process. If this process is killed, p goes with it.
func (p Program) Become() (status int, err error) {
	// Without a job the program still runs, and ends when the client closes its stdin.
	_ = joinKillingJob()
	// Ctrl-C reaches the program too, which decides what it means.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd := p.Command(context.Background())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}

// joinKillingJob puts this process, and so its children, in a job that ends with it.
func joinKillingJob() error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	return windows.AssignProcessToJobObject(job, windows.CurrentProcess())
}
