package plugins

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpctl/internal/host"
	"mcpctl/internal/lockfile"
	"mcpctl/spec"
)

// Plugin is a block joined with its pin.
type Plugin struct {
	Block spec.Plugin
	Install

	pin   lockfile.Plugin
	store Store
}

// Bind adds the servers of each pinned plugin to s, before their packages are bound, and returns
// the plugins that are enabled. It binds all that it can, and joins the errors of the rest.
func Bind(s *spec.Spec, h host.Host, pins map[string]lockfile.Plugin) ([]*Plugin, error) {
	if len(s.Plugins) == 0 {
		return nil, nil
	}
	store := StoreIn(h.StateDir())
	var bound []*Plugin
	var unknown []string
	var errs []error
	for _, block := range s.Plugins {
		var err error
		if pin, ok := pins[block.Name]; ok && pin.PluginRequest == Request(block, h, s.Dir) {
			p := &Plugin{Block: block, pin: pin, store: store}
			p.describeInstall()
			if err = p.addServers(s); err == nil && block.Enabled {
				bound = append(bound, p)
			}
		} else {
			unknown = append(unknown, block.Name)
			err = lockfile.Stale.Errorf("its source is not in %s", lockfile.Name).WithHint("run mcpctl lock")
		}
		if err != nil && block.Enabled {
			errs = append(errs, fmt.Errorf("plugin %q: %w", block.Name, err))
		}
	}
	if len(errs) > 0 {
		return bound, errors.Join(errs...)
	}
	return bound, errors.Join(checkSelections(s, unknown), checkItemNames(bound))
}

// Prefixed is the name that a plugin's server, skill, command or agent has in a client.
func Prefixed(plugin, name string) string {
	if name == plugin {
		return name
	}
	return plugin + "-" + name
}

// addServers adds them even where an option is missing, since the lock covers a disabled plugin too.
func (p *Plugin) addServers(s *spec.Spec) error {
	sub := &substituter{Plugin: p}
	for _, name := range slices.Sorted(maps.Keys(p.pin.Servers)) {
		declared := p.pin.Servers[name]
		if problem := problemOf(declared); problem != "" {
			return lockfile.Invalid.Errorf("%s: server %s: %s", lockfile.Name, name, problem).WithHint("run mcpctl lock --upgrade %s", p.Block.Name)
		}
		server := &spec.Server{
			Name: Prefixed(p.Block.Name, name), Definition: sub.definition(declared),
			Clients: p.Block.Clients, Enabled: p.Block.Enabled, Launch: spec.Auto, Plugin: p.Block.Name,
		}
		sub.checkFilled(name, declared)
		if server.Dir = s.Dir; len(s.EnvFiles) > 0 && len(server.Variables()) > 0 {
			server.EnvFiles = s.EnvFiles
		}
		switch other := s.Server(server.Name); {
		case other == nil:
			s.Servers = append(s.Servers, server)
		case !server.Enabled:
		case other.Plugin == "":
			return NameClash.Errorf("its server %s has the name of a server block", server.Name).WithHint("rename that block")
		case other.Enabled:
			return NameClash.Errorf("its server %s has the name of one from the plugin %q", server.Name, other.Plugin).WithHint("remove one of the plugins, or disable it")
		default:
			*other = *server
		}
	}
	known := slices.AppendSeq(sub.asked, maps.Keys(p.pin.Options))
	for _, pair := range p.Block.Config {
		if !slices.Contains(known, pair.Name) {
			return BadConfig.Errorf("it has no option %q.%s", pair.Name, spec.DidYouMean(pair.Name, known)).WithHint("%s lists its options", lockfile.Name)
		}
	}
	return sub.err
}

// checkFilled checks a server's command or url again, with the options' values in it.
func (s *substituter) checkFilled(name string, declared lockfile.PluginServer) {
	probe := &substituter{Plugin: s.Plugin}
	problem := problemOf(lockfile.PluginServer{Transport: declared.Transport, Command: probe.text(declared.Command).String(), URL: probe.text(declared.URL).String()})
	switch {
	case problem == "" || s.err != nil:
	case len(probe.asked) == 0:
		s.err = Invalid.Errorf("server %s: %s", name, problem).WithHint(tellAuthor)
	default:
		s.err = BadConfig.Errorf("server %s needs a valid value for \"%s\": %s", name, strings.Join(probe.asked, `" and "`), problem).
			WithHint(`set config = { %s = "…" } in its block`, probe.asked[0])
	}
}

func (s *substituter) definition(server lockfile.PluginServer) spec.Definition {
	s.usesFiles = false
	d := spec.Definition{
		Transport: server.Transport, Cwd: s.text(server.Cwd), Env: s.pairs(server.Env),
		URL: s.text(server.URL), Headers: s.pairs(server.Headers), Timeout: time.Duration(server.TimeoutMS) * time.Millisecond,
	}
	var args []string
	if d.Package, args = packageOf(server); d.Package == nil {
		d.Command, args = s.text(server.Command), server.Args
	}
	for _, arg := range args {
		d.Args = append(d.Args, s.text(arg))
	}
	if server.ClientID != "" || server.CallbackPort != 0 || len(server.Scopes) > 0 {
		d.OAuth = &spec.OAuth{ClientID: s.text(server.ClientID), CallbackPort: int(server.CallbackPort), Scopes: server.Scopes}
	}
	if !s.usesFiles {
		return d
	}
	d.PluginFiles = &s.Files
	// A plugin's own code expects these, as Claude Code sets them.
	for _, name := range []string{dataName, rootName} {
		if _, set := server.Env[name]; !set && d.Transport == spec.Stdio {
			d.Env = append(d.Env, spec.Pair{Name: name, Value: s.variable(name)})
		}
	}
	slices.SortFunc(d.Env, func(a, b spec.Pair) int { return strings.Compare(a.Name, b.Name) })
	return d
}

// checkSelections finishes the check of server names that the spec could tell only by their
// prefix. unknown has the disabled plugins that are not pinned.
func checkSelections(s *spec.Spec, unknown []string) error {
	var errs []error
	check := func(where string, names []string) {
		for _, name := range names {
			if s.Server(name) != nil || slices.ContainsFunc(s.Plugins, func(p spec.Plugin) bool { return p.Name == name }) ||
				slices.ContainsFunc(unknown, func(plugin string) bool { return strings.HasPrefix(name, plugin+"-") }) {
				continue
			}
			var known []string
			for _, server := range s.Servers {
				known = append(known, server.Name)
			}
			errs = append(errs, spec.Invalid.Errorf("%s: there is no server %q.%s", where, name, spec.DidYouMean(name, known)).
				WithHint("%s lists each plugin's servers", lockfile.Name))
		}
	}
	for _, role := range s.Roles {
		check(fmt.Sprintf("role %q", role.Name), role.Servers)
	}
	if s.Codemode != nil {
		check("codemode", s.Codemode.Servers)
	}
	return errors.Join(errs...)
}

func checkItemNames(bound []*Plugin) error {
	owners := map[string]string{}
	for _, p := range bound {
		for _, item := range p.Items {
			// Some disks ignore case.
			name := strings.ToLower(item.fileName())
			if other, taken := owners[name]; taken {
				return NameClash.Errorf("the plugins %q and %q both have %s", other, p.Block.Name, item.fileName()).WithHint("remove one of them, or disable it")
			}
			owners[name] = p.Block.Name
		}
	}
	return nil
}
