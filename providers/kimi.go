package providers

import (
	"time"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

var kimi = Provider{
	ID: "kimi", Name: "Kimi Code", Verified: Connected, Version: "2.12.0",
	Files: Files{
		Syntax: edit.JSON, Key: []string{"mcpServers"}, RejectsBOM: true,
		User: func(h host.Host) []string {
			return inFolder(h.Moved("KIMI_CODE_HOME", h.InHome(".kimi-code")), "mcp.json")
		},
		MovedBy:  []string{"KIMI_CODE_HOME"},
		Project:  []string{".kimi-code/mcp.json"},
		Commands: []string{"kimi"},
	},
	Entry: Shape{
		Type:    "transport",
		Forms:   []Form{{spec.Stdio, "", ""}, {spec.HTTP, "", "url"}, {spec.SSE, "sse", "url"}, {spec.Stdio, "stdio", ""}, {spec.HTTP, "http", "url"}},
		Cwd:     "cwd",
		ByName:  NamingKeys{Bearer: "bearerTokenEnvVar"},
		Timeout: "toolTimeoutMs", TimeoutUnit: time.Millisecond,
		Allow: []string{"enabledTools"}, Deny: []string{"disabledTools"},
	},
	Reload:  "start a new session",
	Approve: "trust the folder when it asks",
}
