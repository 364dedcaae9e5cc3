// Package spec reads mcp.hcl into plain Go values. It is the only user of hcl and cty.
package spec

import (
	"slices"

	"mcpctl/internal/value"
)

// Spec is one mcp.hcl with its mcp.d folder, evaluated.
type Spec struct {
	// Path is absolute, with links unresolved. Dir, its folder, is also the project's top.
	Path, Dir string
	// Name is the name attribute, or empty.
	Name  string
	Scope Scope

	// Detects is set if the spec calls detected().
	Detects    bool
	Targets    []Target
	Servers    []*Server // in the order written
	Plugins    []Plugin
	Roles      []Role
	Codemode   *Codemode
	ClientInfo ClientInfo
	// EnvFiles are as written, like every path that a Definition takes from the spec.
	EnvFiles []string
	// TokenVariables are those that the gateways' tokens refer to.
	TokenVariables []string
	// Conditions are found only if Options ask for them.
	Conditions []Condition
}

// Scope says whose config a target is.
type Scope string

// The scopes.
const (
	User    Scope = "user"
	Project Scope = "project"
	System  Scope = "system"
)

// Driver says who writes a client's file.
type Driver string

// The drivers.
const (
	FileDriver Driver = "file"
	CLIDriver  Driver = "cli"
)

// Target is one client config that gets servers.
type Target struct {
	// ID is a client's id or the free label of a client block; Type is always a client's id.
	ID, Type string
	Scope    Scope
	// Path is absolute, or empty for the client's usual file.
	Path      string
	Role      string
	Exclusive bool
	Driver    Driver
	// Detected is set if only detected() put the target here.
	Detected bool
}

// Launch says whether a client starts a server itself or through `mcpctl run`.
type Launch string

// The ways to launch.
const (
	Auto   Launch = "auto"
	Direct Launch = "direct"
	Bridge Launch = "bridge"
)

// Server is a server block, or the same with one override applied. A gateway's URL and
// bearer are already in its Definition.
type Server struct {
	Name string
	Definition
	// Clients is nil for every target.
	Clients []string
	Enabled bool
	Launch  Launch
	// Extra is merged into the client's entry as it is.
	Extra value.Map
	// Overrides are keyed by a target's ID or Type.
	Overrides map[string]*Server
	// Gateway and Plugin name the block that the server came from, if any.
	Gateway, Plugin string
}

// For returns the server as target gets it, or nil if target does not get it.
func (s *Server) For(target Target) *Server {
	if override := s.Overrides[target.ID]; override != nil {
		s = override
	} else if override := s.Overrides[target.Type]; override != nil {
		s = override
	}
	if !s.Enabled || s.Clients != nil && !slices.Contains(s.Clients, target.ID) && !slices.Contains(s.Clients, target.Type) {
		return nil
	}
	return s
}

// Plugin is a plugin block. It has exactly one of Marketplace, Git and Path, as written.
type Plugin struct {
	Name                   string
	Marketplace, Git, Path string
	Ref, Subdir            string
	Config                 []Pair
	// Clients is nil for every target.
	Clients []string
	Enabled bool
}

// Role is a named choice of servers. A plugin's name stands for all of its servers.
type Role struct {
	Name    string
	Servers []string
}

// Codemode is the codemode block.
type Codemode struct {
	// OutDir is relative to the spec's folder and never leaves it by "..".
	OutDir string
	// Servers is nil for all.
	Servers    []string
	Compaction *Compaction
}

// Compaction says how a large tool result is shortened for a model. Zero means not set.
type Compaction struct {
	Strategy                         string // "truncate", "summarize" or "persist-to-file"
	Tokens, Bytes                    int
	TruncateLength, SummaryMaxLength int
	PersistDir                       string
}

// ClientInfo is how mcpctl introduces itself to a server. Empty fields mean its own.
type ClientInfo struct {
	Name, Version string
}

// Server returns the server with that name, or nil.
func (s *Spec) Server(name string) *Server {
	if i := slices.IndexFunc(s.Servers, func(server *Server) bool { return server.Name == name }); i >= 0 {
		return s.Servers[i]
	}
	return nil
}

// Names lists what --server may name: the servers, and then the plugins.
func (s *Spec) Names() (names []string) {
	for _, server := range s.Servers {
		names = append(names, server.Name)
	}
	for _, plugin := range s.Plugins {
		names = append(names, plugin.Name)
	}
	return names
}

// Role returns the role with that name, or nil.
func (s *Spec) Role(name string) *Role {
	if i := slices.IndexFunc(s.Roles, func(role Role) bool { return role.Name == name }); i >= 0 {
		return &s.Roles[i]
	}
	return nil
}

// Has reports whether the role selects server.
func (r *Role) Has(server *Server) bool {
	return slices.Contains(r.Servers, server.Name) || server.Plugin != "" && slices.Contains(r.Servers, server.Plugin)
}

// InCodemode reports whether the codemode block selects server.
func (s *Spec) InCodemode(server *Server) bool {
	return s.Codemode != nil && (s.Codemode.Servers == nil || (&Role{Servers: s.Codemode.Servers}).Has(server))
}

// ServerFor is Server.For that also obeys the target's role.
func (s *Spec) ServerFor(server *Server, target Target) *Server {
	if target.Role != "" && !s.Role(target.Role).Has(server) {
		return nil
	}
	return server.For(target)
}
