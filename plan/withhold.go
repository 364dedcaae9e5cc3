package plan

import (
	"path/filepath"
	"slices"

	"mcpctl/spec"
)

// Unavailable is a block that turned out, once the plan was made, to be impossible to apply.
type Unavailable struct {
	// Names has the block's name, and then its servers'.
	Names []string
	Err   error
}

// Withhold turns the work for each block into a failure, so that clients keep what they have of it.
func (p *Plan) Withhold(blocks []Unavailable) {
	if len(blocks) == 0 {
		return
	}
	for _, block := range blocks {
		p.Failures = append(p.Failures, NewFailure("", "", block.Names[0], block.Err))
	}
	withheld := func(name string) bool {
		return slices.ContainsFunc(blocks, func(block Unavailable) bool { return slices.Contains(block.Names, name) })
	}
	p.Edits = slices.DeleteFunc(p.Edits, func(e *Edit) bool {
		e.Steps = slices.DeleteFunc(e.Steps, func(s Step) bool { return withheld(s.Server) })
		if len(e.served) > 0 && !slices.ContainsFunc(e.served, func(name string) bool { return !withheld(name) }) {
			e.spareUnmanaged()
		}
		return len(e.Steps) == 0 && !e.DropBOM
	})
	// The files of code mode are named after servers too, and need nothing of them.
	changing := map[string]bool{} // by each folder with work on links, whether any is left
	p.Artifacts = slices.DeleteFunc(p.Artifacts, func(s ArtifactStep) bool {
		if s.Link == "" && (s.Before == nil || s.Before.Link == "") {
			return false
		}
		changing[filepath.Dir(s.Path)] = changing[filepath.Dir(s.Path)] || !withheld(s.Server)
		return withheld(s.Server)
	})
	p.Artifacts = slices.DeleteFunc(p.Artifacts, func(s ArtifactStep) bool {
		left, had := changing[filepath.Dir(s.Path)]
		return s.IgnoresLinks && had && !left
	})
	p.Definitions = slices.DeleteFunc(p.Definitions, func(d Definition) bool {
		name, _, _ := d.Stored.Decode()
		return withheld(name)
	})
	p.Refetches = slices.DeleteFunc(p.Refetches, func(c Change) bool { return withheld(c.Server) })
	remains := func(server *spec.Server) bool {
		return p.Actual.Filter.hasServer(server.Name) && !withheld(server.Name)
	}
	if p.Idle() && len(p.Refetches) == 0 && !slices.ContainsFunc(p.Actual.Spec.Servers, remains) {
		p.Working = 0
	}
}

// Written returns the text of the entries and links that p writes, by the name of their server or block.
func (p *Plan) Written() map[string]string {
	texts := map[string]string{}
	for _, edit := range p.Edits {
		for _, step := range edit.Steps {
			if step.After != nil {
				texts[step.Server] += string(step.After.AppendJSON(nil))
			}
		}
	}
	for _, step := range p.Artifacts {
		if step.Action != Remove {
			texts[step.Server] += step.Link
		}
	}
	return texts
}
