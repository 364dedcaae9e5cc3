//go:build e2e && linux

package hardening

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcpctl/e2e/probe"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

var kills = flag.Int("kills", 100, "how often to kill each command")

var usersFiles = map[string]string{
	".claude.json":            "{\n  \"mcpServers\": {\n    \"mine\": {\"command\": \"mine\"}\n  }\n}\n",
	".codex/config.toml":      "# why\n[mcp_servers.mine]\ncommand = \"mine\"\n",
	".hermes/config.yaml":     "model: m # why\n",
	".openclaw/openclaw.json": "{ port: 1, }\n",
}

// flip is a command that moves a home between two states, by --var v=0 and --var v=1.
type flip struct {
	name, spec string
	command    []string
	// except is what may differ between two runs.
	except []string
	// sources are files of the user's that the spec names. A flip with some is locked once.
	sources map[string]string
}

func flips(t *testing.T) []flip {
	clients := `clients = ["claude", "codex", "hermes", "openclaw", "cursor"]` + "\nvariable \"v\" {}\n"
	return []flip{{"apply", clients + `
server "same" { command = "same" }
server "changed" { command = "v${var.v}" }
server "bridged" {
  command = "v${var.v}"
  launch  = "bridge"
}
server "sometimes" {
  command = "sometimes"
  enabled = var.v == "1"
}
`, []string{"apply", "-y"}, []string{".local/"}, nil}, {"lock", clients + fmt.Sprintf(`
server "same" {
  url = %q
  tools { pin = var.v == "1" }
}
server "other" {
  url = %[1]q
  tools { pin = var.v == "0" }
}
`, probe.NewHTTP(t).URL), []string{"lock", "-y"}, []string{".local/"}, nil}, projectFlip(t)}
}

// projectFlip adds, changes and removes a project's entries, plugin links and generated files.
func projectFlip(t *testing.T) flip {
	const skill = "---\ndescription: d\n---\nUse ${user_config.v}.\n"
	// A killed apply can leave a definition that no entry names. The next run would refuse a torn store.
	except := []string{".local/", "work/.mcpctl/definitions.jsonl"}
	return flip{name: "project", command: []string{"apply", "-y"}, except: except, spec: fmt.Sprintf(`
clients = ["claude", "codex", "opencode"]
scope   = "project"
variable "v" {}
server "same" { url = %q }
server "sometimes" {
  url     = %[1]q
  enabled = var.v == "1"
}
plugin "changed" {
  path   = "./changed"
  config = { v = var.v }
}
plugin "passing" {
  path    = "./passing"
  enabled = var.v == "0"
}
codemode { servers = ["same", "sometimes"] }
`, probe.NewHTTP(t).URL), sources: map[string]string{
		"work/.mcp.json":                          usersFiles[".claude.json"],
		"work/.claude/skills/mine/SKILL.md":       skill,
		"work/changed/.claude-plugin/plugin.json": `{"name": "changed", "userConfig": {"v": {"type": "string"}}}`,
		"work/changed/skills/a/SKILL.md":          skill,
		"work/changed/agents/b.md":                skill,
		"work/passing/skills/c/SKILL.md":          skill,
		"work/passing/commands/d.md":              skill,
		"work/passing/.mcp.json":                  `{"e": {"command": "${CLAUDE_PLUGIN_ROOT}/e"}}`,
	}}
}

// start brings a home to state 0, and returns both states and how long a flip takes.
func (f flip) start(t *testing.T, home *realclient.Home) (states [2]map[string]string, took time.Duration) {
	for name, text := range usersFiles {
		home.Write(name, text)
	}
	home.Write("work/mcp.hcl", f.spec)
	for name, text := range f.sources {
		home.Write(name, text)
	}
	if f.sources != nil {
		home.Mcpctl("lock", "-y", "--var", "v=1")
	}
	home.Mcpctl(f.args(0)...)
	for _, v := range []int{1, 0} {
		started := time.Now()
		home.Mcpctl(f.args(v)...)
		took, states[v] = time.Since(started), files(t, home, f.except...)
	}
	return states, took
}

