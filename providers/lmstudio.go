package providers

import (
	"path/filepath"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
)

var lmStudio = Provider{
	ID: "lmstudio", Name: "LM Studio", Verified: Docs, Desktop: true,
	Files: Files{
		Syntax: edit.JSON, Key: []string{"mcpServers"},
		User: func(h host.Host) []string {
			if older := h.InHome(".cache", "lm-studio"); Exists(older) {
				return []string{filepath.Join(older, "mcp.json"), h.InHome(".lmstudio", "mcp.json")}
			}
			return inFolder(h.Home, ".lmstudio/mcp.json")
		},
		Commands: []string{"lms"},
	},
	Entry: Shape{Forms: detectedForms("url")},
	// Its docs say that it follows Cursor's notation, and show no reference.
	References:  References{Special: []string{"${"}},
	Environment: Environment{Unknown: true},
	Reload:      "nothing to do: it watches the file",
}
