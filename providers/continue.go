package providers

import (
	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

// Continue's config.yaml has its servers in a list. It also reads each file in the folder
// mcpServers, where they are a map.
var continueDev = Provider{
	ID: "continue", Name: "Continue", Verified: Source, Desktop: true,
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"mcpServers"},
		User:    func(h host.Host) []string { return inFolder(continueFolder(h), "mcpServers/mcp.json") },
		MovedBy: []string{"CONTINUE_GLOBAL_DIR"},
		Project: []string{".continue/mcpServers/mcp.json"},
		Folders: func(h host.Host) []string { return []string{continueFolder(h)} },
	},
	Entry: Shape{Forms: []Form{
		{spec.Stdio, "", ""}, {spec.HTTP, "http", "url"}, {spec.SSE, "sse", "url"}, {spec.Stdio, "stdio", ""}, {spec.HTTP, "", "url"},
	}},
	// To it, ${NAME} is one of its own secrets.
	References:  References{Special: []string{"${"}},
	Environment: Environment{Only: Names{"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"}, Refused: Names{"PATH"}},
	Reload:      "reload the window",
}

func continueFolder(h host.Host) string { return h.Moved("CONTINUE_GLOBAL_DIR", h.InHome(".continue")) }
