package providers

import (
	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

var devin = Provider{
	ID: "devin", Name: "Devin", Verified: Docs, Desktop: true,
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"mcpServers"},
		User: func(h host.Host) []string {
			if h.OS == "windows" {
				return inFolder(h.AppConfig(), "devin/mcp_config.json")
			}
			return inFolder(h.Home, ".config/devin/mcp_config.json")
		},
		Project:  []string{".devin/mcp_config.json"},
		Commands: []string{"devin"},
	},
	Entry: Shape{
		Type: "transport",
		Forms: []Form{
			{spec.Stdio, "", ""}, {spec.HTTP, "http", "url"}, {spec.SSE, "sse", "url"},
			{spec.Stdio, "stdio", ""}, {spec.HTTP, "", "url"}, {spec.HTTP, "", "serverUrl"},
		},
		Credentials: []string{"oauthClientId", "oauthClientSecret"},
	},
	References:  References{Open: "${env:", Special: []string{"${"}, Flaw: "is known to expand a variable only in its sign-in settings"},
	Environment: Environment{Unknown: true},
	Reload:      "start a new session",
}
