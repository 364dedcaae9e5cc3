package plan

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"mcpctl/internal/ledger"
	"mcpctl/spec"
)

// Origins returns a function that names the plugin that an entry came from, or gives "". It also
// knows a plugin that is not bound, and one that has left the spec and still has links.
func Origins(s *spec.Spec, ledgers ledger.Set) func(entry string) string {
	plugins := map[string]bool{}
	for _, plugin := range s.Plugins {
		plugins[plugin.Name] = true
	}
	for _, l := range ledgers.All() {
		for _, record := range l.Artifacts {
			if strings.HasPrefix(record.Digest, linkMark) {
				plugins[record.Server] = true
			}
		}
	}
	names := slices.Collect(maps.Keys(plugins))
	declared := sync.OnceValue(func() map[string]string {
		all := make(map[string]string, len(s.Servers))
		for _, server := range s.Servers {
			all[server.Name] = server.Plugin
		}
		return all
	})
	return func(entry string) string {
		if len(names) == 0 {
			return ""
		}
		if plugin, found := declared()[entry]; found {
			return plugin
		}
		return spec.PluginNamedIn(entry, names)
	}
}
