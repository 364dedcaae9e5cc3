//go:build bench

// Package codemode times code mode beside mcporter.
package codemode

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mcpctl/bench/timing"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/codemode/codemodetest"
	"mcpctl/internal/testenv"
)

// contest is a home in which both programs run.
type contest struct {
	*realclient.Home
	mcpctl, mcporter, everything string
}

func newContest(b *testing.B) contest {
	mcpctl := testenv.Build(b, "cmd/mcpctl")
	return contest{
		realclient.NewHome(b, mcpctl), mcpctl,
		testenv.NPMProgram(b, "mcporter@0.12.3", "mcporter"), testenv.NPMProgram(b, codemodetest.Everything, "mcp-server-everything"),
	}
}

func (c contest) command(name string, argv ...string) timing.Command {
	return timing.Command{Name: name, Argv: argv, Dir: c.Work, Env: c.Env}
}

// BenchmarkGenerate1000 sets a first apply of 1,000 real tools against mcporter's client for
// server-everything, which has 13. It also times the plan that finds them current, and a search.
func BenchmarkGenerate1000(b *testing.B) {
	tools := realTools(b)
	c := newContest(b)
	var servers []string
	for s := range 10 {
		var listed []map[string]json.RawMessage
		for i := s * 100; i < (s+1)*100; i++ {
			listed = append(listed, tools[i%len(tools)])
		}
		lists, err := json.Marshal(map[string][]map[string]json.RawMessage{"tools": listed})
		if err != nil {
			b.Fatal(err)
		}
		servers = append(servers, fmt.Sprint("s", s))
		c.Write(servers[s]+".json", string(lists))
	}
	upstream := httptest.NewServer(codemodetest.NewServer(c.Dir))
	c.Write("work/mcp.hcl", codemodetest.Spec(upstream.URL, servers...))
	c.Mcpctl("lock")
	upstream.Close()
	c.Write("work/config/mcporter.json", fmt.Sprintf(`{"imports":[],"mcpServers":{"everything":{"command":%q}}}`, c.everything))

	apply := c.command("apply", c.mcpctl, "apply", "-y")
	apply.Before = func() {
		// Moved rather than deleted, so that the disk has no work left over when the clock starts.
		aside := b.TempDir()
		for _, path := range []string{"codemode", ".mcpctl/ledger.json"} {
			if err := os.Rename(filepath.Join(c.Work, path), filepath.Join(aside, filepath.Base(path))); err != nil && !os.IsNotExist(err) {
				b.Fatal(err)
			}
		}
	}
	timing.Compare(b, 9,
		c.command("mcporter", c.mcporter, "emit-ts", "everything", "--mode", "client", "--out", "everything.ts"), apply,
		c.command("plan", c.mcpctl, "plan", "--detailed-exitcode"),
		c.command("search", c.mcpctl, "tools", "--search", "create pull request"))
	if files, _ := filepath.Glob(filepath.Join(c.Work, "codemode", "servers", "*", "tools", "*.ts")); len(files) != 1000 {
		b.Fatalf("%d tools were generated", len(files))
	}
}

func realTools(b *testing.B) (tools []map[string]json.RawMessage) {
	sets := codemodetest.Toolsets(b)
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		var set struct{ Tools []map[string]json.RawMessage }
		if err := json.Unmarshal(sets[name], &set); err != nil {
			b.Fatal(err)
		}
		for _, tool := range set.Tools {
			tool["name"] = fmt.Appendf(nil, `"%s_%s`, name, tool["name"][1:]) // Two sets may share a name.
		}
		tools = append(tools, set.Tools...)
	}
	return tools
}

// BenchmarkCall times one call of a running server-everything over HTTP.
func BenchmarkCall(b *testing.B) {
	c := newContest(b)
	url := codemodetest.StartEverything(b, c.everything)
	c.Write("work/mcp.hcl", fmt.Sprintf(`server "everything" { url = %q }`, url))
	c.Write("work/config/mcporter.json", fmt.Sprintf(`{"imports":[],"mcpServers":{"everything":{"baseUrl":%q}}}`, url))
	const arguments = `{"message":"hello"}`
	if got := c.Mcpctl("call", "everything", "echo", arguments); got != "Echo: hello\n" {
		b.Fatalf("the echo is %q", got)
	}
	timing.Compare(b, 21,
		c.command("mcpctl", c.mcpctl, "call", "everything", "echo", arguments),
		c.command("mcporter", c.mcporter, "call", "everything.echo", "--args", arguments))
}
