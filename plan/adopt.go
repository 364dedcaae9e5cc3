package plan

import (
	"slices"

	"mcpctl/internal/ledger"
	"mcpctl/internal/parallel"
	"mcpctl/internal/value"
)

// BuildAdoption returns the plan that starts to manage entries as they are, and changes only
// the ledgers. entries holds them by file and name; one that has changed since is left out.
func BuildAdoption(actual *Actual, entries map[string]value.Map) *Plan {
	var edits []*Edit
	for _, s := range actual.sites {
		for _, layer := range s.layers {
			if layer.File.Err == nil {
				edits = append(edits, &Edit{Layer: layer})
			}
		}
	}
	parallel.Compute(len(edits), func(i int) {
		edit := edits[i]
		for _, field := range entries[edit.File.Path] {
			if c := edit.current(field.Key); c.entry != nil && c.entry.Equal(field.Value) {
				step := c.step(None, Declared)
				step.After, step.Claim = c.entry, &ledger.Entry{Owner: actual.OwnerAt(edit.Ledger, edit.Target.Scope), Digest: edit.Digest(*c.entry, nil)}
				edit.Steps = append(edit.Steps, step)
			}
		}
	})
	edits = slices.DeleteFunc(edits, func(e *Edit) bool { return len(e.Steps) == 0 })
	return &Plan{Actual: actual, Edits: edits, Working: len(edits)}
}
