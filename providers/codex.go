package providers

import (
	"time"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

var codex = Provider{
	ID: "codex", Name: "Codex", Verified: Connected, Version: "0.177.4",
	Files: Files{
		Syntax: edit.TOML, Key: []string{"mcp_servers"}, Merged: true,
		User:     func(h host.Host) []string { return inFolder(h.Moved("CODEX_HOME", h.InHome(".codex")), "config.toml") },
		MovedBy:  []string{"CODEX_HOME"},
		Project:  []string{".codex/config.toml"},
		System:   codexSystem,
		Commands: []string{"codex"},
	},
	Entry: Shape{
		Forms:     []Form{{spec.Stdio, "", ""}, {spec.HTTP, "", "url"}, {spec.Stdio, "stdio", ""}, {spec.HTTP, "http", "url"}},
		Headers:   "http_headers",
		Cwd:       "cwd",
		ByName:    NamingKeys{Env: "env_vars", Bearer: "bearer_token_env_var", Headers: "env_http_headers"},
		AlsoOwned: []string{"bearer_token"},
		Timeout:   "tool_timeout_sec", TimeoutUnit: time.Second,
		Allow: []string{"enabled_tools"}, Deny: []string{"disabled_tools"},
		OAuth:       OAuthKeys{ClientID: []string{"oauth", "client_id"}, Scopes: []string{"scopes"}},
		Credentials: []string{"scopes", "oauth_resource", "http_headers_helper", "http_headers_helper_env_vars"},
		Approvals:   []string{"tools", "default_tools_approval_mode"},
	},
	Environment: Environment{Only: Names{"HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "USER"}},
	Discovers:   []spec.Transport{spec.Stdio},
	Reload:      "start a new session",
	Approve:     "trust the project when it asks",
}
