//go:build e2e && linux

package recall

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	rt "mcpctl/internal/recall/recalltest"
	"mcpctl/internal/recall/server"
	"mcpctl/internal/testenv"
)

// model stands in for the Messages API. It calls the search tool if it is offered one, and then
// says which tools it was offered and what the search returned.
func model(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Tools    []struct{ Name string }
		Messages []struct{ Content json.RawMessage }
	}
	if r.URL.Path != "/v1/messages" || json.NewDecoder(r.Body).Decode(&request) != nil {
		http.NotFound(w, r)
		return
	}
	var offered, results []string
	for _, tool := range request.Tools {
		offered = append(offered, tool.Name)
	}
	for _, message := range request.Messages {
		if strings.Contains(string(message.Content), `"type":"tool_result"`) {
			results = append(results, string(message.Content))
		}
	}
	block, stop := rt.Object{"type": "text", "text": ""}, "end_turn"
	delta := rt.Object{"type": "text_delta", "text": fmt.Sprint(offered, results)}
	if results == nil && strings.Contains(fmt.Sprint(offered), "mcp__recall__search") {
		block, stop = rt.Object{"type": "tool_use", "id": "toolu_1", "name": "mcp__recall__search", "input": rt.Object{}}, "tool_use"
		delta = rt.Object{"type": "input_json_delta", "partial_json": `{"query":"deployed -friday"}`}
	}
	usage := rt.Object{"input_tokens": 1, "output_tokens": 1}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []rt.Object{
		{"type": "message_start", "message": rt.Object{"id": fmt.Sprint("msg_", len(results)), "type": "message", "role": "assistant", "model": "stub", "content": []any{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": rt.Object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	} {
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], data)
	}
}

// TestClaudeCode sets the client up in both ways that keys create prints.
func TestClaudeCode(t *testing.T) {
	claude := testenv.NPMProgram(t, testenv.ClaudeCode, "claude")
	rt.PostgresPrograms(t)
	testenv.Offline(t, func() {
		api := httptest.NewServer(http.HandlerFunc(model))
		defer api.Close()
		mcpctl := testenv.Build(t, "cmd/mcpctl")
		onBothStores(t, func(t *testing.T, program rt.Program, url string) {
			for _, way := range []string{"mcpctl apply", "claude mcp add"} {
				var key server.NewKey
				rt.Must(t, json.Unmarshal([]byte(program.Run(t, "keys", "create", "--json", "--team", "acme", "--project", "p", "--url", url)), &key))
				home := t.TempDir()
				run := func(name string, args ...string) string {
					ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
					defer cancel()
					cmd := exec.CommandContext(ctx, name, args...)
					cmd.Dir = home
					cmd.Env = testenv.Env(t, home, server.KeyVariable+"="+key.Secret,
						"ANTHROPIC_BASE_URL="+api.URL, "ANTHROPIC_API_KEY=stub", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
					return rt.Output(t, cmd)
				}
				if way == "mcpctl apply" {
					rt.Must(t, os.WriteFile(filepath.Join(home, "mcp.hcl"), []byte("clients = [\"claude\"]\n\n"+key.ServerBlock), 0o600))
					run(mcpctl, "apply", "--auto-approve")
				} else {
					run("/bin/sh", "-c", `"$0"`+strings.TrimPrefix(key.ConnectCommand, "claude"), claude)
				}

				said := run(claude, "--print", "How do we deploy?", "--allowedTools", "mcp__recall__search")
				rt.Contains(t, said, "mcp__recall__search", "mcp__recall__context", "mcp__recall__recent", decision)
				rt.Equal(t, way+": recalled what the query excludes", strings.Contains(said, gotcha), false)
				rt.Contains(t, program.Run(t, "audit", "--json", "--key", key.ID), `"via":"mcp"`, `"query":"deployed -friday"`)
				config, err := os.ReadFile(filepath.Join(home, ".claude.json"))
				rt.Must(t, err)
				rt.Equal(t, way+": the config has the secret", strings.Contains(string(config), key.Secret), false)
			}
		})
	})
}
