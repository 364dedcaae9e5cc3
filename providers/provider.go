// Package providers describes each supported client, mostly as data: where its config is,
// how an entry is written there, and what an entry can say faithfully.
package providers

import (
	"slices"
	"strings"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

// All returns every supported client, in the order of the docs.
func All() []*Provider {
	return []*Provider{
		&claude, &codex, &gemini, &opencode, &openclaw, &cursor, &vscode, &windsurf, &warp, &hermes,
		&claudeDesktop, &copilotCLI, &qwen, &zed, &cline, &goose, &kiro, &amp, &crush, &continueDev, &junie, &antigravity,
		&devin, &kilo, &droid, &lmStudio, &kimi,
	}
}

// Find returns the client with that id or alias, or nil.
func Find(name string) *Provider {
	for _, p := range All() {
		if p.ID == name || slices.Contains(p.Aliases, name) {
			return p
		}
	}
	return nil
}

// Canonical returns names with each alias replaced by its client's id.
func Canonical(names []string) []string {
	ids := slices.Clone(names)
	for i, name := range ids {
		if p := Find(name); p != nil {
			ids[i] = p.ID
		}
	}
	return ids
}

// Catalog lists the clients for a spec. detect answers its detected().
func Catalog(detect func() []string) spec.Catalog {
	catalog := spec.Catalog{Aliases: map[string]string{}, Detect: detect}
	for _, p := range All() {
		catalog.IDs = append(catalog.IDs, p.ID)
		for _, alias := range p.Aliases {
			catalog.Aliases[alias] = p.ID
		}
	}
	return catalog
}

// Provider is one client.
type Provider struct {
	ID, Name string
	Aliases  []string
	// Verified says how far these facts were checked, and Version against which release.
	Verified Evidence
	Version  string
	// Desktop is set if the client may be started from a dock or a menu, without the shell's PATH.
	Desktop bool

	Files       Files
	Entry       Shape
	References  References
	Environment Environment
	// Discovers lists the transports on which the client was seen to try the era without a handshake.
	Discovers []spec.Transport

	// Reload tells a user how to make the client notice a change; Approve, what it needs
	// before it starts a project's servers.
	Reload, Approve string
}

// Evidence is where the facts about a client come from.
type Evidence string

// The kinds of evidence, strongest first.
const (
	Connected Evidence = "connected"
	Source    Evidence = "source"
	Docs      Evidence = "docs"
)

// Files says where a client keeps its servers. Each list of paths has the usual one first.
type Files struct {
	Syntax edit.Syntax
	// Key leads from the top of the file to the map of servers.
	Key []string
	// RejectsBOM is set if the client cannot read a file that starts with a byte order mark.
	RejectsBOM bool

	User    func(host.Host) []string
	Project []string // relative to the project, with forward slashes
	System  func(host.Host) []string
	// SystemRules come with the System file.
	SystemRules SystemRules
	// Profiles finds the files that stand in for User's in some of the client's windows.
	Profiles func(host.Host) []Profile
	// MovedBy names the variables that User reads, for the docs.
	MovedBy []string
	// Merged is set if the client joins entries of the same name field by field, across its
	// scopes and across all the listed files. Otherwise the first file that exists is the one.
	Merged bool

	Lock Lock
	// FrozenBy names variables that tell the client's own writers to keep off its config.
	FrozenBy []string

	// Commands and Folders show that the client is installed, as its user file does. Without
	// Folders, that file's folder does.
	Commands []string
	Folders  func(host.Host) []string
}

// Lock is how a client keeps other writers away while it saves its config.
type Lock uint8

// The locks.
const (
	NoLock Lock = iota
	// FolderLock is a folder named like the file plus ".lock".
	FolderLock
	// PIDLock is a file of that name, which holds the writer's process id as JSON.
	PIDLock
	// MarkedFolderLock is a FolderLock that counts only while it has a file in it.
	MarkedFolderLock
	// WriterLock is the system's lock on a file named ".mcp-writer.lock" beside the config.
	WriterLock
)

// Environment says what a server that the client starts inherits from it.
type Environment struct {
	// Only lists all that is inherited. Nil means everything, less what Hidden matches.
	Only   Names
	Hidden Names
	// Withheld matches the variables that it neither passes on nor expands.
	Withheld Names
	// Unknown is set where this was not established, so variables are forwarded to be safe.
	Unknown bool
	// Refused matches the variables that the client drops from an entry's env.
	Refused Names
}

// Inherits reports whether a server is sure to see the client's variable of this name.
func (e Environment) Inherits(name string) bool {
	return !e.Unknown && (e.Only == nil || e.Only.Match(name)) && !e.Hidden.Match(name) && !e.Withheld.Match(name)
}

// Names is a set of variable names, without regard to case. A name may start or end with "*".
type Names []string

// Match reports whether name is in the set.
func (names Names) Match(name string) bool {
	if len(names) == 0 {
		return false
	}
	name = strings.ToUpper(name)
	for _, pattern := range names {
		switch last := len(pattern) - 1; {
		case pattern[0] == '*' && pattern[last] == '*' && strings.Contains(name, pattern[1:last]),
			pattern[0] == '*' && strings.HasSuffix(name, pattern[1:]),
			pattern[last] == '*' && strings.HasPrefix(name, pattern[:last]),
			pattern == name:
			return true
		}
	}
	return false
}
