package providers

import (
	"path/filepath"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

var vscode = Provider{
	ID: "vscode", Name: "VS Code", Aliases: []string{"copilot"}, Verified: Source, Version: "1.114.0", Desktop: true,
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"servers"},
		User:     func(h host.Host) []string { return inFolder(vscodeData(h), "User/mcp.json") },
		MovedBy:  []string{"VSCODE_PORTABLE", "VSCODE_APPDATA", "XDG_CONFIG_HOME"},
		Project:  []string{".vscode/mcp.json"},
		Commands: []string{"code"},
	},
	Entry: Shape{
		// It tries SSE by itself, and turns "sse" into "http" whenever it saves the file.
		Forms: []Form{
			{spec.Stdio, "stdio", ""}, {spec.HTTP, "http", "url"}, {spec.SSE, "http", "url"},
			{spec.Stdio, "", ""}, {spec.HTTP, "", "url"}, {spec.SSE, "sse", "url"},
		},
		Cwd: "cwd",
	},
	References: References{Open: "${env:", Intact: Everywhere, Special: []string{"${"}},
	// A PATH in env is not dropped but added to the client's own.
	Environment: Environment{Refused: Names{"PATH"}},
	Reload:      "reload the window",
	Approve:     "trust the workspace and its servers when it asks",
}

func vscodeData(h host.Host) string {
	if portable := h.Moved("VSCODE_PORTABLE", ""); portable != "" {
		return filepath.Join(portable, "user-data")
	}
	return filepath.Join(h.Moved("VSCODE_APPDATA", h.AppConfig()), "Code")
}
