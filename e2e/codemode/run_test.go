//go:build e2e

package codemode

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/internal/codemode/codemodetest"
	"mcpctl/internal/testenv"
)

func tsx(t *testing.T) string { return testenv.NPMProgram(t, "tsx@4.23.15", "tsx") }

func TestAScriptChainsCallsOnRealServers(t *testing.T) {
	everything := testenv.NPMProgram(t, codemodetest.Everything, "mcp-server-everything")
	filesystem := testenv.NPMProgram(t, "@modelcontextprotocol/server-filesystem@2026.8.31", "mcp-server-filesystem")
	runners := []string{node(t), tsx(t)}
	tsc := testenv.NPMProgram(t, "typescript@7.0.2", "tsc")
	testenv.Offline(t, func() {
		const secret = "canary-5f1c0b7e"
		p := newProject(t, "TOKEN="+secret)
		p.Write("work/data/.keep", "")
		p.generate(fmt.Sprintf(`
server "local" {
  command = %q
  env     = { GIVEN = env("TOKEN") }
  tools { deny = ["get-tiny-image"] }
}
server "remote" {
  url = %q
  tools { pin = true }
}
server "files" {
  command = %q
  args    = ["data"]
}
codemode {
  compaction { bytes = 1000 }
}
`, everything, codemodetest.StartEverything(t, everything), filesystem))
		p.Nowhere(secret)
		script := p.addScript("chain.ts")
		p.run("", tsc, "-p", "codemode")

		for _, runner := range runners {
			if got := p.run("", runner, script); got != "chained\n" {
				t.Errorf("%s printed %q", runner, got)
			}
			if got := p.run("", runner, "codemode/scripts/starter.ts"); !strings.Contains(got, "readTextFile") {
				t.Errorf("the starter printed %q", got)
			}
			got := p.run(`{"path":"big.txt"}`, runner, "codemode/servers/files/tools/read_text_file.ts")
			if !strings.HasPrefix(got, strings.Repeat("é", 5000)+"\n[195000 of 200000 characters left out") {
				t.Errorf("run directly, a tool printed %d bytes that end in %q", len(got), got[max(0, len(got)-80):])
			}
		}
		failing := p.Command(node(t), "codemode/servers/files/tools/read_text_file.ts", `{"path":"missing"}`)
		if out, _ := failing.CombinedOutput(); failing.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "ENOENT") {
			t.Errorf("a failing tool gave %v and %s", failing.ProcessState, out)
		}
		// The programs' pipes have closed, so their mcpctl have ended, and those stop their servers first.
		processes, _ := filepath.Glob("/proc/[0-9]*/cwd")
		for _, process := range processes {
			if dir, _ := os.Readlink(process); dir == p.Work {
				t.Errorf("%s is still running", filepath.Dir(process))
			}
		}
	})
}

func TestTheRuntime(t *testing.T) {
	p := newProject(t)
	upstream := p.serve(map[string][]byte{"stub": []byte(`{"tools":[{"name":"meet"},{"name":"reply"},{"name":"-x"}]}`)})
	script := p.addScript("runtime.mjs")
	for _, runner := range []string{node(t), tsx(t)} {
		upstream.Connections.Store(0)
		if got := p.run("", runner, script); got != "checked\n" || upstream.Connections.Load() != 1 {
			t.Errorf("%s printed %q, over %d connections", runner, got, upstream.Connections.Load())
		}
		if got := p.run("", runner, "codemode/servers/stub/tools/x.ts", "--timeout", "9s", `{"n":1}`, "--full"); !strings.Contains(got, `"name":"-x"`) || !strings.Contains(got, `{"n":1}`) {
			t.Errorf("%s printed %q", runner, got)
		}
	}

	t.Run("in any kind of project", func(t *testing.T) {
		const use = `reply({ result: { structuredContent: 7 } }).then((n) => console.log(String(n)));`
		p := project{p.Home, t}
		p.Write("work/import.ts", `import { reply } from "./codemode/servers/stub/index.ts"; `+use)
		p.Write("work/require.cjs", `const { reply } = require("./codemode/servers/stub/index.ts"); `+use)
		for _, c := range [][3]string{
			{"module", node(t), "import.ts"}, {"module", tsx(t), "import.ts"},
			{"commonjs", node(t), "require.cjs"}, {"commonjs", tsx(t), "require.cjs"}, {"commonjs", tsx(t), "import.ts"},
		} {
			p.Write("work/package.json", `{"type":"`+c[0]+`"}`)
			if got := p.run("", c[1], c[2]); got != "7\n" {
				t.Errorf("%v printed %q", c, got)
			}
		}
	})

	t.Run("without mcpctl", func(t *testing.T) {
		cmd := p.Command(node(t), script)
		cmd.Env = append(cmd.Env, "MCPCTL_BIN="+filepath.Join(p.Dir, "missing"))
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "put mcpctl on the PATH") {
			t.Errorf("got %v and %s", err, out)
		}
	})
}
