package providers

import (
	"path/filepath"
	"time"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

var hermes = Provider{
	ID: "hermes", Name: "Hermes Agent", Verified: Source,
	Files: Files{
		Syntax: edit.YAML, Key: []string{"mcp_servers"},
		User: func(h host.Host) []string {
			usual := h.InHome(".hermes")
			if h.OS == "windows" {
				usual = filepath.Join(h.LocalAppData(), "hermes")
			}
			return inFolder(h.Moved("HERMES_HOME", usual), "config.yaml")
		},
		MovedBy:  []string{"HERMES_HOME"},
		Commands: []string{"hermes"},
	},
	Entry: Shape{
		Type: "transport",
		Forms: []Form{
			{spec.Stdio, "", ""}, {spec.HTTP, "", "url"}, {spec.SSE, "sse", "url"},
			{spec.Stdio, "stdio", ""}, {spec.HTTP, "http", "url"}, {spec.HTTP, "streamable-http", "url"},
		},
		Timeout: "timeout", TimeoutUnit: time.Second,
		Allow: []string{"tools", "include"}, Deny: []string{"tools", "exclude"},
		Credentials: []string{"client_cert", "client_key", "ssl_verify"},
	},
	References:  References{Open: "${", Intact: Everywhere},
	Environment: Environment{Only: Names{"HOME", "LANG", "LC_ALL", "PATH", "SHELL", "TERM", "TMPDIR", "USER", "XDG_*"}},
	Reload:      "run /reload-mcp, or start a new session",
}
