package providers

import (
	"path/filepath"

	"mcpctl/internal/host"
	"mcpctl/spec"
)

// SystemRules are the conditions that come with a client's system file.
type SystemRules struct {
	// Exclusive is set if the file, once it exists, turns off the servers of every other scope.
	Exclusive bool
	// RootOnly is set if the client skips the file, or a command in it, that a user other than
	// root could change.
	RootOnly bool
}

// Excludes reports whether the file at path turns off the servers of every other scope.
func (p *Provider) Excludes(scope spec.Scope, path string) bool {
	return scope == spec.System && p.Files.SystemRules.Exclusive && filepath.Base(path) == claudeManagedFile
}

const claudeManagedFile = "managed-mcp.json"

func claudeSystem(h host.Host) []string {
	return inFolder(byOS(h, "/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`), claudeManagedFile)
}

func codexSystem(h host.Host) []string {
	return inFolder(byOS(h, "/etc/codex", "/etc/codex", filepath.Join(h.ProgramData(), "OpenAI", "Codex")), "config.toml")
}

func opencodeSystem(h host.Host) []string {
	folder := byOS(h, "/etc/opencode", "/Library/Application Support/opencode", filepath.Join(h.ProgramData(), "opencode"))
	return inFolder(folder, "opencode.json", "opencode.jsonc")
}

// systemSettings is Files.System for Gemini CLI and its forks.
func systemSettings(variable, folder, macFolder string) func(host.Host) []string {
	return func(h host.Host) []string {
		paths := inFolder(byOS(h, "/etc/"+folder, "/Library/Application Support/"+macFolder, `C:\ProgramData\`+folder), "settings.json")
		if h.Root == "" { // The builder's variable says nothing about an image.
			paths[0] = h.Moved(variable, paths[0])
		}
		return paths
	}
}

func byOS(h host.Host, linux, darwin, windows string) string {
	switch h.OS {
	case "darwin":
		return darwin
	case "windows":
		return windows
	default:
		return linux
	}
}

// MergedSystemFiles returns the system files whose entries the client mixes with a user's.
func (p *Provider) MergedSystemFiles(h host.Host) []string {
	if !p.Files.Merged {
		return nil
	}
	return p.Candidates(spec.System, h, "")
}
