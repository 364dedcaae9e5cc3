package plan

import (
	"mcpctl/internal/ledger"
	"mcpctl/internal/value"
)

// BuildAdoption returns the plan that starts to manage entries as they are, and changes only
// the ledgers. entries holds them by file and name; one that has changed since is left out.
func BuildAdoption(actual *Actual, entries map[string]value.Map) *Plan {
	p := &Plan{Actual: actual}
	for _, s := range actual.sites {
		for _, layer := range s.layers {
			if layer.File.Err != nil {
				continue
			}
			edit := &Edit{Layer: layer}
			for _, field := range entries[layer.File.Path] {
				c := layer.current(field.Key)
				if c.entry == nil || !c.entry.Equal(field.Value) {
					continue
				}
				step := c.step(None, Declared)
				step.After, step.Claim = c.entry, &ledger.Entry{Owner: actual.Owner(layer.Ledger), Digest: layer.Digest(*c.entry, nil)}
				edit.Steps = append(edit.Steps, step)
			}
			if len(edit.Steps) > 0 {
				p.Edits, p.Working = append(p.Edits, edit), p.Working+1
			}
		}
	}
	return p
}
