package providers

import (
	"time"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

var claude = Provider{
	ID: "claude", Name: "Claude Code", Verified: Connected, Version: "2.1.358",
	Files: Files{
		Syntax: edit.JSON, Key: []string{"mcpServers"}, Lock: FolderLock,
		User:    func(h host.Host) []string { return inFolder(h.Moved("CLAUDE_CONFIG_DIR", h.Home), ".claude.json") },
		MovedBy: []string{"CLAUDE_CONFIG_DIR"},
		Project: []string{".mcp.json"},
		System:  claudeSystem, SystemRules: SystemRules{Exclusive: true},
		Commands: []string{"claude"},
		Folders:  func(h host.Host) []string { return []string{h.Moved("CLAUDE_CONFIG_DIR", h.InHome(".claude"))} },
	},
	Entry: Shape{
		Forms: []Form{
			{spec.Stdio, "stdio", ""}, {spec.HTTP, "http", "url"}, {spec.SSE, "sse", "url"}, {spec.WebSocket, "ws", "url"},
			{spec.Stdio, "", ""}, {spec.HTTP, "streamable-http", "url"},
		},
		Timeout: "timeout", TimeoutUnit: time.Millisecond,
		OAuth: OAuthKeys{
			ClientID: []string{"oauth", "clientId"}, CallbackPort: []string{"oauth", "callbackPort"},
			Scopes: []string{"oauth", "scopes"}, JoinScopes: true,
		},
		Credentials: []string{"headersHelper"},
		Reserved:    []string{"workspace"},
	},
	References: References{
		Open: "${", Defaults: true, Intact: InArgs | InEnv | InURL | InBearer,
		Flaw: "expands a header's value twice",
		// The client's list is not published. These are the families of the names seen to arrive empty.
		Blanked: Names{
			"ACTIONS_*", "ANTHROPIC_*", "AWS_*", "AZURE_*", "CARGO_*", "CLAUDE_*", "CLOUDSDK_*", "COMPOSER_*", "CONSUL_*",
			"GEM_*", "GOOGLE_*", "MCP_CLIENT_SECRET", "NODE_*", "NOMAD_*", "NPM_*", "OTEL_*", "PIP_*", "POETRY_*", "PYPI_*",
			"SONAR_*", "SSH_*", "TWINE_*", "UV_*", "VAULT_*", "*_WEBHOOK_URL",
		},
	},
	Discovers: []spec.Transport{spec.Stdio, spec.HTTP},
	Reload:    "quit every running Claude Code fully and start it again; one that keeps running may write its old settings back",
	Approve:   "approve the project's servers when it asks",
}
