package providers

import (
	"path/filepath"

	"mcpctl/internal/host"
	"mcpctl/spec"
)

// Addons says where a client looks for skills, commands and agents: in subfolders with those names.
type Addons struct {
	// User is nil for a client that has none.
	User    func(host.Host) string
	Project string
	// Dialect is that of its command and agent files, and is empty if it takes only skills.
	Dialect Dialect
}

// Dialect is a form of the front matter in command and agent files.
type Dialect string

// The dialects.
const (
	ClaudeDialect   Dialect = "claude"
	OpencodeDialect Dialect = "opencode"
)

// Addons returns those of a client that was seen to follow links there.
func (p *Provider) Addons() Addons {
	switch p {
	case &claude:
		return Addons{func(h host.Host) string { return p.Files.Folders(h)[0] }, ".claude", ClaudeDialect}
	case &opencode:
		return Addons{func(h host.Host) string { return filepath.Join(h.XDGConfig(), "opencode") }, ".opencode", OpencodeDialect}
	case &codex, &gemini:
		return Addons{User: func(h host.Host) string { return h.InHome(".agents") }, Project: ".agents"}
	default:
		return Addons{}
	}
}

// Folder returns the folder for a scope, or "" if there is none.
func (a Addons) Folder(scope spec.Scope, h host.Host, project string) string {
	switch {
	case a.User == nil || scope == spec.System:
		return ""
	case scope == spec.Project:
		return filepath.Join(project, a.Project)
	default:
		return a.User(h)
	}
}
