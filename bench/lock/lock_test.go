//go:build bench

// Package lock times a locked server's start, and a lock that has nothing to do.
package lock

import (
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/bench/timing"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

const (
	memory     = "@modelcontextprotocol/server-memory@2026.8.31"
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}` + "\n"
)

func lockedHome(b *testing.B) (home *realclient.Home, binary string) {
	binary = testenv.Build(b, "cmd/mcpctl")
	home = realclient.NewHome(b, binary, testenv.NetworkEnv()...)
	home.Write("work/mcp.hcl", `
clients = ["claude"]
server "memory" { npm = "`+memory+`" }
`)
	home.Mcpctl("lock")
	home.Mcpctl("apply", "-y")
	return home, binary
}

// BenchmarkStart times a server from its start until it has answered initialize and, its input
// being at an end, has exited. npx is warm, and with --offline it does not even ask the registry.
func BenchmarkStart(b *testing.B) {
	home, binary := lockedHome(b)
	home.Write("work/initialize", initialize)
	_, rest, _ := strings.Cut(home.Read(".claude.json"), `"--digest", "`)
	digest, _, _ := strings.Cut(rest, `"`)
	start := func(name string, argv ...string) timing.Command {
		argv = append([]string{"/bin/sh", "-c", `exec "$@" < initialize`, "sh"}, argv...)
		if out, err := home.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil || !strings.Contains(string(out), `"serverInfo"`) {
			b.Fatalf("%s did not answer: %v\n%s", name, err, out)
		}
		return timing.Command{Name: name, Argv: argv, Dir: home.Work, Env: home.Env}
	}
	installed, _ := filepath.Glob(home.Dir + "/.local/state/mcpctl/installs/*/files-*/node_modules/.bin/mcp-server-memory")
	timing.Compare(b, 15,
		start("locked", binary, "run", "memory", "--digest", digest),
		start("npx", "npx", "-y", memory),
		start("npx-offline", "npx", "--offline", "-y", memory),
		start("bare", installed...))
}

// BenchmarkNothingToResolve runs mcpctl without a PATH, so it would fail if it needed npm.
func BenchmarkNothingToResolve(b *testing.B) {
	home, binary := lockedHome(b)
	home.Write("npm/package.json", `{"dependencies":{"@modelcontextprotocol/server-memory":"2026.8.31"}}`)
	timing.Compare(b, 15,
		timing.Command{Name: "lock", Argv: []string{binary, "lock"}, Dir: home.Work, Env: []string{"HOME=" + home.Dir, "PATH=" + b.TempDir()}},
		timing.Command{Name: "npm", Argv: []string{testenv.Node(b) + "/npm", "install", "--package-lock-only", "--no-audit", "--prefer-offline"},
			Dir: home.Dir + "/npm", Env: home.Env})
}
