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

// entriesOfPlugins maps the entries of the plugins among names to those plugins. It also knows a
// plugin that is not bound, or has left the spec; but it never goes by a name's prefix, which
// another server may share. History counts up to the run with the id last.
func (w *Workspace) entriesOfPlugins(names []string, user state.Place, last int) map[string]string {
	isBlock := func(name string) bool {
		return slices.ContainsFunc(w.Spec.Servers, func(s *spec.Server) bool { return s.Name == name && s.Plugin == "" })
	}
	if names = slices.DeleteFunc(slices.Clone(names), isBlock); len(names) == 0 {
		return nil
	}
	origins := map[string]string{}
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
