package workspace

import (
	"maps"
	"slices"

	"mcpctl/internal/history"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/plugins"
	"mcpctl/internal/state"
	"mcpctl/spec"
)

// pluginEntries maps entries to the plugins that they came from.
type pluginEntries map[string]string

// addTo adds those that are present to a filter's names, and also returns their plugins.
func (p pluginEntries) addTo(names, present []string) (selected, plugins []string) {
	selected = slices.Clip(names)
	for _, entry := range slices.Sorted(maps.Keys(p)) {
		if slices.Contains(present, entry) {
			if plugins = append(plugins, p[entry]); !slices.Contains(selected, entry) {
				selected = append(selected, entry)
			}
		}
	}
	return selected, plugins
}

// entriesOfPlugins finds the entries of the plugins among names. It also knows a
// plugin that is not bound, or has left the spec; but it never goes by a name's prefix, which
// another server may share. History counts up to the run with the id last.
func (w *Workspace) entriesOfPlugins(names []string, user state.Place, last int) pluginEntries {
	isBlock := func(name string) bool {
		return slices.ContainsFunc(w.Spec.Servers, func(s *spec.Server) bool { return s.Name == name && s.Plugin == "" })
	}
	if names = slices.DeleteFunc(slices.Clone(names), isBlock); len(names) == 0 {
		return nil
	}
	origins := pluginEntries{}
	// What cannot be read selects nothing, and is reported by the commands that need it.
	_ = history.Walk(user, func(r *history.Record, _ int) bool {
		if r.ID > last || r.Undoes != 0 || !r.IsOf(w.Spec.Path) {
			return true
		}
		for _, file := range r.Files {
			for _, step := range file.Steps {
				if _, newer := origins[step.Server]; !newer && step.Digest != "" {
					origins[step.Server] = step.Plugin
				}
			}
		}
		return true
	})
	if lock, err := lockfile.Load(lockfile.InDir(w.Spec.Dir)); err == nil {
		for _, name := range names {
			for server := range lock.Plugins[name].Servers {
				origins[plugins.Prefixed(name, server)] = name
			}
		}
	}
	for _, server := range w.Spec.Servers {
		origins[server.Name] = server.Plugin
	}
	maps.DeleteFunc(origins, func(_, plugin string) bool { return !slices.Contains(names, plugin) })
	return origins
}
