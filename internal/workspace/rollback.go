package workspace

import (
	"path/filepath"
	"slices"

	"mcpctl/internal/fault"
	"mcpctl/internal/history"
	"mcpctl/internal/host"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

// OfRecord returns the workspace in which a past run took place, without reading its spec.
func OfRecord(h host.Host, record *history.Record) *Workspace {
	dir := filepath.Dir(record.Spec)
	w := at(h, dir)
	w.Spec = &spec.Spec{Path: record.Spec, Dir: dir, Name: record.Name}
	return w
}

// PlanRollback plans to undo a past run.
func (w *Workspace) PlanRollback(undo plan.Undo) (*plan.Plan, error) {
	records, err := w.Records()
	if err != nil {
		return nil, err
	}
	var clients, servers []string
	for _, file := range undo.Record.Files {
		clients = append(clients, file.Client, file.Type)
		for _, step := range file.Steps {
			servers = append(servers, step.Server)
		}
	}
	selected, plugins := w.entriesOfPlugins(undo.Filter.Servers, records.Places.User, undo.Record.ID).addTo(undo.Filter.Servers, servers)
	undo.Filter.Servers, servers = selected, append(servers, plugins...)
	for _, artifact := range undo.Record.Artifacts {
		clients, servers = append(clients, artifact.Client), append(servers, artifact.Server)
	}
	undo.Filter.Clients = providers.Canonical(undo.Filter.Clients)
	for _, names := range []struct{ wanted, known []string }{{undo.Filter.Clients, clients}, {undo.Filter.Servers, servers}} {
		for _, name := range names.wanted {
			if !slices.Contains(names.known, name) {
				return nil, fault.Usage.Errorf("%s %d did not change %s.%s", undo.Record.Command, undo.Record.ID, name, spec.DidYouMean(name, names.known)).
					WithHint("`mcpctl history %d` shows what it changed", undo.Record.ID)
			}
		}
	}
	return plan.Rollback(w.Spec, w.Host, records, undo), nil
}
