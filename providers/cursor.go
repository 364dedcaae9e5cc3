package providers

import (
	"mcpctl/internal/edit"
)

var cursor = Provider{
	ID: "cursor", Name: "Cursor", Verified: Docs, Desktop: true,
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"mcpServers"},
		User:     inHome(".cursor/mcp.json"),
		Project:  []string{".cursor/mcp.json"},
		Commands: []string{"cursor", "cursor-agent"},
	},
	Entry:       Shape{Forms: detectedForms("url")},
	References:  References{Open: "${env:", Intact: Everywhere, Special: []string{"${"}},
	Environment: Environment{Unknown: true},
	Reload:      "reload the window",
	Approve:     "switch the project's servers on in its MCP settings",
}
