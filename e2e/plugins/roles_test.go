//go:build e2e

package plugins

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"mcpctl/e2e/probe"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

const agentSDK = "@anthropic-ai/claude-agent-sdk@0.3.358"

// watched is a probe that tells when a client first posts to a path.
type watched struct {
	*probe.HTTP
	url     string
	reached chan struct{}
}

func watch(t *testing.T, path string) watched {
	w := watched{HTTP: probe.NewHTTP(t), reached: make(chan struct{})}
	tell := sync.OnceFunc(func() { close(w.reached) })
	front := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if w.ServeHTTP(rw, r); r.Method == http.MethodPost && r.URL.Path == path {
			tell()
		}
	}))
	t.Cleanup(front.Close)
	w.url = front.URL
	return w
}

const roleSpec = `
clients = ["claude"]

gateway "corp" {
  url   = %q
  token = env("GATEWAY_TOKEN")
}

server "linear" { gateway = "corp" }

server "docs" {
  url = "%s/docs"
  tools { deny = ["drop_*"] }
}

server "personal" {
  command = "node"
  args    = [%q]
}

server "local" {
  command = %q
  args    = [%q]
}

role "reviewer" { servers = ["linear", "docs", "local"] }
role "nobody" { servers = [] }
`

func TestAnAgentGetsOnlyItsRole(t *testing.T) {
	claude, sdk := realclient.Claude.Install(t), filepath.Join(testenv.NPM(t, agentSDK), "@anthropic-ai/claude-agent-sdk/sdk.mjs")
	testenv.Offline(t, func() {
		binary := testenv.Build(t, "cmd/mcpctl")
		for name, agent := range map[string]func(h *realclient.Home, role string) *exec.Cmd{
			"exec": func(h *realclient.Home, role string) *exec.Cmd {
				return h.Command(binary, append([]string{"exec", "--role", role, "--", claude}, printMode...)...)
			},
			"agent-sdk": func(h *realclient.Home, role string) *exec.Cmd {
				cmd := h.Command(filepath.Join(testenv.Node(t), "node"), testdata("agent.mjs"), sdk)
				cmd.Env = append(slices.Clone(cmd.Env), "MCP_SERVERS="+h.Mcpctl("export", "--role", role, "--format", "agent-sdk"))
				return cmd
			},
		} {
			t.Run(name, func(t *testing.T) {
				h, gateway, direct := realclient.NewHome(t, binary, "GATEWAY_TOKEN="+token), watch(t, "/mcp/linear"), watch(t, "/docs")
				// The user's own config has a server that is not in the role.
				local := probe.NewReportFile(t)
				h.Write("work/mcp.hcl", fmt.Sprintf(roleSpec, gateway.url, direct.url, testdata("server.cjs"), testenv.Build(t, probe.Program), local))
				h.Mcpctl("apply", "-y", "--server", "personal")
				h.Connects(realclient.Claude, "personal")
				h.Mcpctl("export", "--role", "reviewer")
				h.Nowhere(token)
				// Claude Code may ask its model before its servers are up.
				refusingModel(t, h, func(r *http.Request) {
					for _, server := range []watched{gateway, direct} {
						select {
						case <-server.reached:
						case <-r.Context().Done():
						}
					}
				})
				loads(t, agent(h, "reviewer"), "docs", "linear", "local")
				if got := local.Read(t).Env["GATEWAY_TOKEN"]; got != "" {
					t.Errorf("the local server got the token %q", got)
				}
				loads(t, agent(h, "nobody"))
				for want, server := range map[string]watched{"Bearer " + token: gateway, "": direct} {
					for _, request := range server.Requests(t) {
						if got := request.Header.Get("Authorization"); got != want {
							t.Errorf("%s got Authorization %q, want %q", request.URL, got, want)
						}
					}
				}
			})
		}
	})
}

func TestALocalServerInheritsNoToken(t *testing.T) {
	clients := []realclient.Client{realclient.Claude, realclient.Codex, realclient.Opencode, realclient.Gemini}
	realclient.Each(t, clients, func(t *testing.T, client realclient.Client, binary string) {
		// No client hides a variable of this name by itself.
		h, local := realclient.NewHome(t, binary, "CORP="+token), probe.NewReportFile(t)
		h.Apply(fmt.Sprintf(`
clients = [%q]

gateway "corp" {
  url   = %q
  token = env("CORP")
}

server "linear" { gateway = "corp" }

server "local" {
  command = %q
  args    = [%q]
}
`, client.ID, probe.NewHTTP(t).URL, testenv.Build(t, probe.Program), local))
		h.Connects(client, "linear", "local")
		if got := local.Read(t).Env["CORP"]; got != "" {
			t.Errorf("the local server got the token %q", got)
		}
	})
}

func loads(t *testing.T, agent *exec.Cmd, want ...string) {
	t.Helper()
	var got []string
	for _, server := range started(t, agent).Servers {
		if got = append(got, server.Name); server.Status != "connected" && server.Status != "pending" {
			t.Errorf("%s is %s", server.Name, server.Status)
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the agent has %q, want %q", got, want)
	}
}
