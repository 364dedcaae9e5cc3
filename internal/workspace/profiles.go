package workspace

import (
	"fmt"
	"path/filepath"
	"slices"

	"mcpctl/plan"
	"mcpctl/spec"
)

// profileWarnings names the other user files of the clients that p gives servers to, as the user
// may be looking at one of those.
func (w *Workspace) profileWarnings(p *plan.Plan) []plan.Warning {
	var warnings []plan.Warning
	for _, edit := range p.Edits {
		target, provider := edit.Target, edit.File.Provider
		if target.Scope != spec.User || target.Path != "" || !slices.ContainsFunc(edit.Steps, func(s plan.Step) bool { return s.Action == plan.Add }) {
			continue
		}
		for _, profile := range provider.Profiles(w.Host) {
			if slices.ContainsFunc(w.Spec.Targets, func(t spec.Target) bool { return t.Path == profile.Path }) {
				continue
			}
			message := fmt.Sprintf("%s has another config that gets no servers; to add it, write a client block with type = %q and path = %q",
				provider.Name, provider.ID, filepath.ToSlash(w.Host.Abbreviate(profile.Path)))
			if profile.Name != "" {
				message = fmt.Sprintf("profile %q: %s", profile.Name, message)
			}
			warnings = append(warnings, plan.Warning{Client: target.ID, Message: message})
		}
	}
	return warnings
}