func (f flip) args(v int) []string {
	return append([]string{"--var", fmt.Sprint("v=", v)}, f.command...)
}

// check finds every file whole, and then runs the command again towards either state.
func (f flip) check(t *testing.T, home *realclient.Home, states [2]map[string]string, next int) {
	t.Helper()
	found := files(t, home, f.except...)
	for _, state := range states {
		for name := range state {
			// A file that is missing reads as "", and so does one that a state lacks.
			text := found[name]
			holdsIntent := filepath.Base(name) == "ledger.json" && json.Valid([]byte(text))
			if text != states[0][name] && text != states[1][name] && !holdsIntent {
				t.Fatalf("%s is neither old nor new:\n%s", name, text)
			}
		}
	}
	home.Mcpctl(f.args(next)...)
	sameFiles(t, "after the next run", states[next], files(t, home, f.except...))
}

func (f flip) finish(t *testing.T, home *realclient.Home) {
	t.Helper()
	home.Mcpctl("history")
	home.Mcpctl("destroy", "-y", "--var", "v=0")
	sameFiles(t, "after destroy", usersFiles, files(t, home, ".local/", "work/"))
	if f.sources != nil {
		// The lock's files and code mode's seeds stay.
		sameFiles(t, "the project after destroy", f.sources, files(t, home, slices.AppendSeq([]string{
			".local/", "work/mcp.", "work/.mcpctl/", "work/codemode/scripts/", "work/codemode/tsconfig.json", "work/codemode/.reports/",
		}, maps.Keys(usersFiles))...))
	}
}

func TestKill(t *testing.T) {
	binary := testenv.Build(t, "cmd/mcpctl")
	for _, f := range flips(t) {
		t.Run(f.name, func(t *testing.T) {
			home, random := realclient.NewHome(t, binary), rand.New(rand.NewPCG(1, 2))
			states, took := f.start(t, home)
			for killed, v := 0, 0; killed < *kills; {
				cmd := home.Command(binary, f.args(1-v)...)
				must(t, cmd.Start())
				time.Sleep(time.Duration(random.Int64N(int64(took))))
				must(t, cmd.Process.Kill())
				if cmd.Wait() != nil {
					killed++
					took += took / 50 // Stay near the length of a run, however busy the machine is.
				} else {
					took -= took / 10
				}
				// A client's lock that the kill left behind takes seconds to go stale.
				must(t, errors.Join(os.RemoveAll(home.Dir+"/.claude.json.lock"), os.RemoveAll(home.Dir+"/.openclaw/openclaw.json.lock")))
				v = random.IntN(2)
				f.check(t, home, states, v)
			}
			f.finish(t, home)
		})
	}
}

// TestFullDisk leaves room for one more page on each round, until the command gets through.
func TestFullDisk(t *testing.T) {
	testenv.Node(t)
	testenv.Offline(t, func() {
		binary := testenv.Build(t, "cmd/mcpctl")
		for _, f := range flips(t) {
			t.Run(f.name, func(t *testing.T) {
				home := realclient.NewHome(t, binary)
				must(t, syscall.Mount("tmpfs", home.Dir, "tmpfs", 0, "size=2m"))
				defer func() { must(t, syscall.Unmount(home.Dir, syscall.MNT_DETACH)) }()
				states, _ := f.start(t, home)
				for pages := 0; ; pages++ {
					var disk syscall.Statfs_t
					must(t, syscall.Statfs(home.Dir, &disk))
					filler := filepath.Join(home.Dir, "filler")
					must(t, os.WriteFile(filler, make([]byte, (int64(disk.Bavail)-int64(pages))*disk.Bsize), 0o600))
					out, err := home.Command(binary, f.args(1)...).CombinedOutput()
					must(t, os.Remove(filler))
					if (err == nil) == strings.Contains(string(out), "no space left") || err == nil && pages == 0 {
						t.Fatalf("with %d pages free: %v\n%s", pages, err, out)
					}
					f.check(t, home, states, 1)
					f.check(t, home, states, 0)
					if err == nil {
						break
					}
				}
				f.finish(t, home)
			})
		}
	})
}
