package providers

import (
	"mcpctl/internal/edit"
	"mcpctl/internal/host"
)

// Kilo Code is built on opencode.
var kilo = Provider{
	ID: "kilo", Name: "Kilo Code", Verified: Connected, Version: "7.7.7", Desktop: true,
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"mcp"}, Merged: true,
		User:     func(h host.Host) []string { return inFolder(h.XDGConfig(), "kilo/kilo.json", "kilo/kilo.jsonc") },
		MovedBy:  []string{"XDG_CONFIG_HOME"},
		Project:  []string{"kilo.json", "kilo.jsonc", ".kilo/kilo.json", ".kilo/kilo.jsonc"},
		Commands: []string{"kilo", "kilocode"},
	},
	Entry: opencode.Entry,
	References: References{
		Open: "{env:", Special: []string{"{file:"},
		Flaw: "pastes a variable into its config unescaped, and not at all in a project",
	},
	Reload: "start a new session",
}
