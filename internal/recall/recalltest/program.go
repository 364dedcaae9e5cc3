package recalltest

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// Log collects what a process or a server prints.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *Log) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(text)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Await waits for a pattern and returns its last group, or without one the match.
func (l *Log) Await(t testing.TB, pattern string) string {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if match := wanted.FindStringSubmatch(l.String()); match != nil {
			return match[len(match)-1]
		}
	}
	t.Fatalf("no %q in:\n%s", pattern, l)
	return ""
}

// Program is the mcpctl-recall program with one database.
type Program struct{ Path, DB string }

// Command runs it with no other environment.
func (p Program) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(p.Path, args...)
	cmd.Env = []string{"MCPCTL_RECALL_DB=" + p.DB}
	return cmd
}

// Run returns the output of a command that must succeed.
func (p Program) Run(t testing.TB, args ...string) string {
	t.Helper()
	return Output(t, p.Command(args...))
}

// Output returns the standard output of a command that must succeed.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd.Args, err, out, &stderr)
	}
	return string(out)
}

// Key runs keys create.
func (p Program) Key(t testing.TB, args ...string) (id, secret string) {
	t.Helper()
	var created struct{ ID, Key string }
	Must(t, json.Unmarshal([]byte(p.Run(t, append([]string{"keys", "create", "--json"}, args...)...)), &created))
	return created.ID, created.Key
}

// Process is a running server.
type Process struct {
	*exec.Cmd
	Log Log
}

// Serve starts a server on a free port of loopback, without waiting for it.
func (p Program) Serve(t testing.TB, args ...string) *Process {
	t.Helper()
	return Start(t, p.Command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...))
}

// Start starts a server that logs its "url". It is killed when the test ends.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	process := &Process{Cmd: cmd}
	cmd.Stderr = &process.Log
	Must(t, cmd.Start())
	t.Cleanup(process.Kill)
	return process
}

// URL waits until the server listens.
func (p *Process) URL(t testing.TB) string {
	t.Helper()
	return p.Log.Await(t, `"url":"([^"]+)"`)
}

// Kill is kill -9.
func (p *Process) Kill() {
	_ = p.Process.Signal(os.Kill)
	_ = p.Wait()
}
