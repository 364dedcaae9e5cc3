package providers

import (
	"mcpctl/internal/edit"
	"mcpctl/internal/host"
)

var amp = Provider{
	ID: "amp", Name: "Amp", Verified: Connected, Version: "0.0.1790142911",
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"amp.mcpServers"}, RejectsBOM: true,
		User: func(h host.Host) []string {
			if path := h.Moved("AMP_SETTINGS_FILE", ""); path != "" {
				return []string{path}
			}
			return inFolder(h.XDGConfig(), "amp/settings.json", "amp/settings.jsonc")
		},
		MovedBy:  []string{"AMP_SETTINGS_FILE", "XDG_CONFIG_HOME"},
		Project:  []string{".amp/settings.json", ".amp/settings.jsonc"},
		Commands: []string{"amp"},
	},
	Entry:      Shape{Forms: detectedForms("url")},
	References: References{Open: "${", Intact: Everywhere},
	Reload:     "start a new session",
	Approve:    "run `amp mcp approve NAME` for each of the project's servers",
}
