// Package roles gives one agent run the servers of a role: as a printed config, or for the life
// of a command.
package roles

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpctl/internal/definitions"
	"mcpctl/internal/edit"
	"mcpctl/internal/fault"
	"mcpctl/internal/secrets"
	"mcpctl/internal/value"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

// NotFound is the code of a role that the spec does not have.
const NotFound fault.Code = "role_not_found"

// The formats besides the clients' ids. Both are in Claude Code's dialect.
const (
	MCPConfig = "mcp-config"
	AgentSDK  = "agent-sdk"
)

// Options choose the servers and their form.
type Options struct {
	// Role is empty for all servers.
	Role   string
	Format string
	// Strict fails where a server would be skipped.
	Strict bool
}

// Config is a role's servers as entries. It holds references, and no value of one.
type Config struct {
	Servers  value.Map
	Skipped  []Skipped
	Warnings []plan.Warning

	format   string
	provider *providers.Provider
	environ  []string
}

// Skipped is a server that lacks a token.
type Skipped struct {
	Server string `json:"server"`
	Reason string `json:"reason"`
}

// Export loads a spec and encodes its servers. An entry that needs `mcpctl run` names the spec,
// with the variables that it was loaded with, as a client may not pass the environment on.
func Export(ctx context.Context, loaded workspace.Options, options Options) (*Config, error) {
	assignments, lookup := slices.Clone(loaded.Vars), loaded.Host.LookupEnv
	loaded.Host.LookupEnv = func(name string) (string, bool) {
		text, found := lookup(name)
		if variable, ok := strings.CutPrefix(name, "MCPCTL_VAR_"); ok && found {
			assignments = append(assignments, variable+"="+text)
		}
		return text, found
	}
	w, err := workspace.OpenBound(loaded)
	if err != nil {
		return nil, err
	}
	flags := []string{"--file", w.Spec.Path}
	for _, assignment := range assignments {
		flags = append(flags, "--var="+assignment)
	}
	for _, path := range loaded.VarFiles {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		flags = append(flags, "--var-file", absolute)
	}
	if w.Host.Pinned {
		flags = append(flags, "--home", w.Host.Home)
	}
	return encode(ctx, w, options, func(program string, server *spec.Server, client string) []string {
		argv := append([]string{program, "run", server.Name}, flags...)
		if len(w.Spec.Server(server.Name).Overrides) > 0 {
			argv = append(argv, "--client", client)
		}
		return argv
	})
}

// runArgv returns the `mcpctl run` that starts server for a client.
type runArgv func(program string, server *spec.Server, client string) []string

func encode(ctx context.Context, w *workspace.Workspace, options Options, argv runArgv) (*Config, error) {
	target, err := chooseTarget(w.Spec, options)
	if err != nil {
		return nil, err
	}
	c := &Config{Servers: value.Map{}, Skipped: []Skipped{}, format: options.Format, provider: providers.Find(target.Type), environ: os.Environ()}
	encoder := &plan.Encoder{
		Host: w.Host, Program: sync.OnceValues(definitions.Program), TokenVariables: w.Spec.TokenVariables,
		Argv: func(program string, server *spec.Server) []string { return argv(program, server, target.ID) },
	}
	var exported []*spec.Server
	var errs []error
	for _, declared := range w.Spec.Servers {
		server := w.Spec.ServerFor(declared, target)
		if server == nil {
			if target.Role != "" && w.Spec.Role(target.Role).Has(declared) && declared.Enabled {
				c.warn(declared.Name, "%s is in the role, but the spec keeps it from %s", declared.Name, target.ID)
			}
			continue
		}
		if missing := c.missingToken(ctx, w, server); missing != nil && options.Strict {
			errs = append(errs, fmt.Errorf("server %q: %w", server.Name, missing))
			continue
		} else if missing != nil {
			c.Skipped = append(c.Skipped, Skipped{server.Name, missing.Error()})
			c.warn(server.Name, "%s is skipped: %v", server.Name, missing)
			continue
		}
		for _, name := range c.provider.Spoiled(&server.Definition, w.Host.Getenv) {
			c.warn(server.Name, "%s", c.provider.SpoiledAdvice(name, server.Name))
		}
		// The SDK's types have no WebSocket entry.
		if c.format == AgentSDK && server.Transport == spec.WebSocket && server.Launch == spec.Auto {
			server = new(*server)
			server.Launch = spec.Bridge
		}
		entry, err := encoder.Encode(server, c.provider, spec.User)
		c.Servers, exported, errs = append(c.Servers, value.Field{Key: server.Name, Value: entry.Fields.Value()}), append(exported, server), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return c, w.FetchPluginsOf(ctx, exported)
}

func (c *Config) warn(server, format string, args ...any) {
	c.Warnings = append(c.Warnings, plan.Warning{Server: server, Message: fmt.Sprintf(format, args...)})
}

// chooseTarget returns the client whose dialect, overrides and role apply.
func chooseTarget(s *spec.Spec, options Options) (spec.Target, error) {
	id := providers.Canonical([]string{options.Format})[0]
	target := spec.Target{ID: id, Type: id}
	if id == MCPConfig || id == AgentSDK {
		target = spec.Target{ID: "claude", Type: "claude"}
	} else if i := slices.IndexFunc(s.Targets, func(t spec.Target) bool { return t.ID == id }); i >= 0 {
		target = s.Targets[i]
	} else if providers.Find(id) == nil {
		return target, fault.Usage.Errorf("there is no format %q.%s", id, spec.DidYouMean(id, append(providers.Catalog(nil).IDs, MCPConfig, AgentSDK))).
			WithHint("--format takes %s, %s or an id from `mcpctl clients`", MCPConfig, AgentSDK)
	}
	if options.Role == "" {
		return target, nil
	}
	if target.Role = options.Role; s.Role(target.Role) == nil {
		var known []string
		for _, role := range s.Roles {
			known = append(known, role.Name)
		}
		return target, NotFound.Errorf("there is no role %q.%s", target.Role, spec.DidYouMean(target.Role, known)).
			WithHint(`declare it as role "NAME" { servers = [...] }`)
	}
	return target, nil
}

// missingToken says why one of a server's references would have no value. A client's own format
// is for another time or machine, and is not checked; nor is a secret that a program must be asked for.
func (c *Config) missingToken(ctx context.Context, w *workspace.Workspace, server *spec.Server) error {
	if c.format != MCPConfig && c.format != AgentSDK {
		return nil
	}
	resolver := &secrets.Resolver{Host: w.Host, Dir: server.Dir, EnvFiles: server.EnvFiles, Environ: c.environ}
	for text := range server.Texts() {
		for _, part := range *text {
			if part.Env == "" && (part.Secret == nil || part.Secret.File == "") {
				continue
			}
			if _, err := resolver.Text(ctx, spec.Text{part}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Document returns the whole file in the config's format.
func (c *Config) Document() ([]byte, error) {
	if c.format == AgentSDK {
		return edit.Encode(edit.JSON, c.Servers)
	}
	root := c.Servers
	for _, key := range slices.Backward(c.provider.Files.Key) {
		root = value.Map{{Key: key, Value: root.Value()}}
	}
	return edit.Encode(c.provider.Files.Syntax, root)
}
