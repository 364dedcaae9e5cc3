//go:build bench

// Package servers times the commands that reach servers beside other tools that do the same.
package servers

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/bench/timing"
	"mcpctl/e2e/probe"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

const mcporterPackage = "mcporter@0.12.3"

// offline installs all that is compared, and runs body with only loopback for a network.
func offline(b *testing.B, body func(home *realclient.Home, command func(name string, argv ...string) timing.Command), clients ...realclient.Client) {
	programs := map[string]string{"mcporter": testenv.NPMProgram(b, mcporterPackage, "mcporter")}
	for _, client := range clients {
		programs[client.ID] = client.Install(b)
	}
	timing.Install(b)
	testenv.Offline(b, func() {
		programs["mcpctl"] = testenv.Build(b, "cmd/mcpctl")
		home := realclient.NewHome(b, programs["mcpctl"], "MCPCTL_KEYRING=off", "GEMINI_CLI_TRUST_WORKSPACE=true")
		body(home, func(name string, args ...string) timing.Command {
			return timing.Command{Name: name, Argv: append([]string{programs[name]}, args...), Dir: home.Work, Env: home.Env}
		})
	})
}

// says checks that a command does the work, as most of these exit with 0 whatever happens.
func says(b *testing.B, home *realclient.Home, command timing.Command, text string, count int) timing.Command {
	if out, _ := home.Command(command.Argv[0], command.Argv[1:]...).CombinedOutput(); strings.Count(string(out), text) != count {
		b.Fatalf("%s does not say %q %d times:\n%s", command.Name, text, count, out)
	}
	return command
}

// BenchmarkDoctor checks five local and five remote servers that answer at once.
func BenchmarkDoctor(b *testing.B) {
	offline(b, func(home *realclient.Home, command func(string, ...string) timing.Command) {
		spec := `clients = ["claude", "gemini", "opencode"]` + "\n"
		program, remote, reports := testenv.Build(b, probe.Program), probe.NewHTTP(b), b.TempDir()
		for i := range 5 {
			spec += fmt.Sprintf("server \"local%d\" {\n  command = %q\n  args = [%q]\n}\n", i, program, filepath.Join(reports, fmt.Sprint(i)))
			spec += fmt.Sprintf("server \"remote%d\" { url = \"%s/%d\" }\n", i, remote.URL, i)
		}
		home.Apply(spec)
		home.TrustClaude()
		timing.Compare(b, 5,
			says(b, home, command("mcpctl", "doctor", "--client", "claude"), "1 tool,", 10),
			says(b, home, command("claude", "mcp", "list"), " Connected", 10),
			says(b, home, command("gemini", "mcp", "list"), "- Connected", 10),
			says(b, home, command("opencode", "mcp", "list"), "✓", 10),
			// It takes over Claude Code's servers by itself.
			says(b, home, command("mcporter", "list"), "1 tool,", 10),
		)
	}, realclient.Claude, realclient.Gemini, realclient.Opencode)
}

// BenchmarkCall calls a tool of a running HTTP server, and of a local one that has to start.
func BenchmarkCall(b *testing.B) {
	offline(b, func(home *realclient.Home, command func(string, ...string) timing.Command) {
		program, report, url := testenv.Build(b, probe.Program), probe.NewReportFile(b), probe.NewHTTP(b).URL
		home.Write("work/mcp.hcl", fmt.Sprintf("server \"remote\" { url = %q }\nserver \"local\" {\n  command = %q\n  args = [%q]\n}\n", url, program, report))
		home.Write("work/config/mcporter.json", fmt.Sprintf(`{"mcpServers": {"remote": {"baseUrl": %q}, "local": {"command": %q, "args": [%q]}}}`, url, program, report))
		for _, server := range []string{"remote", "local"} {
			b.Run(server, func(b *testing.B) {
				timing.Compare(b, 15,
					says(b, home, command("mcpctl", "call", server, "hello", "{}"), "hello", 1),
					says(b, home, command("mcporter", "call", server+".hello"), "hello", 1),
				)
			})
		}
	})
}
