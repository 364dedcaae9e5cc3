package workspace

import (
	"path/filepath"
	"slices"

	"mcpctl/internal/host"
	"mcpctl/plan"
	"mcpctl/spec"
)

// Unwritten returns the workspace of a spec that is about to be made at path.
func Unwritten(h host.Host, path string) *Workspace {
	w := at(h, filepath.Dir(path))
	w.Spec = &spec.Spec{Path: path, Dir: filepath.Dir(path), Scope: spec.User}
	return w
}

// Known returns those of names that a filter can hold: the spec's servers and the ledgers'.
// A plugin's name stands for its servers too.
func (w *Workspace) Known(names []string) ([]string, error) {
	records, err := w.Records()
	if err != nil {
		return nil, err
	}
	var known []string
	for _, server := range w.Spec.Servers {
		if (&spec.Role{Servers: names}).Has(server) {
			known = append(known, server.Name)
		}
	}
	var present []string
	links, _ := w.pluginLinks(plan.Filter{})
	for _, artifact := range links {
		present = append(present, artifact.Server)
	}
	for _, l := range records.Ledgers.All() {
		for _, file := range l.Files {
			for name := range file.Entries {
				present = append(present, name)
			}
		}
		for _, artifact := range l.Artifacts {
			present = append(present, artifact.Server)
		}
	}
	return append(known, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(present, name) })...), nil
}
