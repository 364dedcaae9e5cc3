package providers

import (
	"mcpctl/internal/edit"
)

var warp = Provider{
	ID: "warp", Name: "Warp", Verified: Source, Desktop: true,
	Files: Files{
		Syntax: edit.JSON, Key: []string{"mcpServers"}, RejectsBOM: true,
		User:     inHome(".warp/.mcp.json"),
		Project:  []string{".warp/.mcp.json"},
		Commands: []string{"warp-terminal"},
	},
	Entry:      Shape{Forms: detectedForms("url", "serverUrl"), Cwd: "working_directory"},
	References: References{Open: "${", Flaw: "drops every server in its file when one variable is unset"},
	Reload:     "nothing to do: it watches the file",
	Approve:    "start the project's servers from its MCP settings",
}
