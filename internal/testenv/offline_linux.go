package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const offlineVariable = "MCPCTL_TEST_OFFLINE"

// Offline runs body with only loopback for a network, and with mounts of its own, because
// real clients call home. It starts the calling top-level test or benchmark again in new namespaces,
// so install what body needs before the call; the second time it comes from the cache.
func Offline(t testing.TB, body func()) {
	t.Helper()
	if os.Getenv(offlineVariable) == t.Name() {
		must(t, raiseLoopback())
		body()
		return
	}
	name := "^" + regexp.QuoteMeta(t.Name()) + "$"
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run="+name)
	if b, isBenchmark := t.(*testing.B); isBenchmark {
		b.ReportMetric(0, "ns/op")
		cmd = exec.Command(os.Args[0], "-test.run=^$", "-test.benchtime=1x", "-test.bench="+name)
	}
	cmd.Env = append(os.Environ(), offlineVariable+"="+t.Name())
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS, Pdeathsig: unix.SIGKILL}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	out, err := cmd.CombinedOutput()
	if _, isBenchmark := t.(*testing.B); isBenchmark {
		fmt.Printf("%s", out) // A benchmark's log is cut after ten lines.
	} else {
		t.Logf("%s", out)
	}
	must(t, err)
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
