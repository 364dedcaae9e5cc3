//go:build bench

package plugins

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/bench/timing"
	"mcpctl/internal/testenv"
)

const runs = 101

// home is a scratch home with mcp.hcl in its work folder.
type home struct {
	b           *testing.B
	dir, mcpctl string
}

func newHome(b *testing.B) home { return home{b, b.TempDir(), testenv.Build(b, "cmd/mcpctl")} }

func (h home) write(name, text string) {
	name = filepath.Join(h.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		h.b.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		h.b.Fatal(err)
	}
}

func (h home) command(name string, args ...string) timing.Command {
	return timing.Command{
		Name: name, Argv: append([]string{h.mcpctl}, args...), Dir: filepath.Join(h.dir, "work"),
		Env: []string{"HOME=" + h.dir, "PATH=/usr/bin:/bin", "TOKEN=token"},
	}
}

func (h home) run(argv ...string) {
	setting := h.command("")
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = setting.Dir, setting.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		h.b.Fatalf("%v: %v\n%s", argv, err, out)
	}
}

// BenchmarkPlanWithPlugins has 20 cached plugins of 1,000 files, each with a server, a skill, a
// command and an agent, in three clients.
func BenchmarkPlanWithPlugins(b *testing.B) {
	h := newHome(b)
	spec := `clients = ["claude", "codex", "opencode"]` + "\n"
	var listings []string
	for i := range 20 {
		name := fmt.Sprint("plugin", i)
		h.write("market/"+name+"/.mcp.json", `{"main": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/src/0/0.js"]}}`)
		for _, item := range []string{"skills/use/SKILL.md", "commands/run.md", "agents/helper.md"} {
			h.write("market/"+name+"/"+item, "---\ndescription: Helps.\n---\nHelp.\n")
		}
		for file := range 996 {
			h.write(fmt.Sprintf("market/%s/src/%d/%d.js", name, file/50, file), fmt.Sprintf("export const n = %d;\n", file))
		}
		listings = append(listings, fmt.Sprintf(`{"name": %q, "source": "./%[1]s"}`, name))
		spec += fmt.Sprintf("plugin %q { marketplace = \"file://%s/market\" }\n", name, h.dir)
	}
	h.write("market/.claude-plugin/marketplace.json", `{"plugins": [`+strings.Join(listings, ",")+`]}`)
	h.write("work/mcp.hcl", spec)
	h.run("sh", "-c", "cd ../market && git init && git add -A && git -c gc.auto=0 -c user.name=Test -c user.email=test@example.com commit -qm first")
	h.run(h.mcpctl, "lock")
	h.run(h.mcpctl, "apply", "-y")
	timing.Compare(b, runs, h.command("version", "version"), h.command("plan", "plan", "--detailed-exitcode"), h.command("apply", "apply"))
}

// BenchmarkExport has a role of 10 among 50 servers, half of them behind a gateway.
func BenchmarkExport(b *testing.B) {
	h := newHome(b)
	spec := `
gateway "corp" {
  url   = "https://gateway.example"
  token = env("TOKEN")
}
role "agent" { servers = ["g0", "g1", "g2", "g3", "g4", "l0", "l1", "l2", "l3", "l4"] }
`
	for i := range 25 {
		spec += fmt.Sprintf("server \"g%d\" { gateway = \"corp\" }\nserver \"l%[1]d\" { command = \"server\" }\n", i)
	}
	h.write("work/mcp.hcl", spec)
	timing.Compare(b, runs, h.command("version", "version"), h.command("export", "export", "--role", "agent", "--strict"),
		h.command("exec", "exec", "--role", "agent", "--", "true"))
}
