package providers

import (
	"path/filepath"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

var claudeDesktop = Provider{
	ID: "claude-desktop", Name: "Claude Desktop", Verified: Docs, Desktop: true,
	Files: Files{
		Syntax: edit.JSON, Key: []string{"mcpServers"}, RejectsBOM: true,
		User: func(h host.Host) []string {
			return append(claudePackages(h), filepath.Join(h.AppConfig(), claudeDesktopFile))
		},
		MovedBy: []string{"XDG_CONFIG_HOME"},
		Folders: func(h host.Host) []string {
			return append(claudePackageFolders(h), filepath.Join(h.AppConfig(), "Claude"))
		},
	},
	// It erases a remote entry, and with it sometimes all the others.
	Entry:       Shape{Forms: []Form{{spec.Stdio, "", ""}, {spec.Stdio, "stdio", ""}}},
	Environment: Environment{Only: Names{"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"}},
	Reload:      "quit it fully and start it again",
}

const claudeDesktopFile = "Claude/claude_desktop_config.json"

// claudePackageFolders returns the private folders of its MSIX installs.
func claudePackageFolders(h host.Host) []string {
	if h.OS != "windows" {
		return nil
	}
	return matching(filepath.Join(h.LocalAppData(), "Packages"), "Claude_*")
}

// claudePackages returns their configs, each of which hides the one in %APPDATA% once it exists.
func claudePackages(h host.Host) []string {
	paths := claudePackageFolders(h)
	for i, dir := range paths {
		paths[i] = filepath.Join(dir, "LocalCache", "Roaming", claudeDesktopFile)
	}
	return paths
}
