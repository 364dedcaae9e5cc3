package apply

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	clients = "clients = [\"claude\", \"codex\", \"hermes\"]\n"
	first   = clients + `
server "kept" { command = "kept" }
server "changed" { command = "old" }
server "dropped" { command = "dropped" }
`
	second = clients + `
server "kept" { command = "kept" }
server "changed" { url = "https://new.example" }
server "added" {
  command = "added"
  launch  = "bridge"
}
`
)

func usersFiles() map[string]string {
	return map[string]string{
		".claude.json":       "{\n  \"mcpServers\": {\n    \"mine\": {\"command\": \"mine\"}\n  }\n}\n",
		".codex/config.toml": "model = \"m\" # why\n",
	}
}

// A failure that lasts is a crash: nothing is written after it, not even the ledger.
func TestNextRunRepairsAFailureAtAnyStep(t *testing.T) {
	clean := newMachine(t, usersFiles())
	clean.apply(first)
	before := clean.files()
	clean.apply(second)
	after := clean.files()

	for _, failing := range []step{recordHistory, recordIntent, storeDefs, stageFile, lockFile, commitFile, readBack, confirm} {
		for _, lasts := range []bool{false, true} {
			for _, next := range []string{second, first, clients} {
				t.Run(fmt.Sprintf("%s/lasts=%t/then %d servers", failing, lasts, strings.Count(next, "server ")), func(t *testing.T) {
					t.Parallel()
					m := newMachine(t, usersFiles())
					m.apply(first)
					var mu sync.Mutex
					failed := false
					failures := m.try(second, func(s step, _ string) error {
						mu.Lock()
						defer mu.Unlock()
						if failed && lasts || !failed && s == failing {
							failed = true
							return syscall.ENOSPC
						}
						return nil
					})
					if len(failures) == 0 {
						t.Fatal("the failure was not reported")
					}
					for name, text := range m.files() {
						if text != before[name] && text != after[name] {
							t.Fatalf("%s is neither old nor new:\n%s", name, text)
						}
					}

					m.apply(next)
					if diff := cmp.Diff(after, m.files()); next == second && diff != "" {
						t.Errorf("finishing the job (-want +got):\n%s", diff)
					}
					m.apply(clients)
					if diff := cmp.Diff(usersFiles(), m.files()); diff != "" {
						t.Errorf("after removing everything (-want +got):\n%s", diff)
					}
				})
			}
		}
	}
}

func TestIntentDoesNotClaimTheUsersEntry(t *testing.T) {
	m := newMachine(t, nil)
	m.try(first, func(s step, _ string) error {
		if s == commitFile || s == confirm {
			return syscall.EIO
		}
		return nil
	})
	own := map[string]string{".claude.json": `{"mcpServers": {"kept": {"command": "my-own"}}}`}
	m.write(".claude.json", own[".claude.json"])
	m.apply(clients)
	if diff := cmp.Diff(own, m.files()); diff != "" {
		t.Error(diff)
	}
}

func TestFileMountedByItself(t *testing.T) {
	m := newMachine(t, usersFiles())
	failures := m.try(first, func(s step, path string) error {
		if s == commitFile && strings.HasSuffix(path, ".claude.json") {
			return &os.LinkError{Op: "rename", Err: syscall.EBUSY}
		}
		return nil
	})
	if len(failures) != 1 || !strings.Contains(failures[0].Hint, "mount its folder") || m.files()[".claude.json"] != usersFiles()[".claude.json"] {
		t.Errorf("got %+v and %v", failures, m.files())
	}
}

func TestWriterBetweenReadAndRename(t *testing.T) {
	const spec = "clients = [\"cursor\"]\nserver \"a\" { command = \"a-mcp\" }"
	for _, c := range []struct {
		name, writes string
		at           step
		want         []string
		code         string
	}{
		{"another key, before", `{"theirs": 1}`, lockFile, []string{"theirs", "a-mcp"}, ""},
		{"another key, over ours", `{"theirs": 1}`, readBack, []string{"theirs", "a-mcp"}, ""},
		{"the same entry", `{"mcpServers": {"a": {"command": "theirs"}}}`, lockFile, []string{"theirs"}, string(FileChanged)},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newMachine(t, map[string]string{".cursor/mcp.json": "{}"})
			var once sync.Once
			code := ""
			for _, failure := range m.try(spec, func(s step, _ string) error {
				if s == c.at {
					once.Do(func() { m.write(".cursor/mcp.json", c.writes) })
				}
				return nil
			}) {
				code += string(failure.Code)
			}
			for _, want := range c.want {
				if text := m.files()[".cursor/mcp.json"]; code != c.code || !strings.Contains(text, want) {
					t.Errorf("code %q, file %s; want %q and %q in it", code, text, c.code, want)
				}
			}
		})
	}
}

func TestClientLock(t *testing.T) {
	m := newMachine(t, usersFiles())
	lock := m.host.InHome(".claude.json.lock")
	m.must(os.Mkdir(lock, 0o700))
	// The client saves while mcpctl waits, and only then lets go.
	failures := m.try(first, func(s step, path string) error {
		if s == lockFile && path+".lock" == lock {
			time.AfterFunc(30*time.Millisecond, func() {
				m.write(".claude.json", `{"theirs": 1}`)
				m.must(os.Remove(lock))
			})
		}
		return nil
	})
	if text := m.files()[".claude.json"]; len(failures) > 0 || !strings.Contains(text, "theirs") || !strings.Contains(text, "kept") {
		t.Fatalf("got %+v and %s", failures, text)
	}

	m.must(os.Mkdir(lock, 0o700))
	m.must(os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Minute)))
	m.apply(second) // A stale lock is broken.
}
