package apply

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"mcpctl/internal/history"
	"mcpctl/internal/ledger"
	"mcpctl/plan"
	"mcpctl/spec"
)

// history describes the run, or is nil if it only tidies a ledger.
func (r *run) history() *history.Record {
	actual := r.plan.Actual
	record := &history.Record{
		Time: time.Now().UTC().Truncate(time.Second), Command: r.Command, Spec: actual.Spec.Path, Name: actual.Spec.Name,
		Undoes: r.Undoes, Partial: r.undoesPart(r.plan),
	}
	pluginOf := map[string]string{}
	for _, server := range actual.Spec.Servers {
		if server.Plugin != "" {
			pluginOf[server.Name] = server.Plugin
		}
	}
	for _, job := range r.files {
		file := history.File{Client: job.Target.ID, Type: job.Target.Type, Scope: job.Target.Scope, Path: job.File.Path}
		file.Steps = make([]history.Step, 0, len(job.Steps))
		for _, step := range job.Steps {
			if job.err != nil || step.Action == plan.None && !step.Adopts() && step.Reason != plan.RolledBack {
				continue
			}
			file.Steps = append(file.Steps, historyStep(job.Edit, step, pluginOf[step.Server]))
			if step.Was != nil && file.Scope == spec.Project {
				if stored := actual.Stores[spec.Project].Get(step.Was.Definition); stored != "" && !slices.Contains(record.Definitions, stored) {
					record.Definitions = append(record.Definitions, stored)
				}
			}
		}
		if len(file.Steps) > 0 {
			record.Files = append(record.Files, file)
		}
	}
	for _, job := range r.artifacts {
		if job.Action != plan.None {
			record.Artifacts = append(record.Artifacts, job.history())
		}
	}
	if len(record.Files)+len(record.Artifacts) == 0 && r.Undoes == 0 {
		return nil
	}
	return record
}

func historyStep(edit *plan.Edit, step plan.Step, plugin string) history.Step {
	kept := history.Step{Server: step.Server, Plugin: plugin, Action: string(step.Action), Reason: string(step.Reason), Was: step.Was}
	if step.Before != nil {
		kept.Before, kept.Source = string(step.Before.AppendJSON(nil)), history.Verbatim(edit.File.Document.Source(step.Server))
	}
	if step.Claim != nil {
		kept.Digest, kept.Claims = step.Claim.Digest, step.Claim.Claims
	}
	if step.After != nil && step.Reason == plan.RolledBack { // What comes back may have drifted, or be unmanaged.
		kept.Digest = edit.Digest(*step.After, kept.Claims)
	}
	return kept
}

func (r *run) saveHistory() error {
	if r.record == nil {
		return nil
	}
	if err := r.reach(recordHistory, ""); err != nil {
		return err
	}
	return history.Append(r.plan.Actual.Places.User, r.record)
}

func (r *run) withdrawHistory() {
	if r.record != nil && r.record.ID != 0 {
		_ = history.Withdraw(r.plan.Actual.Places.User, r.record.ID) // A record of nothing does no harm.
	}
}

// noteIntent marks, in memory, what is about to change in each ledger.
func (r *run) noteIntent() {
	actual := r.plan.Actual
	for _, l := range actual.Ledgers.All() {
		if actual.MovedIn(l) {
			l.Specs[actual.Owner(l)] = actual.Spec.Path
		}
	}
	for _, job := range r.files {
		job.noteIntent()
		job.Ledger.Specs[actual.OwnerAt(job.Ledger, job.Target.Scope)] = actual.Spec.Path
	}
	for _, job := range r.artifacts {
		job.noteIntent()
		owner := actual.OwnerAt(job.Ledger, job.Scope)
		// A project's link that is no longer declared has only its owner to tell it from the user's.
		if record := cmp.Or(job.Claim, job.Was); record != nil && record.Owner == actual.Spec.Path {
			owner = record.Owner
		}
		job.Ledger.Specs[owner] = actual.Spec.Path
	}
}

func (job *fileJob) noteIntent() {
	record := job.Record
	job.previous = *record
	if job.err != nil {
		return
	}
	if !slices.Contains(job.Ledger.Files, record) {
		job.Ledger.Files = append(job.Ledger.Files, record)
	}
	record.Entries = make(map[string]ledger.Entry, len(record.Entries)+len(job.Steps))
	maps.Copy(record.Entries, job.previous.Entries)
	record.Created = max(job.created, job.missing)
	if job.result.Scaffold != "" {
		record.Scaffold = job.result.Scaffold
	}
	for _, step := range job.Steps {
		switch managed := step.Was != nil && !step.Was.Pending && (step.Claim == nil || step.Was.Owner == step.Claim.Owner); {
		case step.Action == plan.None:
		case step.Claim == nil && managed && step.Before != nil:
			// Once it is gone, an entry of that name is somebody else's.
			leaving := *step.Was
			leaving.Pending, leaving.Digest = true, job.Digest(*step.Before, leaving.Claims)
			record.Entries[step.Server] = leaving
		case step.Claim != nil && managed:
			either := *step.Was
			either.Claims = slices.Compact(slices.Sorted(slices.Values(slices.Concat(either.Claims, step.Claim.Claims))))
			record.Entries[step.Server] = either
		case step.Claim != nil && (step.Was == nil || step.Reason != plan.Changed):
			arriving := *step.Claim
			arriving.Pending = true
			record.Entries[step.Server] = arriving
		}
	}
}

// settle replaces the intent with what happened.
func (job *fileJob) settle() {
	record := job.Record
	switch {
	case job.err != nil && job.written: // Nobody knows; the intent is right either way.
		return
	case job.err != nil:
		*record = job.previous
		return
	case job.Writes():
		record.Scaffold = job.result.Scaffold
	}
	record.Client, record.Type = job.Target.ID, job.Target.Type
	for _, step := range job.Steps {
		if delete(record.Entries, step.Server); step.Claim != nil {
			record.Entries[step.Server] = *step.Claim
		}
	}
}

func (r *run) saveLedgers(s step) error {
	actual := r.plan.Actual
	for _, l := range actual.Ledgers.All() {
		// Another ledger may not be this user's to write, even to tidy it.
		if l.Specs[actual.Owner(l)] != actual.Spec.Path && l.Specs[actual.OwnerAt(l, spec.Project)] != actual.Spec.Path {
			continue
		}
		if err := r.reach(s, l.Place.Dir); err != nil {
			return err
		}
		if err := l.Save(); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) saveDefinitions() error {
	stores, changed := r.plan.Actual.Stores, map[spec.Scope]bool{}
	for _, definition := range r.plan.Definitions {
		stores[definition.Scope].Put(definition.Stored)
		changed[definition.Scope] = true
	}
	var failures []error
	for scope := range changed {
		if err := r.reach(storeDefs, string(scope)); err != nil {
			return err
		}
		failures = append(failures, stores[scope].Save())
	}
	return errors.Join(failures...)
}

// retireDefinitions keeps a project's committed store down to what its entries name. History
// has a copy of each one that goes.
func (r *run) retireDefinitions() error {
	if r.record == nil || len(r.record.Definitions) == 0 {
		return nil
	}
	store, named := r.plan.Actual.Stores[spec.Project], r.plan.Actual.Ledgers.Definitions()
	for _, stored := range r.record.Definitions {
		if digest := stored.Digest(); !named[digest] {
			store.Delete(digest)
		}
	}
	return store.Save()
}
