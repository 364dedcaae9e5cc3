//go:build bench && linux

// Package core times plan, apply and list over six clients, beside `mcpctl version` and the
// peers that do the same job: rulesync and add-mcp from npm, and agentsync if it is on the PATH.
package core

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"mcpctl/bench/timing"
	"mcpctl/internal/testenv"
)

var sizes = []struct {
	name                       string
	servers, claudeBytes, runs int
}{{"10", 10, 0, 301}, {"100", 100, 0, 101}, {"1000", 1000, 0, 21}, {"10+5MB", 10, 5_000_000, 21}}

// slowRuns is for the peers that take hundreds of times as long.
const slowRuns = 3

// rival is a tool with the same servers in its own format.
type rival struct {
	*tool
	check, apply []string
}

type field struct {
	mcpctl rival
	// fast has agentsync, if it is there.
	fast     []rival
	rulesync rival
}

func eachSize(b *testing.B, body func(b *testing.B, f field, runs int)) {
	binary, rulesync := testenv.Build(b, "cmd/mcpctl"), testenv.NPMProgram(b, "rulesync@17.0.0", "rulesync")
	timing.Install(b)
	for _, size := range sizes {
		b.Run(size.name, func(b *testing.B) {
			cutOff()
			servers, claudeJSON := generate(size.servers), ""
			if size.claudeBytes > 0 {
				claudeJSON = claudeHistory(size.claudeBytes)
			}
			f := field{
				mcpctl:   rival{newTool(b, "mcpctl", binary, claudeJSON), []string{"plan", "--detailed-exitcode"}, []string{"apply", "-y"}},
				rulesync: newRulesync(newTool(b, "rulesync", rulesync, claudeJSON), servers),
			}
			f.mcpctl.files["mcp.hcl"] = hcl(servers)
			if program, err := exec.LookPath("agentsync"); err == nil {
				f.fast = append(f.fast, newAgentsync(newTool(b, "agentsync", program, claudeJSON), servers))
			}
			body(b, f, size.runs)
		})
	}
}

func newRulesync(t *tool, servers []server) rival {
	named := map[string]server{}
	for _, s := range servers {
		named[s.name] = s
	}
	text, err := json.Marshal(map[string]map[string]server{"mcpServers": named})
	t.must(err)
	t.files[".rulesync/mcp.json"] = string(text)
	args := []string{"generate", "--global", "--features", "mcp", "--targets", "claudecode,codexcli,cursor,opencode,qwencode,devin"}
	return rival{t, append(args, "--check"), args}
}

func newAgentsync(t *tool, servers []server) rival {
	config := "[destination_directory_git_backup]\nmode = \"off\"\n"
	for _, agent := range []string{"claude", "codex", "cursor", "gemini", "opencode", "windsurf"} {
		config += fmt.Sprintf("[agents.%s]\nenabled = true\n", agent)
	}
	t.files[".agentsync/agentsync.toml"] = config
	for _, s := range servers {
		text, err := toml.Marshal(map[string]server{"server": s})
		t.must(err)
		t.files[".agentsync/mcp/"+s.name+".toml"] = string(text)
	}
	return rival{t, []string{"status", "--exit-code"}, []string{"apply"}}
}

// compare times the fast tools often, and rulesync a few times, each beside mcpctl.
func (f field) compare(b *testing.B, runs int, prepare func(rival) timing.Command) {
	version := f.mcpctl.command("version")
	version.Name = "version"
	commands := []timing.Command{prepare(f.mcpctl), version}
	for _, r := range f.fast {
		commands = append(commands, prepare(r))
	}
	timing.Compare(b, slowRuns, commands[0], prepare(f.rulesync))
	results := timing.Compare(b, runs, commands...)
	b.ReportMetric(results[0].Over(results[1]), "mcpctl/version")
}

func (r rival) applied() rival {
	r.reset()
	r.run(r.apply...)
	return r
}

func BenchmarkPlan(b *testing.B) {
	eachSize(b, func(b *testing.B, f field, runs int) {
		f.compare(b, runs, func(r rival) timing.Command { return r.applied().command(r.check...) })
	})
}

func BenchmarkApplyCold(b *testing.B) {
	eachSize(b, func(b *testing.B, f field, runs int) {
		f.compare(b, runs, func(r rival) timing.Command {
			command := r.command(r.apply...)
			command.Before = r.reset
			return command
		})
	})
}

func BenchmarkApplyNothing(b *testing.B) {
	eachSize(b, func(b *testing.B, f field, runs int) {
		f.compare(b, runs, func(r rival) timing.Command { return r.applied().command(r.apply...) })
	})
}

// BenchmarkApplyOne changes one server in every client. add-mcp, which has no spec, adds one.
func BenchmarkApplyOne(b *testing.B) {
	addMCP := testenv.NPMProgram(b, "add-mcp@2.4.0", "add-mcp")
	eachSize(b, func(b *testing.B, f field, runs int) {
		mcpctl := f.mcpctl.applied()
		change := mcpctl.command("apply", "-y", "--var", "v=bunx")
		change.Before = func() { mcpctl.run(mcpctl.apply...) }
		add := change
		add.Name, add.Argv = "add-mcp", []string{addMCP, "https://one.example/mcp", "--name", "one", "--global", "--yes"}
		for _, agent := range []string{"claude-code", "codex", "cursor", "gemini-cli", "opencode", "windsurf"} {
			add.Argv = append(add.Argv, "--agent", agent)
		}
		timing.Compare(b, runs, change)
		timing.Compare(b, slowRuns, change, add)
	})
}

func BenchmarkList(b *testing.B) {
	addMCP := testenv.NPMProgram(b, "add-mcp@2.4.0", "add-mcp")
	eachSize(b, func(b *testing.B, f field, _ int) {
		list := f.mcpctl.applied().command("list")
		peer := list
		peer.Name, peer.Argv = "add-mcp", []string{addMCP, "list", "--global"}
		timing.Compare(b, 3*slowRuns, list, peer)
	})
}
