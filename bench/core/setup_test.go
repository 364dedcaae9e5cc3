//go:build bench && linux

package core

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"mcpctl/bench/timing"
	"mcpctl/internal/testenv"
)

// server is in the form that the peers read.
type server struct {
	name    string
	Type    string            `json:"type" toml:"type"`
	Command string            `json:"command,omitempty" toml:"command,omitempty"`
	Args    []string          `json:"args,omitempty" toml:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty" toml:"env,omitempty"`
	URL     string            `json:"url,omitempty" toml:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty" toml:"headers,omitempty"`
}

// generate makes other servers on every run, two local to one remote.
func generate(count int) []server {
	word := func() string { return fmt.Sprintf("%c%x", 'a'+rand.IntN(26), rand.Uint32()>>rand.IntN(20)) }
	servers := make([]server, count)
	for i := range servers {
		servers[i] = server{Type: "stdio", Command: "npx", Args: []string{"-y", "@" + word() + "/" + word()}, Env: map[string]string{"REGION": word()}}
		if i%3 == 2 {
			servers[i] = server{Type: "http", URL: "https://" + word() + ".example/mcp", Headers: map[string]string{"X-Team": word()}}
		}
		servers[i].name = fmt.Sprintf("%s-%d", word(), i)
	}
	return servers
}

func hcl(servers []server) string {
	var text strings.Builder
	text.WriteString(`clients = ["claude", "codex", "cursor", "gemini", "opencode", "windsurf"]` + "\n" + `variable "v" { default = "npx" }` + "\n")
	for i, s := range servers {
		switch fmt.Fprintf(&text, "\nserver %q {\n", s.name); {
		case s.URL != "":
			fmt.Fprintf(&text, "  url     = %q\n  headers = { X-Team = %q }\n}\n", s.URL, s.Headers["X-Team"])
		case i == 0:
			fmt.Fprintf(&text, "  command = var.v\n  args    = [%q, %q]\n  env     = { REGION = %q }\n}\n", s.Args[0], s.Args[1], s.Env["REGION"])
		default:
			fmt.Fprintf(&text, "  command = %q\n  args    = [%q, %q]\n  env     = { REGION = %q }\n}\n", s.Command, s.Args[0], s.Args[1], s.Env["REGION"])
		}
	}
	return text.String()
}

// claudeHistory is a ~/.claude.json of about that many bytes, grown by past projects.
func claudeHistory(size int) string {
	type prompt struct {
		Display string            `json:"display"`
		Pasted  map[string]string `json:"pastedContents"`
	}
	projects := map[string]map[string][]prompt{}
	for i := range size / 10_000 {
		prompts := make([]prompt, 40)
		for j := range prompts {
			prompts[j] = prompt{strings.Repeat("fix the \"build\" für\n", 1+rand.IntN(13)), map[string]string{}}
		}
		projects[fmt.Sprint("/home/me/src/project", i)] = map[string][]prompt{"history": prompts}
	}
	text, _ := json.MarshalIndent(map[string]map[string]map[string][]prompt{"projects": projects}, "", "  ")
	return string(text)
}

// tool is one program with a home of its own.
type tool struct {
	b             *testing.B
	name, program string
	home          string
	env           []string
	// files are what the home holds before any apply.
	files map[string]string
}

func newTool(b *testing.B, name, program, claudeJSON string) *tool {
	t := &tool{b: b, name: name, program: program, home: filepath.Join(b.TempDir(), "home"), files: map[string]string{}}
	if t.env = testenv.Env(b, t.home); claudeJSON != "" {
		t.files[".claude.json"] = claudeJSON
	}
	return t
}

func (t *tool) must(err error) {
	t.b.Helper()
	if err != nil {
		t.b.Fatal(err)
	}
}

// reset also waits for the disk, so that a run does not pay for the files that were laid out for it.
func (t *tool) reset() {
	t.must(os.RemoveAll(t.home))
	t.must(os.Mkdir(t.home, 0o755))
	for name, text := range t.files {
		t.must(os.MkdirAll(filepath.Dir(filepath.Join(t.home, name)), 0o755))
		t.must(os.WriteFile(filepath.Join(t.home, name), []byte(text), 0o600))
	}
	syscall.Sync()
}

func (t *tool) command(args ...string) timing.Command {
	return timing.Command{Name: t.name, Argv: append([]string{t.program}, args...), Dir: t.home, Env: t.env}
}

func (t *tool) run(args ...string) {
	t.b.Helper()
	cmd := exec.Command(t.program, args...)
	cmd.Dir, cmd.Env = t.home, t.env
	if out, err := cmd.CombinedOutput(); err != nil {
		t.b.Fatalf("%s %v: %v\n%s", t.name, args, err, out)
	}
}

// cutOff leaves the programs that this benchmark starts without a network, where it may.
func cutOff() {
	runtime.LockOSThread()
	_ = syscall.Unshare(syscall.CLONE_NEWNET)
}
