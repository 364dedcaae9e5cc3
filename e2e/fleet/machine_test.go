//go:build e2e && linux

// Package fleet tests mcpctl as an administrator uses it: as root, for other users, and from packages.
package fleet

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mcpctl/e2e/probe"
	"mcpctl/internal/testenv"
)

// The test machine's own folders. Only root can change them, as Gemini CLI demands.
const (
	top      = "/mnt"
	rootHome = top + "/root"
	mcpctl   = top + "/bin/mcpctl"
	server   = top + "/bin/probe"
)

// onMachine runs body as root with no network, and with an /etc and a /var/lib that are empty
// and its own.
func onMachine(t *testing.T, body func()) {
	if os.Geteuid() != 0 {
		t.Skip("needs root, to act as several users")
	}
	testenv.Offline(t, func() {
		programs := map[string]string{mcpctl: testenv.Build(t, "cmd/mcpctl"), server: testenv.Build(t, probe.Program)}
		for _, dir := range []string{top, "/etc", "/var/lib"} {
			must(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "mode=755"))
		}
		syscall.Umask(0o022)
		for path, built := range programs {
			write(t, path, read(t, built))
			must(t, os.Chmod(path, 0o755))
		}
		must(t, os.Mkdir(rootHome, 0o700))
		write(t, "/etc/passwd", "root:x:0:0::"+rootHome+":/bin/sh\n")
		write(t, "/etc/group", "root:x:0:\n")
		write(t, "/etc/hosts", "127.0.0.1 localhost\n")
		body()
	})
}

// account is a user of the test machine. Its group has the same number.
type account struct {
	id   int
	home string
}

var root = account{0, rootHome}

// newAccount makes a home for a user who is only a number.
func newAccount(t *testing.T, id int) account {
	a := account{id, fmt.Sprintf("%s/home/user %d", top, id)}
	must(t, os.MkdirAll(a.home, 0o755))
	must(t, os.Chmod(a.home, 0o700))
	a.give(t, a.home)
	return a
}

// register gives the account a name.
func (a account) register(t *testing.T, name string) {
	write(t, "/etc/passwd", read(t, "/etc/passwd")+fmt.Sprintf("%s:x:%d:%[2]d::%s:/bin/sh\n", name, a.id, a.home))
}

func (a account) in(name string) string { return filepath.Join(a.home, name) }

// give hands a tree to the account.
func (a account) give(t *testing.T, dir string) {
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, a.id, a.id))
	}))
}

// ownsHome fails the test if anything in the home is somebody else's.
func (a account) ownsHome(t *testing.T) {
	t.Helper()
	must(t, filepath.Walk(a.home, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if stat := info.Sys().(*syscall.Stat_t); int(stat.Uid) != a.id || int(stat.Gid) != a.id {
			t.Errorf("%s belongs to %d:%d", path, stat.Uid, stat.Gid)
		}
		return nil
	}))
}

// command runs as the account, with no terminal and next to no environment.
func (a account) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = a.home, []string{"HOME=" + a.home, "PATH=/usr/bin:/bin", "LANG=C.UTF-8"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: &syscall.Credential{Uid: uint32(a.id), Gid: uint32(a.id)}}
	return cmd
}

func with(cmd *exec.Cmd, env ...string) *exec.Cmd {
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

// exits runs cmd, checks its exit code and returns all that it printed.
func exits(t *testing.T, code int, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%v: %v, want exit code %d\n%s", cmd.Args, err, code, out)
	}
	return string(out)
}

// snapshot describes every file below dir, so that even a rewrite with the same bytes shows.
func snapshot(t *testing.T, dir string) string {
	var all strings.Builder
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&all, path, info.Mode(), info.Size(), info.ModTime())
		}
		return err
	}))
	return all.String()
}

func example(name string) string { return filepath.Join(testenv.Root(), "examples", name) }

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func absent(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s exists", path)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
