package bridge

import (
	"errors"
	"os"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// processGroup is a job that holds a program and its descendants, and ends them when it is closed.
type processGroup struct{ job *os.File }

func startGroup(cmd *exec.Cmd) (processGroup, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return processGroup{}, err
	}
	group := processGroup{os.NewFile(uintptr(job), "job")}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		group.kill()
		return processGroup{}, err
	}
	var assignErr error
	err = cmd.Process.WithHandle(func(process uintptr) { assignErr = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	if err = errors.Join(err, assignErr); err != nil {
		group.kill()
		return processGroup{}, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	return group, nil
}

// terminate has nothing gentler to offer than kill.
func (g processGroup) terminate() { g.kill() }

func (g processGroup) kill() { g.job.Close() }

func (g processGroup) sweep() { g.kill() }

func exitStatus(state *os.ProcessState) int { return state.ExitCode() }
