package providers

import (
	"mcpctl/internal/edit"
)

var windsurf = Provider{
	ID: "windsurf", Name: "Windsurf", Verified: Docs, Desktop: true,
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"mcpServers"},
		User:     inHome(".codeium/windsurf/mcp_config.json"),
		Commands: []string{"windsurf"},
	},
	Entry:       Shape{Forms: detectedForms("serverUrl", "url")},
	References:  References{Open: "${env:", Intact: Everywhere, Special: []string{"${file:"}},
	Environment: Environment{Unknown: true},
	Reload:      "press Refresh in its MCP panel",
}
