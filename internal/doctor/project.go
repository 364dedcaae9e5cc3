package doctor

import (
	"reflect"
	"slices"

	"mcpctl/internal/definitions"
	"mcpctl/internal/inventory"
	"mcpctl/internal/safefile"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

// isProjects reports whether an entry may have come with a repository. Its scope alone does
// not tell, as that can come from the repository too.
func (e *examination) isProjects(entry *inventory.Entry) bool {
	if entry.Scope == spec.Project {
		return true
	}
	usual := entry.Provider.Candidates(entry.Scope, e.Host, e.Spec.Dir)
	return !slices.Contains(usual, entry.File) && safefile.Inside(e.Spec.Dir, entry.File) && !safefile.Inside(e.Spec.Dir, e.Host.Home)
}

// declares reports whether an entry starts just what the spec says for its name. The name is
// not enough, and neither is the project's ledger: anybody could have written those.
func (e *examination) declares(entry *inventory.Entry) bool {
	block := e.Spec.Server(entry.Server)
	if block == nil || entry.Decoded == nil {
		return false
	}
	encoder := plan.Encoder{Host: e.Host, Program: definitions.Program, TokenVariables: e.Spec.TokenVariables}
	for _, target := range e.Spec.Targets {
		server := e.Spec.ServerFor(block, target)
		if server == nil || !slices.Contains(plan.Paths(target, e.Host, e.Spec.Dir), entry.File) {
			continue
		}
		// A file that several clients share may get the bridged form of a direct entry.
		bridged := *server
		bridged.Launch = spec.Bridge
		for _, form := range []*spec.Server{server, &bridged} {
			if wanted, err := encoder.Encode(form, providers.Find(target.Type), target.Scope); err == nil {
				if decoded, ok := entry.Provider.Decode(wanted.Fields); ok && reflect.DeepEqual(&decoded, entry.Decoded) {
					return true
				}
			}
		}
	}
	return false
}

// projectHere returns what the working folder's project files hold, where the spec is elsewhere.
func (e *examination) projectHere(found *inventory.Inventory) (*inventory.Inventory, error) {
	if e.cwd == e.Spec.Dir || !slices.ContainsFunc(providers.All(), func(p *providers.Provider) bool {
		return slices.ContainsFunc(p.Candidates(spec.Project, e.Host, e.cwd), providers.Exists)
	}) {
		return &inventory.Inventory{}, nil
	}
	w, err := workspace.Empty(e.Host)
	if err != nil {
		return nil, err
	}
	records, err := w.Records()
	if err != nil {
		return nil, err
	}
	here, seen := inventory.Take(w.Spec, e.Host, records, e.Filter.Clients), map[string]bool{}
	for _, entry := range found.Entries {
		seen[entry.File] = true
	}
	for _, failure := range found.Failures {
		seen[failure.File] = true
	}
	here.Entries = slices.DeleteFunc(here.Entries, func(entry inventory.Entry) bool { return seen[entry.File] || entry.Scope != spec.Project })
	here.Failures = slices.DeleteFunc(here.Failures, func(failure plan.Failure) bool { return seen[failure.File] })
	return here, nil
}
