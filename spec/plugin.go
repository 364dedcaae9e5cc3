package spec

import (
	"slices"
	"strings"
)

// PluginFiles names one exact copy of a plugin's files, and says where to get it.
type PluginFiles struct {
	Name string `json:"name"`
	// Source is a git repository if there is a Commit, and otherwise a folder. A relative path
	// starts at the spec.
	Source string `json:"source"`
	Commit string `json:"commit,omitempty"`
	Folder string `json:"folder,omitempty"`
	Tree   string `json:"tree"`
	// Store is the text that stands for the folder of all plugins in the server's strings.
	Store string `json:"store"`
}

// AnyPluginStore is the Store of a definition that is shared between users or machines.
const AnyPluginStore = "${mcpctl.plugins}"

// InPluginStore returns d with its paths to a plugin's files and data starting at store.
func (d Definition) InPluginStore(store string) Definition {
	if d.PluginFiles == nil || d.PluginFiles.Store == store {
		return d
	}
	files := *d.PluginFiles
	d.Args, d.Env, d.Headers = slices.Clone(d.Args), slices.Clone(d.Env), slices.Clone(d.Headers)
	if d.OAuth != nil {
		d.OAuth = new(*d.OAuth)
	}
	for text := range d.Texts() {
		*text = slices.Clone(*text)
		for i := range *text {
			part := &(*text)[i]
			if part.Literal = strings.ReplaceAll(part.Literal, files.Store, store); part.Default != nil {
				part.Default = new(strings.ReplaceAll(*part.Default, files.Store, store))
			}
		}
	}
	files.Store, d.PluginFiles = store, &files
	return d
}

// Gets reports whether target gets the plugin's skills, commands and agents.
func (s *Spec) Gets(target Target, plugin Plugin) bool {
	return plugin.Enabled && (target.Role == "" || slices.Contains(s.Role(target.Role).Servers, plugin.Name)) &&
		(plugin.Clients == nil || slices.Contains(plugin.Clients, target.ID) || slices.Contains(plugin.Clients, target.Type))
}

// PluginNamedIn returns the one of plugins that would call a server so, or "". The longest name wins.
func PluginNamedIn(server string, plugins []string) (found string) {
	for _, plugin := range plugins {
		if len(plugin) > len(found) && strings.HasPrefix(server+"-", plugin+"-") {
			found = plugin
		}
	}
	return found
}
