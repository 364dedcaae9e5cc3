package providers

import (
	"path/filepath"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
)

var antigravity = Provider{
	ID: "antigravity", Name: "Antigravity", Verified: Docs, Desktop: true,
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"mcpServers"},
		User: func(h host.Host) []string {
			paths := inFolder(h.InHome(".gemini"), "config/mcp_config.json", "antigravity/mcp_config.json")
			if Exists(filepath.Dir(paths[0])) {
				return paths[:1] // Since 2.0, the second is not read.
			}
			return paths
		},
		Project:  []string{".agents/mcp_config.json"},
		Commands: []string{"antigravity", "agy"},
	},
	Entry:       Shape{Forms: detectedForms("serverUrl", "url")},
	Environment: Environment{Unknown: true},
	Reload:      "press Refresh in its MCP panel, or start a new session",
}
