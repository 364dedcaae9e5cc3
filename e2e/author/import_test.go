//go:build e2e && linux

package author

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/e2e/probe"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

// TestImport goes from three hand-configured clients to one applied spec in two commands, and
// then gives the servers to a fourth. Each client's servers must get what they got before.
func TestImport(t *testing.T) {
	clients := []realclient.Client{realclient.Claude, realclient.Codex, realclient.Gemini, realclient.Opencode}
	realclient.Each(t, clients, func(t *testing.T, client realclient.Client, binary string) {
		program, report, remote := testenv.Build(t, probe.Program), probe.NewReportFile(t), probe.NewHTTP(t)
		url := remote.URL + "/mcp?key=planted-query&team=a"
		local := fmt.Sprintf(`{"command": %q, "args": [%q, "--token", "planted-arg"], "env": {"API_KEY": "planted-env", "PLAIN": "a b"}}`, program, report)
		const headers = `"headers": {"Authorization": "Bearer planted-header"}`
		files := map[string]string{
			".claude.json":          fmt.Sprintf(`{"mcpServers": {"local": %s, "remote": {"type": "http", "url": %q, %s}}}`, local, url, headers),
			".gemini/settings.json": fmt.Sprintf(`{"mcpServers": {"local": %s, "remote": {"httpUrl": %q, %s}}}`, local, url, headers),
			".codex/config.toml": fmt.Sprintf(`
[mcp_servers.local]
command = %q
args = [%q, "--token", "planted-arg"]
env = { API_KEY = "planted-env", PLAIN = "a b" }

[mcp_servers.remote]
url = %q
http_headers = { Authorization = "Bearer planted-header" }
`, program, report, url),
		}
		home := realclient.NewHome(t, binary, "MCPCTL_KEYRING=off")
		for name, text := range files {
			home.Write(name, text)
		}

		shown := home.Mcpctl("import") + home.Mcpctl("apply", "-y") + home.Read("work/mcp.hcl")
		for name := range files {
			shown += home.Read(name)
		}
		if strings.Contains(shown, "planted") || strings.Contains(shown, "override") {
			t.Errorf("a secret or an override shows:\n%s", shown)
		}
		if client.ID == "opencode" {
			home.Apply(home.Read("work/mcp.hcl") + "\nclient \"opencode\" {}\n")
		}

		home.Connects(client, "local", "remote")
		got := report.Read(t)
		if diff := cmp.Diff([]string{"--token", "planted-arg", "planted-env", "a b"}, append(got.Args, got.Env["API_KEY"], got.Env["PLAIN"])); diff != "" {
			t.Errorf("stdio (-want +got):\n%s", diff)
		}
		for _, r := range remote.Requests(t) {
			if diff := cmp.Diff([]string{url, "Bearer planted-header"}, []string{remote.URL + r.RequestURI, r.Header.Get("Authorization")}); diff != "" {
				t.Errorf("HTTP (-want +got):\n%s", diff)
			}
		}
		home.Mcpctl("plan", "--detailed-exitcode")
	})
}
