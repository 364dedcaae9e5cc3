//go:build bench && linux

package core

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/bench/timing"
	"mcpctl/internal/codemode/codemodetest"
	"mcpctl/internal/testenv"
)

// growthCase is a command line, with those that prepare each of its runs in a fresh home.
type growthCase struct {
	name, line string
	before     []string
}

// compareGrowth runs each case on 100 servers and on 1,000.
func compareGrowth(b *testing.B, spec func(count int) string, cases ...growthCase) {
	binary := testenv.Build(b, "cmd/mcpctl")
	for _, c := range cases {
		b.Run(c.name, func(b *testing.B) {
			var commands []timing.Command
			for _, count := range []int{100, 1000} {
				t := newTool(b, fmt.Sprint(count), binary, "")
				t.env, t.files["mcp.hcl"] = append(t.env, "MCPCTL_KEYRING=off"), spec(count)
				command := t.command(strings.Fields(c.line)...)
				command.Before = func() {
					t.reset()
					for _, line := range c.before {
						if name, removes := strings.CutPrefix(line, "rm "); removes {
							t.must(os.RemoveAll(filepath.Join(t.home, name)))
						} else {
							t.run(strings.Fields(line)...)
						}
					}
				}
				commands = append(commands, command)
			}
			results := timing.Compare(b, 5, commands...)
			b.ReportMetric(results[1].PeakMB/results[0].PeakMB, "1000/100-MB")
		})
	}
}

func BenchmarkGrowth(b *testing.B) {
	applied := []string{"apply -y"}
	compareGrowth(b, func(count int) string { return hcl(generate(count)) },
		growthCase{"validate", "validate", nil},
		growthCase{"fmt", "fmt", nil},
		growthCase{"add", "add one --url https://one.example/mcp", nil},
		growthCase{"export", "export", nil},
		growthCase{"plan-json", "plan --json", nil},
		growthCase{"plan-markdown", "plan --markdown", nil},
		growthCase{"plan", "plan", applied},
		growthCase{"apply", "apply -y", nil},
		growthCase{"apply-one", "apply -y --var v=bunx", applied},
		growthCase{"list", "list", applied},
		growthCase{"history", "history", applied},
		growthCase{"rollback", "rollback -y", applied},
		growthCase{"destroy", "destroy -y", applied},
		growthCase{"import", "import", []string{"apply -y", "rm mcp.hcl", "rm .local"}},
	)
}

// BenchmarkGrowthOfServers has the commands that reach servers, each of which has two tools.
func BenchmarkGrowthOfServers(b *testing.B) {
	lists := b.TempDir()
	const tool = `{"name":%q,"description":"Looks a ticket up.","inputSchema":{"type":"object","properties":{"id":{"type":"string"}}}}`
	if err := os.WriteFile(filepath.Join(lists, "mcp.json"), fmt.Appendf(nil, `{"tools":[`+tool+`,`+tool+`]}`, "find", "read"), 0o600); err != nil {
		b.Fatal(err)
	}
	upstream := httptest.NewServer(codemodetest.NewServer(lists))
	defer upstream.Close()
	spec := func(count int) string {
		var text strings.Builder
		text.WriteString("clients = [\"claude\"]\ncodemode {}\n")
		for i := range count {
			fmt.Fprintf(&text, "server \"s%d\" { url = \"%s/%[1]d/mcp\" }\n", i, upstream.URL)
		}
		return text.String()
	}
	locked := []string{"lock"}
	compareGrowth(b, spec,
		growthCase{"lock", "lock", nil},
		growthCase{"lock-check", "lock --check", locked},
		growthCase{"generate", "apply -y", locked},
		growthCase{"search", "tools --search ticket", locked},
		growthCase{"call", "call s1 find {}", locked},
		growthCase{"doctor", "doctor", []string{"lock", "apply -y --client claude"}},
	)
}
