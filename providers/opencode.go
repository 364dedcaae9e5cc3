package providers

import (
	"time"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

var opencode = Provider{
	ID: "opencode", Name: "opencode", Verified: Connected, Version: "1.19.5",
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"mcp"}, Merged: true,
		User: func(h host.Host) []string {
			return inFolder(h.XDGConfig(), "opencode/opencode.json", "opencode/opencode.jsonc", "opencode/config.json")
		},
		MovedBy:  []string{"XDG_CONFIG_HOME"},
		Project:  []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
		System:   opencodeSystem,
		Commands: []string{"opencode"},
	},
	Entry: Shape{
		Forms:         []Form{{spec.Stdio, "local", ""}, {spec.HTTP, "remote", "url"}, {spec.SSE, "remote", "url"}},
		JoinedCommand: true,
		Env:           "environment",
		Cwd:           "cwd",
		Timeout:       "timeout", TimeoutUnit: time.Millisecond,
		OAuth: OAuthKeys{
			ClientID: []string{"oauth", "clientId"}, CallbackPort: []string{"oauth", "callbackPort"},
			Scopes: []string{"oauth", "scope"}, JoinScopes: true,
		},
	},
	References: References{
		Open: "{env:", Intact: InBearer, Special: []string{"{file:"},
		Flaw: "pastes a variable into its config unescaped, where a quote would break the whole file",
	},
	Reload: "start a new session",
}
