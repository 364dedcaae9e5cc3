//go:build e2e && linux

package fleet

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// starts runs a bridged entry in one of Claude Code's files as a client would, and calls its tool.
func starts(t *testing.T, as account, file, name string, env ...string) (command string) {
	t.Helper()
	var config struct {
		Servers map[string]struct {
			Command string
			Args    []string
		} `json:"mcpServers"`
	}
	must(t, json.Unmarshal([]byte(read(t, file)), &config))
	entry := config.Servers[name]
	if len(entry.Args) == 0 || entry.Args[0] != "run" {
		t.Fatalf("%s does not go through mcpctl run: %+v", name, entry)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	transport := &mcp.CommandTransport{Command: with(as.command(entry.Command, entry.Args...), env...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(ctx, transport, nil)
	must(t, err)
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "hello"})
	must(t, err)
	if text := result.Content[0].(*mcp.TextContent).Text; text != "hello" {
		t.Errorf("%s answered %q", name, text)
	}
	return entry.Command
}
