package author

import (
	"slices"

	"mcpctl/internal/fault"
	"mcpctl/providers"
	"mcpctl/spec"
)

// Receivers lists the targets that get a server or a plugin.
func (e *Editor) Receivers(name string) []string {
	server := e.Spec.Server(name)
	for _, plugin := range e.Spec.Plugins {
		if server == nil && plugin.Name == name {
			server = &spec.Server{Name: name, Clients: plugin.Clients, Enabled: plugin.Enabled}
		}
	}
	var ids []string
	for _, target := range e.Spec.Targets {
		if server != nil && e.Spec.ServerFor(server, target) != nil {
			ids = append(ids, target.ID)
		}
	}
	return ids
}

// Remove takes a server or a plugin out of the spec, and out of the lists that name it.
func (e *Editor) Remove(name string) (*Change, error) {
	kind, old := e.Kind(name), e.Spec.Server(name)
	change := &Change{Changed: kind != "", Servers: e.entryNames(name)}
	if kind == "" {
		return change, nil
	}
	plugins := e.Draft.Labels("plugin")
	isGone := func(item string) bool {
		return item == name || kind == "plugin" && e.Spec.Server(item) == nil && spec.PluginNamedIn(item, plugins) == name
	}
	e.Draft.Remove(spec.Address{kind, name})
	e.Draft.DropItem(spec.Address{"codemode", ""}, "servers", isGone)
	for _, role := range e.Spec.Roles {
		e.Draft.DropItem(spec.Address{"role", role.Name}, "servers", isGone)
	}
	if err := e.Check(); err != nil {
		return nil, fault.From(err).WithHint("the spec still refers to %s there; nothing was changed", name)
	}
	if old == nil {
		return change, nil
	}
	for _, secret := range old.Secrets() {
		if !slices.ContainsFunc(e.Spec.Servers, func(s *spec.Server) bool { return slices.Contains(s.Secrets(), secret) }) {
			change.warn("no other server uses the secret %s; its block and its value are kept", secret)
		}
	}
	return change, nil
}

// entryNames returns name, and for a plugin the names of its servers, which only the lock knows.
func (e *Editor) entryNames(name string) []string {
	names := []string{name}
	if e.Kind(name) != "plugin" {
		return names
	}
	bound := *e.Workspace
	if s, err := e.Evaluate(e.Sources, e.options); err == nil {
		bound.Spec = s
		_ = bound.Bind() // What is not locked has no entries.
		for _, server := range s.Servers {
			if server.Plugin == name {
				names = append(names, server.Name)
			}
		}
	}
	return names
}

// Withhold keeps a server or a plugin from some clients, and leaves it to the others.
func (e *Editor) Withhold(name string, clients []string) (*Change, error) {
	kind, receivers := e.Kind(name), e.Receivers(name)
	change := &Change{Servers: e.entryNames(name)}
	others := slices.DeleteFunc(slices.Clone(receivers), func(id string) bool { return slices.Contains(clients, id) })
	if change.Changed = len(others) < len(receivers); !change.Changed {
		return change, nil
	}
	at := spec.Address{kind, name}
	e.Draft.DropItem(at, "clients", func(item string) bool { return slices.Contains(clients, providers.Canonical([]string{item})[0]) })
	if err := e.Check(); err != nil {
		return nil, err
	}
	if slices.Equal(e.Receivers(name), others) {
		return change, nil
	}
	if err := e.Reset(); err != nil {
		return nil, err
	}
	// An override leaves the server to clients that are added or detected later, as a list would not.
	for _, id := range receivers {
		if kind == "server" && slices.Contains(clients, id) {
			e.Draft.Set(append(at[:2:2], "override", e.overrideLabel(at, id)), "enabled", "false")
		}
	}
	if kind == "plugin" {
		e.Draft.Set(at, "clients", spec.List(others...))
	}
	if err := e.Check(); err != nil {
		return nil, err
	}
	if !slices.Equal(e.Receivers(name), others) {
		return nil, fault.Usage.Errorf("%s would also leave another client of the same type", name).WithHint("nothing was changed; set the block's clients by hand")
	}
	return change, nil
}

// overrideLabel is the client's id, or the alias under which it already has an override.
func (e *Editor) overrideLabel(server spec.Address, id string) string {
	if provider := providers.Find(id); provider != nil {
		for _, alias := range provider.Aliases {
			if e.Draft.Has(append(server[:2:2], "override", alias)) {
				return alias
			}
		}
	}
	return id
}
