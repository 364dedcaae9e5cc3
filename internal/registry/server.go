// Package registry reads the MCP Registry, and turns its entries into server definitions.
package registry

import "slices"

// Server is the part of a server.json document that mcpctl uses.
type Server struct {
	Name        string    `json:"name"`
	Version     string    `json:"version"`
	Description string    `json:"description,omitempty"`
	Packages    []Package `json:"packages,omitempty"`
	Remotes     []Remote  `json:"remotes,omitempty"`
}

// Package is a way to run a server locally.
type Package struct {
	Type       string `json:"registryType"`
	Identifier string `json:"identifier"`
	Version    string `json:"version,omitempty"`
	Transport  struct {
		Type string `json:"type"`
	} `json:"transport"`
	RuntimeArguments []Input `json:"runtimeArguments,omitempty"`
	Arguments        []Input `json:"packageArguments,omitempty"`
	Env              []Input `json:"environmentVariables,omitempty"`
}

// Remote is a hosted copy of a server.
type Remote struct {
	Type      string           `json:"type"`
	URL       string           `json:"url"`
	Headers   []Input          `json:"headers,omitempty"`
	Variables map[string]Input `json:"variables,omitempty"`
}

// Input is an argument, an environment variable, a header, or a variable in one of those.
type Input struct {
	// Type is "named" or "positional" for an argument.
	Type        string `json:"type,omitempty"`
	Name        string `json:"name,omitempty"`
	ValueHint   string `json:"valueHint,omitempty"`
	Description string `json:"description,omitempty"`
	// Value is fixed by the entry, but for each {name} in it that Variables has.
	Value     string           `json:"value,omitempty"`
	Variables map[string]Input `json:"variables,omitempty"`
	Default   string           `json:"default,omitempty"`
	Format    string           `json:"format,omitempty"`
	Required  bool             `json:"isRequired,omitempty"`
	Secret    bool             `json:"isSecret,omitempty"`
}

// Kinds lists how the server is offered: package types, then "remote".
func (s *Server) Kinds() []string {
	kinds := []string{}
	for _, pkg := range s.Packages {
		if !slices.Contains(kinds, pkg.Type) {
			kinds = append(kinds, pkg.Type)
		}
	}
	if len(s.Remotes) > 0 {
		kinds = append(kinds, "remote")
	}
	return kinds
}
