package terminaltest

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Keys.
const (
	Enter = "\r"
	CtrlC = "\x03"
	CtrlD = "\x04"
	Down  = "\x1b[B"
	Up    = "\x1b[A"
)

// Terminal is the person's side of a running program's terminal.
type Terminal struct {
	t           testing.TB
	cmd         *exec.Cmd
	person, own *os.File
	unread      string
}

// Start runs cmd with a new terminal of 80 by 24 as its own.
func Start(t testing.TB, cmd *exec.Cmd) *Terminal {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	check(err)
	check(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	check(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	check(err)
	own, err := os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(err)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = own, own, own
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(cmd.Start())
	terminal := &Terminal{t: t, cmd: cmd, person: os.NewFile(uintptr(fd), "terminal"), own: own}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = terminal.person.Close()
		_ = own.Close()
	})
	return terminal
}

// Expect waits until the program has shown text.
func (term *Terminal) Expect(text string) {
	term.t.Helper()
	_ = term.person.SetReadDeadline(time.Now().Add(time.Minute))
	for buffer := make([]byte, 4096); !strings.Contains(term.unread, text); {
		n, err := term.person.Read(buffer)
		if term.unread += string(buffer[:n]); err != nil {
			term.t.Fatalf("waiting for %q: %v; the terminal shows:\n%q", text, err, term.unread)
		}
	}
	_, term.unread, _ = strings.Cut(term.unread, text)
}

// Answer waits for a question and types keys.
func (term *Terminal) Answer(question, keys string) {
	term.t.Helper()
	term.Expect(question)
	if _, err := term.person.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// Wait returns the exit code, or -1 after a signal. The program must leave the terminal usable.
func (term *Terminal) Wait() int {
	term.t.Helper()
	defer time.AfterFunc(time.Minute, func() { _ = term.cmd.Process.Kill() }).Stop()
	_ = term.cmd.Wait()
	const usable = unix.ECHO | unix.ICANON | unix.ISIG
	if modes, err := unix.IoctlGetTermios(int(term.own.Fd()), unix.TCGETS); err != nil || modes.Lflag&usable != usable {
		term.t.Errorf("the terminal was left raw: %v", err)
	}
	return term.cmd.ProcessState.ExitCode()
}
