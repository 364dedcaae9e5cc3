//go:build e2e

package plugins

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

const token = "canary-5f1c9e"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testdata(name string) string { return filepath.Join(testenv.Root(), "e2e/plugins/testdata", name) }

func tinyServer(t *testing.T) string {
	source, err := os.ReadFile(testdata("server.cjs"))
	must(t, err)
	return string(source)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
	return string(out)
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

// refusingModel points Claude Code at a Messages API that refuses every request, once ready returns.
func refusingModel(t *testing.T, h *realclient.Home, ready func(r *http.Request)) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/messages" {
			ready(r)
		}
		http.Error(w, `{"type":"error","error":{"type":"invalid_request_error","message":"no model here"}}`, http.StatusBadRequest)
	}))
	t.Cleanup(api.Close)
	h.Env = append(h.Env, "ANTHROPIC_BASE_URL="+api.URL, "ANTHROPIC_API_KEY=stub", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "MCP_TIMEOUT=120000")
}

var printMode = []string{"-p", "hello", "--output-format", "stream-json", "--verbose"}

// session is what Claude Code says that it has loaded.
type session struct {
	Subtype  string
	Servers  []struct{ Name, Status string } `json:"mcp_servers"`
	Skills   []string
	Agents   []string
	Commands []string `json:"slash_commands"`
}

// started runs Claude Code, which ends in an error for want of a model, and returns its first event.
func started(t *testing.T, cmd *exec.Cmd) session {
	t.Helper()
	out, err := cmd.CombinedOutput()
	for line := range strings.Lines(string(out)) {
		var s session
		if json.Unmarshal([]byte(line), &s) == nil && s.Subtype == "init" {
			return s
		}
	}
	t.Fatalf("no session began: %v\n%s", err, out)
	return session{}
}
