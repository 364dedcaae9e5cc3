package plan

import (
	"slices"

	"mcpctl/internal/clientfile"
	"mcpctl/internal/edit"
	"mcpctl/internal/fault"
	"mcpctl/internal/history"
	"mcpctl/internal/host"
	"mcpctl/internal/ledger"
	"mcpctl/internal/value"
	"mcpctl/providers"
	"mcpctl/spec"
)

// ChangedSince is the code of an entry or a file that a rollback leaves alone.
const ChangedSince fault.Code = "changed_since"

// Undo says what a rollback is to do.
type Undo struct {
	Record *history.Record
	Filter Filter
	// Force also puts back what somebody else has changed since.
	Force bool
}

type rollback struct {
	Undo
	*Plan
}

// Rollback reads the files that a past run changed, and plans to put back what it displaced.
// Of s it needs only the path and the name, as the spec may be broken or gone.
func Rollback(s *spec.Spec, h host.Host, records *Records, undo Undo) *Plan {
	r := rollback{undo, &Plan{Actual: newActual(s, h, records)}}
	r.Actual.Filter = undo.Filter
	for _, file := range undo.Record.Files {
		if r.Filter.hasClient(file.Client, file.Type) {
			r.undoFile(file)
		}
	}
	folders := folderChoices{}
	for _, kept := range undo.Record.Artifacts {
		folders.count(r.Filter, kept.Server, kept.Path)
	}
	for _, kept := range undo.Record.Artifacts {
		// A shared file comes back with the first of the servers' files beside it, and goes with the last.
		choice := folders.beside(kept.Path)
		follows := kept.Server == "" && (choice.all() || choice.taken > 0 && Action(kept.Action) == Remove)
		clients := append(records.Ledgers.Of(kept.Ledger).Artifacts[kept.Path].Clients(), kept.Client)
		if kept.Was != nil {
			clients = append(clients, kept.Was.Clients()...)
		}
		if !r.Filter.hasClient(clients...) || !r.Filter.hasServer(kept.Server) && !follows {
			continue
		}
		if err := r.undoArtifact(kept); err != nil {
			r.Failures = append(r.Failures, NewFailure(kept.Client, kept.Path, kept.Server, err))
		}
	}
	r.Working = len(r.Edits) + len(r.Artifacts)
	return r.Plan
}

func (r rollback) undoFile(past history.File) {
	fail := func(server string, err error) {
		r.Failures = append(r.Failures, NewFailure(past.Client, past.Path, server, err))
	}
	provider := providers.Find(past.Type)
	if provider == nil {
		fail("", history.Invalid.Errorf("this mcpctl does not know the client %s", past.Type).WithHint("upgrade mcpctl"))
		return
	}
	if dir := r.Actual.Spec.Dir; past.Scope == spec.Project && !r.Force && !providers.Exists(dir) {
		fail("", ChangedSince.Errorf("the project %s has been moved or deleted since %s %d", dir, r.Record.Command, r.Record.ID).
			WithHint("move it back, or name another run from `mcpctl history`"))
		return
	}
	target := spec.Target{ID: past.Client, Type: past.Type, Scope: past.Scope, Driver: spec.FileDriver}
	e := &Edit{Layer: r.Actual.newLayer(target, clientfile.At(provider, past.Path))}
	if e.File.Read().Err != nil {
		fail("", e.File.Err)
		return
	}
	for _, record := range e.Ledger.Files {
		if record.Path == past.Path || clientfile.At(provider, record.Path).Resolved == e.File.Resolved {
			e.join(e.Ledger, record)
		}
	}
	for _, kept := range past.Steps {
		if !r.Filter.hasServer(kept.Server) {
			continue
		}
		if err := r.undoStep(e, kept); err != nil {
			fail(kept.Server, err)
		}
	}
	if err := r.Actual.checkWritable(e.Layer); err != nil && e.Writes() {
		fail("", err)
	} else if len(e.Steps) > 0 {
		r.Edits = append(r.Edits, e)
	}
}

