//go:build e2e

package clients

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/e2e/probe"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

var all = []realclient.Client{realclient.Claude, realclient.Codex, realclient.Gemini, realclient.Opencode, realclient.OpenClaw}

// TestConnect holds each client to its own syntax: launch = "direct" keeps mcpctl run out of it.
func TestConnect(t *testing.T) {
	const secret = "canary-7f3a9c1e5b"
	realclient.Each(t, all, func(t *testing.T, client realclient.Client, binary string) {
		report, remote := probe.NewReportFile(t), probe.NewHTTP(t)
		launch := "direct"
		if client.ID == "opencode" {
			launch = "auto" // Its own syntax is safe only for a bearer token.
		}
		home := realclient.NewHome(t, binary, "PROBE_TOKEN="+secret)
		home.Apply(fmt.Sprintf(`
clients = [%q]

server "local" {
  launch  = %q
  command = %q
  args    = [%q, "two words", "é&<>"]
  env     = { PLAIN = "a b", PROBE_TOKEN = env("PROBE_TOKEN") }
}

server "remote" {
  launch  = "direct"
  url     = "%s/mcp?team=a"
  headers = { Authorization = "Bearer ${env("PROBE_TOKEN")}", X-Plain = "a b" }
}
`, client.ID, launch, testenv.Build(t, probe.Program), report, remote.URL))
		home.Mcpctl("list", "--json")
		home.Mcpctl("show", "remote")
		home.Nowhere(secret)

		home.Connects(client, "local", "remote")
		got := report.Read(t)
		if diff := cmp.Diff([]string{"two words", "é&<>", "a b", secret}, append(got.Args, got.Env["PLAIN"], got.Env["PROBE_TOKEN"])); diff != "" {
			t.Errorf("stdio (-want +got):\n%s", diff)
		}
		for _, r := range remote.Requests(t) {
			if diff := cmp.Diff([]string{"/mcp?team=a", "Bearer " + secret, "a b"}, []string{r.RequestURI, r.Header.Get("Authorization"), r.Header.Get("X-Plain")}); diff != "" {
				t.Errorf("HTTP (-want +got):\n%s", diff)
			}
		}
		// What the client wrote back while it ran is no drift.
		home.Mcpctl("plan", "--detailed-exitcode")
	})
}
