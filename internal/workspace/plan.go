package workspace

import (
	"maps"
	"math"
	"slices"

	"mcpctl/internal/fault"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

// Plan compares the bound spec with the clients' files.
func (w *Workspace) Plan(filter plan.Filter) (*plan.Plan, error) {
	if w.Spec.Detects && len(w.Spec.Targets) == 0 {
		return nil, plan.NoClients.Errorf("detected() found no client").
			WithHint(`name the ones that you want, such as clients = ["claude"]; they need not be installed yet`)
	}
	code, err := w.generate(filter)
	if err != nil {
		return nil, err
	}
	links, refused := w.pluginLinks(filter)
	actual, err := w.observe(append(links, code.artifacts...), filter)
	if err != nil {
		return nil, err
	}
	p := plan.Build(actual)
	p.Failures, p.Refetches = append(p.Failures, refused...), w.missingPlugins(p, links)
	p.Warnings, p.Catalog = slices.Concat(p.Warnings, w.Warnings(), w.profileWarnings(p), code.warnings), code.size
	return p, nil
}

// PlanDestroy plans the removal of all that the spec manages. It needs no lock.
func (w *Workspace) PlanDestroy(filter plan.Filter) (*plan.Plan, error) {
	actual, err := w.observe(nil, filter)
	if err != nil {
		return nil, err
	}
	return plan.BuildDestroy(actual), nil
}

func (w *Workspace) observe(artifacts []plan.Artifact, filter plan.Filter) (*plan.Actual, error) {
	records, err := w.Records()
	if err != nil {
		return nil, err
	}
	if filter, err = w.checkFilter(filter, artifacts, records); err != nil {
		return nil, err
	}
	return plan.Observe(w.Spec, w.Host, records, artifacts, filter), nil
}

// checkFilter refuses a name that neither the spec nor a ledger knows, so that a typing mistake
// does not read as "no changes".
func (w *Workspace) checkFilter(filter plan.Filter, artifacts []plan.Artifact, records *plan.Records) (plan.Filter, error) {
	if len(filter.Clients)+len(filter.Servers) == 0 {
		return filter, nil
	}
	var clients, entries []string
	servers := w.Spec.Names()
	for _, target := range w.Spec.Targets {
		clients = append(clients, target.ID, target.Type)
	}
	for _, artifact := range artifacts {
		clients, servers = append(clients, artifact.Client), append(servers, artifact.Server)
	}
	for _, l := range records.Ledgers.All() {
		for _, file := range l.Files {
			clients, entries = append(clients, file.Client), slices.AppendSeq(entries, maps.Keys(file.Entries))
		}
		for _, artifact := range l.Artifacts {
			clients, servers = append(clients, artifact.Clients()...), append(servers, artifact.Server)
		}
	}
	selected, plugins := w.entriesOfPlugins(filter.Servers, records.Places.User, math.MaxInt).addTo(w.WithPluginServers(filter.Servers), entries)
	filter.Clients, filter.Servers, servers = providers.Canonical(filter.Clients), selected, slices.Concat(servers, entries, plugins)
	for _, name := range filter.Clients {
		if !slices.Contains(clients, name) {
			return filter, fault.Usage.Errorf("the spec has no client %q.%s", name, spec.DidYouMean(name, clients)).WithHint("--client takes one of the spec's targets")
		}
	}
	for _, name := range filter.Servers {
		if !slices.Contains(servers, name) {
			return filter, UnknownServer(name, servers)
		}
	}
	return filter, nil
}

// UnknownServer is the error for a name on the command line that is not among known.
func UnknownServer(name string, known []string) error {
	return spec.ServerNotFound.Errorf("there is no server %q.%s", name, spec.DidYouMean(name, known)).WithHint("`mcpctl list` shows the configured servers")
}

// Warnings points out parts of the spec that have no effect.
func (w *Workspace) Warnings() []plan.Warning {
	s := w.Spec
	if len(s.Targets) == 0 && len(s.Servers) > 0 && len(s.Roles) == 0 && s.Codemode == nil && !s.Detects {
		return []plan.Warning{{Message: `the spec has no clients, so no server is installed anywhere; add clients = ["claude"] or clients = detected()`}}
	}
	var warnings []plan.Warning
	for _, server := range s.Servers {
		for _, name := range server.Clients {
			if !s.Detects && !slices.ContainsFunc(s.Targets, func(t spec.Target) bool { return t.ID == name || t.Type == name }) {
				warnings = append(warnings, plan.Warning{Client: name, Server: server.Name, Message: server.Name + " names " + name + ", which is not among the spec's clients"})
			}
		}
	}
	return warnings
}

// Spoiled warns of the variables whose present values a client would alter. Only an apply asks,
// as a plan reads no secret.
func (w *Workspace) Spoiled(filter plan.Filter) []plan.Warning {
	var warnings []plan.Warning
	for _, target := range w.Spec.Targets {
		provider := providers.Find(target.Type)
		for _, server := range w.Spec.Servers {
			if server = w.Spec.ServerFor(server, target); server == nil || len(filter.Clients) > 0 && !slices.Contains(filter.Clients, target.ID) {
				continue
			}
			for _, name := range provider.Spoiled(&server.Definition, w.Host.Getenv) {
				warnings = append(warnings, plan.Warning{Client: target.ID, Server: server.Name, Message: provider.SpoiledAdvice(name, server.Name)})
			}
		}
	}
	return warnings
}