func (r rollback) undoStep(e *Edit, kept history.Step) error {
	c := e.current(kept.Server)
	step := c.step(None, RolledBack)
	// What was another spec's comes back unmanaged: that spec was gone even then.
	if was := kept.Was; was != nil && !was.Pending && r.Actual.owns(e.Ledger, was.Owner) {
		step.Claim = new(*was)
		step.Claim.Owner = r.Actual.OwnerAt(e.Ledger, e.Target.Scope)
	}
	if kept.Before != "" {
		before, err := edit.Decode(edit.JSON5, []byte(kept.Before))
		if err != nil {
			return history.Invalid.Errorf("record %d cannot be read: %w", r.Record.ID, err)
		}
		if exact, found := entryIn(string(kept.Source), &e.File.Provider.Files); found {
			before = exact
		}
		step.After, step.Source = new(r.restored(e.Layer, c, before, kept)), string(kept.Source)
	}
	switch {
	case c.entry == nil && step.After != nil:
		step.Action = Add
	case c.entry != nil && step.After == nil:
		step.Action, step.Claim = Remove, nil
	case c.entry != nil && !c.entry.Equal(*step.After):
		step.Action = Replace
	}

	foreign := c.owner != "" && !r.Actual.owns(e.Ledger, c.owner)
	switch {
	case step.Action == None && (foreign || sameRecord(c.record, step.Claim)):
		return nil
	case step.Action == None, c.entry == nil, r.Force:
	case foreign, !c.intact && e.Digest(*c.entry, kept.Claims) != kept.Digest:
		return changedSince(kept.Server, r.Record)
	}
	e.Steps = append(e.Steps, step)
	if step.Claim != nil && step.Claim.Definition != "" {
		r.restoreDefinition(e.Target.Scope, step.Claim.Definition)
	}
	return nil
}

func sameRecord(a, b *ledger.Entry) bool {
	return a == b || a != nil && b != nil && a.Equal(*b)
}

func changedSince(what string, record *history.Record) error {
	return ChangedSince.Errorf("%s has been changed by something else since %s %d, and is left as it is", what, record.Command, record.ID).
		WithHint("`mcpctl rollback %d --force` puts it back all the same, and keeps the present one in history", record.ID)
}

// restored is the old entry, with what the client has since put among its own keys.
func (r rollback) restored(layer *Layer, c current, before value.Value, kept history.Step) value.Value {
	if c.entry == nil || before.Kind != value.KindMap {
		return before
	}
	provider := layer.File.Provider
	claims := slices.Concat(c.claims(), kept.Claims)
	if kept.Was != nil {
		claims = append(claims, kept.Was.Claims...)
	}
	same := sameServer(r.Actual.definitionOf(provider, c.entry.Fields), r.Actual.definitionOf(provider, before.Fields))
	owned := provider.Entry.Owned(before.Fields, claims)
	for _, field := range provider.Entry.Merge(c.entry.Fields, owned, claims, same)[len(owned):] {
		before.Fields.Set(field.Key, field.Value)
	}
	return before
}

// restoreDefinition brings back one that a project has retired.
func (r rollback) restoreDefinition(scope spec.Scope, digest string) {
	for _, stored := range r.Record.Definitions {
		definition := Definition{scope, stored}
		if stored.Digest() == digest && r.Actual.Stores[scope].Get(digest) == "" && !slices.Contains(r.Definitions, definition) {
			r.Definitions = append(r.Definitions, definition)
		}
	}
}

func (r rollback) undoArtifact(kept history.Artifact) error {
	found, err := ReadBody(kept.Path)
	if err != nil {
		return err
	}
	step := ArtifactStep{
		Client: kept.Client, Server: kept.Server, Scope: kept.Scope, Path: kept.Path, Body: Body{kept.Link, kept.Content},
		Reason: RolledBack, Ledger: r.Actual.Ledgers.Of(kept.Ledger), Before: found,
	}
	record, recorded := step.Ledger.Artifacts[kept.Path]
	if recorded {
		step.Was = &record
	}
	switch added := Action(kept.Action) == Add; {
	case added && found == nil, !added && found != nil && found.Digest() == step.Digest():
		return nil
	case found != nil && !r.Force && found.Digest() != kept.Digest && found.Digest() != record.Digest:
		return changedSince(kept.Path, r.Record)
	case added && len(r.Actual.sharers(record)) > 0:
		step.Claim = new(record.For(r.Actual.sharers(record)))
	case added:
		step.Action = Remove
	case found == nil:
		step.Action, step.Claim = Add, kept.Was
	default:
		step.Action, step.Claim = Replace, kept.Was
	}
	r.Artifacts = append(r.Artifacts, step)
	return nil
}

// entryIn reads an entry's own text, which has what JSON cannot keep: TOML's dates, and bytes that are not UTF-8.
func entryIn(source string, files *providers.Files) (value.Value, bool) {
	text, key := "{"+source+"\n}", []string(nil)
	switch files.Syntax {
	case edit.YAML:
		return value.Value{}, false
	case edit.TOML:
		text, key = source, files.Key
	}
	document, err := edit.Open(files.Syntax, []byte(text), key)
	if err != nil || len(document.Entries()) != 1 {
		return value.Value{}, false
	}
	return document.Entries()[0].Value, true
}
