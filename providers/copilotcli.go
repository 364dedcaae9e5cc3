package providers

import (
	"slices"
	"time"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/internal/value"
	"mcpctl/spec"
)

var copilotCLI = Provider{
	ID: "copilot-cli", Name: "Copilot CLI", Verified: Connected, Version: "1.0.102",
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"mcpServers"}, Lock: WriterLock,
		User: func(h host.Host) []string {
			return inFolder(h.Moved("COPILOT_HOME", h.InHome(".copilot")), "mcp-config.json")
		},
		MovedBy:  []string{"COPILOT_HOME"},
		Project:  []string{".mcp.json", ".github/mcp.json"},
		Commands: []string{"copilot"},
	},
	Entry: Shape{
		// It saves "stdio" as "local". Only the first suits the other readers of .mcp.json.
		Forms: []Form{
			{spec.Stdio, "stdio", ""}, {spec.HTTP, "http", "url"}, {spec.SSE, "sse", "url"},
			{spec.Stdio, "local", ""}, {spec.Stdio, "", ""}, {spec.HTTP, "", "url"},
		},
		Modernize: withoutAllTools,
		Cwd:       "cwd",
		Timeout:   "timeout", TimeoutUnit: time.Millisecond,
		Allow: []string{"tools"}, Deny: []string{"excludeTools"},
		OAuth:       OAuthKeys{ClientID: []string{"oauthClientId"}, Scopes: []string{"oauthScopes"}},
		Credentials: []string{"oauthClientId", "oauthScopes", "oauthPublicClient", "oauthGrantType"},
	},
	References: References{Open: "${", Bare: true, Defaults: true, Intact: Everywhere},
	Environment: Environment{Withheld: Names{
		"ANTHROPIC_API_KEY", "AZURE_OPENAI_API_KEY", "COPILOT_GITHUB_TOKEN", "GITHUB_COPILOT_API_TOKEN", "GITHUB_MCP_SERVER_TOKEN",
		"GITHUB_PERSONAL_ACCESS_TOKEN", "GITHUB_TOKEN", "OPENAI_API_KEY",
	}},
	Reload:  "start a new session",
	Approve: "trust the folder when it asks",
}

// withoutAllTools leaves out the filter that the client adds to entries that have none.
func withoutAllTools(entry value.Map) value.Map {
	if slices.Equal(texts(entry.Value().At("tools")), []string{"*"}) {
		return entry.Without("tools")
	}
	return entry
}
