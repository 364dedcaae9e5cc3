//go:build e2e && linux

package recall

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcpctl/e2e/realclient"
	rt "mcpctl/internal/recall/recalltest"
	"mcpctl/internal/recall/server"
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

// TestClaudeCode sets the client up with each of the things that keys create prints.
func TestClaudeCode(t *testing.T) {
	rt.PostgresPrograms(t)
	realclient.Each(t, []realclient.Client{realclient.Claude}, func(t *testing.T, client realclient.Client, mcpctl string) {
		claude := client.Install(t)
		api := httptest.NewServer(http.HandlerFunc(model))
		defer api.Close()
		onBothStores(t, func(t *testing.T, program rt.Program, url string) {
			for _, way := range []string{"mcpctl apply", "mcpctl apply, bridged", "claude mcp add"} {
				t.Run(way, func(t *testing.T) {
					var key server.NewKey
					rt.Must(t, json.Unmarshal([]byte(program.Run(t, "keys", "create", "--json", "--team", "acme", "--project", "p", "--url", url)), &key))
					home := realclient.NewHome(t, mcpctl, server.KeyVariable+"="+key.Secret,
						"MCP_TIMEOUT=120000", "CLAUDE_CODE_MCP_STARTUP_WAIT_MS=120000",
						"ENABLE_TOOL_SEARCH=false", // Otherwise the model would have to ask for the tools first.
						"ANTHROPIC_BASE_URL="+api.URL, "ANTHROPIC_API_KEY=stub", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
					spec := "clients = [\"claude\"]\n\n" + key.ServerBlock
					switch way {
					case "mcpctl apply":
						home.Apply(spec)
					case "mcpctl apply, bridged":
						home.Apply(strings.Replace(spec, "{\n", "{\n  launch = \"bridge\"\n", 1))
					default:
						rt.Output(t, home.Command("/bin/sh", "-c", `"$0"`+strings.TrimPrefix(key.ConnectCommand, "claude"), claude))
					}
					home.Nowhere(key.Secret)

					said := rt.Output(t, home.Command(claude, "--print", "How do we deploy?", "--allowedTools", "mcp__recall__search"))
					rt.Contains(t, said, "mcp__recall__search", "mcp__recall__context", "mcp__recall__recent", decision)
					rt.Equal(t, "recalled what the query excludes", strings.Contains(said, gotcha), false)
					rt.Contains(t, program.Run(t, "audit", "--json", "--key", key.ID), `"via":"mcp"`, `"query":"deployed -friday"`)
				})
			}
		})
	})
}
