//go:build e2e

package lock

import (
	"os"
	"strings"
	"testing"

	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

// TestEverything locks a real server from npm. The client has no network, so the locked install
// is all that it can have reached.
func TestEverything(t *testing.T) {
	const name, homeVariable = "@modelcontextprotocol/server-everything", "MCPCTL_TEST_LOCKED_HOME"
	realclient.Claude.Install(t)
	if os.Getenv(homeVariable) == "" {
		p := newProject(t, testenv.Build(t, "cmd/mcpctl"), `
clients = ["claude"]
server "plain" { npm = "`+name+`@latest" }
server "pinned" {
  npm = "`+name+`@latest"
  tools { pin = true }
}`, testenv.NetworkEnv()...)
		out, err := p.Command(testenv.Node(t)+"/npm", "view", name, "version").Output()
		must(t, err)
		latest := strings.TrimSpace(string(out))
		p.exits(0, "lock", "+ plain  "+name+" "+latest, "+ pinned  tools: ")
		p.Mcpctl("apply", "-y")
		p.Mcpctl("lock", "--check")
		manifests := p.installed("files-*/node_modules/" + name + "/package.json")
		if len(manifests) != 1 {
			t.Fatalf("want one install: %q", manifests)
		}
		contains(t, p.Read(strings.TrimPrefix(manifests[0], p.Dir)), `"version": "`+latest+`"`)
		contains(t, p.Mcpctl("call", "pinned", "echo", `{"message":"hello"}`), "Echo: hello")
		t.Setenv(homeVariable, p.Dir)
	}
	testenv.Offline(t, func() {
		home := realclient.NewHome(t, "")
		home.Dir = os.Getenv(homeVariable)
		home.Work, home.Env = home.Dir+"/work", testenv.Env(t, home.Dir)
		home.Connects(realclient.Claude, "pinned", "plain")
	})
}
