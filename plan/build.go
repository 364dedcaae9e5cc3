package plan

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"mcpctl/internal/clientfile"
	"mcpctl/internal/ledger"
	"mcpctl/internal/parallel"
	"mcpctl/internal/value"
	"mcpctl/spec"
)

type builder struct {
	*Actual
	encoder *Encoder
	// servers is empty for a destroy.
	servers []*spec.Server
	destroy bool
}

// Build returns the plan that makes the clients match the spec.
func Build(actual *Actual) *Plan {
	return (&builder{Actual: actual, servers: actual.Spec.Servers}).build()
}

// BuildDestroy returns the plan that removes all that the spec manages.
func BuildDestroy(actual *Actual) *Plan { return (&builder{Actual: actual, destroy: true}).build() }

func (b *builder) build() *Plan {
	b.encoder = &Encoder{Host: b.Host, Program: b.Program, TokenVariables: b.Spec.TokenVariables, appliedPath: sync.OnceValue(b.appliedPath)}
	parts := make([]Plan, len(b.sites))
	parallel.Compute(len(parts), func(i int) { b.planSite(&parts[i], b.sites[i]) })

	p := &Plan{Actual: b.Actual, Destroys: b.destroy}
	if !b.destroy {
		p.Failures = slices.Clone(b.failures)
	}
	seen := map[Definition]bool{}
	for _, part := range parts {
		p.Edits = append(p.Edits, part.Edits...)
		p.Failures = append(p.Failures, part.Failures...)
		p.Warnings = append(p.Warnings, part.Warnings...)
		p.Working += part.Working
		for _, definition := range part.Definitions {
			if !seen[definition] {
				seen[definition] = true
				p.Definitions = append(p.Definitions, definition)
			}
		}
	}
	b.planArtifacts(p)
	return p
}

// sitePlanner plans one site into its own part of the plan.
type sitePlanner struct {
	*builder
	*site
	part  *Plan
	edits []*Edit // one for each layer
}

func (b *builder) planSite(part *Plan, s *site) {
	sp := &sitePlanner{builder: b, site: s, part: part}
	if err := cmp.Or(sp.checkSite(), checkDriver(s.layers[0].Target, b.Host, b.Spec.Dir)); err != nil {
		sp.fail(s.layers[0], "", err)
		return
	}
	for _, layer := range s.layers {
		if layer.File.Err != nil && (!b.destroy || len(layer.Record.Entries) > 0) {
			sp.fail(layer, "", layer.File.Err)
			return
		}
		if layer.File.Err == nil {
			sp.edits = append(sp.edits, &Edit{Layer: layer})
		}
	}
	declared := make(map[string]bool, len(b.servers))
	served := make([]string, 0, len(b.servers))
	for _, server := range b.servers {
		if !b.Filter.hasServer(server.Name) {
			continue
		}
		if err := sp.checkAudience(server); err != nil {
			sp.fail(s.layers[0], server.Name, err)
			continue // Its entry is pruned, or the target would still get it.
		}
		// Any other server that fails keeps the entry that it has.
		entry, err := b.wanted(server, s.targets)
		if entry == nil && err == nil {
			continue
		}
		declared[server.Name] = true
		if err == nil {
			err = sp.declare(server.Name, entry)
		}
		if err != nil {
			sp.fail(s.layers[0], server.Name, err)
		} else {
			served = append(served, server.Name)
		}
	}
	working := len(part.Failures) == 0 || len(served) > 0
	for _, edit := range sp.edits {
		edit.served = served
		if sp.prune(edit, declared); !working {
			edit.spareUnmanaged()
		}
		edit.DropBOM = len(declared) > 0 && edit.File.Provider.Files.RejectsBOM && edit.File.Document.HasBOM()
		if err := edit.check(); err != nil {
			part.Edits, part.Definitions = nil, nil
			sp.fail(edit.Layer, "", err)
			return
		}
		sp.warnOfExclusion(edit)
		if len(edit.Steps) > 0 || edit.DropBOM {
			part.Edits = append(part.Edits, edit)
		}
	}
	if working || len(part.Edits) > 0 {
		part.Working = 1
	}
}

// spareUnmanaged drops an exclusive target's removals, for when none of its declared servers can take their place.
func (e *Edit) spareUnmanaged() {
	e.Steps = slices.DeleteFunc(e.Steps, func(s Step) bool { return s.Action == Remove && s.Reason == Undeclared && s.Was == nil })
}

// check says why the file could not be changed, if it needs to be.
func (e *Edit) check() error {
	if !e.Writes() {
		return nil
	}
	return cmp.Or(e.unwritable(), e.checkComments())
}

func (sp *sitePlanner) fail(layer *Layer, server string, err error) {
	sp.part.Failures = append(sp.part.Failures, NewFailure(layer.Target.ID, layer.File.Path, server, err))
}

// current is one entry of a layer, as it is now.
type current struct {
	name string
	// entry is nil if the file has none, and record if the ledger has none.
	entry  *value.Value
	record *ledger.Entry
	// intact is set if the entry is as mcpctl last wrote it.
	intact bool
	// owner is empty for an unmanaged entry.
	owner string
}

func (l *Layer) current(name string) current {
	c := current{name: name}
	if entry, found := l.File.Document.Entry(name); found {
		c.entry = &entry
	}
	if record, found := l.Record.Entries[name]; found {
		c.record = &record
		c.intact = c.entry != nil && l.Digest(*c.entry, record.Claims) == record.Digest
		if c.intact || !record.Pending {
			c.owner = record.Owner
		}
	}
	return c
}

// Owner returns the spec that manages an entry, or "", and whether the entry is as it was written.
func (l *Layer) Owner(name string) (owner string, intact bool) {
	c := l.current(name)
	return c.owner, c.intact
}

// Digest names the part of entry that is mcpctl's.
func (l *Layer) Digest(entry value.Value, claims []string) string {
	room := digestRooms.Get().(*digestRoom)
	defer digestRooms.Put(room)
	room.owned = l.File.Provider.Entry.AppendOwned(room.owned[:0], entry.Fields, claims)
	room.text = room.owned.Value().AppendCanonical(room.text[:0])
	return ledger.Digest(room.text)
}

// digestRoom is reused, as a plan takes two digests of every entry.
type digestRoom struct {
	owned value.Map
	text  []byte
}

var digestRooms = sync.Pool{New: func() any { return new(digestRoom) }}

// claims returns the keys that the spec set when the entry was last written.
func (c current) claims() []string {
	if c.owner == "" {
		return nil
	}
	return c.record.Claims
}

func (c current) step(action Action, reason Reason) Step {
	return Step{Server: c.name, Action: action, Reason: reason, Before: c.entry, Was: c.record}
}

// foreign reports whether the entry belongs to another spec that still exists.
func (sp *sitePlanner) foreign(layer *Layer, c current) bool {
	return c.entry != nil && c.owner != "" && !sp.owns(layer.Ledger, c.owner) && !sp.gone[c.owner]
}

// declare plans one wanted entry. It goes to the file that has one of its name, and leaves
// the others, whose fields the client would mix into it.
func (sp *sitePlanner) declare(name string, wanted *Entry) error {
	home := max(0, slices.IndexFunc(sp.edits, func(e *Edit) bool {
		_, found := e.File.Document.Entry(name)
		return found
	}))
	edit := sp.edits[home]
	step, err := sp.converge(edit.Layer, edit.current(name), wanted)
	if err != nil {
		return err
	}
	for _, other := range sp.edits {
		if other == edit {
			continue
		}
		if c := other.current(name); c.entry != nil && !sp.foreign(other.Layer, c) {
			other.Steps = append(other.Steps, c.step(Remove, Takeover))
		} else if c.entry == nil && c.record != nil {
			other.Steps = append(other.Steps, c.step(None, Undeclared))
		}
	}
	if step != nil {
		if edit.Steps == nil { // Steps are large, and a first apply has one for each server.
			edit.Steps = make([]Step, 0, max(1, len(sp.servers)-len(edit.Record.Entries)))
		}
		edit.Steps = append(edit.Steps, *step)
	}
	if scope := edit.Target.Scope; wanted.Stored != "" && sp.Stores[scope].Get(wanted.Digest) == "" {
		sp.part.Definitions = append(sp.part.Definitions, Definition{scope, wanted.Stored})
	}
	for _, other := range sp.others {
		sp.warnOfClash(edit.Layer, other, name, wanted)
	}
	return nil
}

// converge returns the step that gives c the wanted entry, or nil if all is in order.
func (sp *sitePlanner) converge(layer *Layer, c current, wanted *Entry) (*Step, error) {
	shape := &layer.File.Provider.Entry
	claim := ledger.Entry{Owner: sp.OwnerAt(layer.Ledger, layer.Target.Scope), Claims: shape.Claims(wanted.Fields), Definition: wanted.Digest}
	claim.Digest = layer.Digest(wanted.Fields.Value(), claim.Claims)
	if c.intact && c.record.Equal(claim) {
		return nil, nil
	}
	mine := c.owner != "" && sp.owns(layer.Ledger, c.owner)
	claims := claim.Claims
	if mine {
		claims = slices.Concat(claims, c.claims())
	}
	equal := c.entry != nil && layer.Digest(*c.entry, claims) == claim.Digest

	var step Step
	switch {
	case sp.foreign(layer, c) && equal:
		return nil, nil
	case sp.foreign(layer, c):
		return nil, OwnedElsewhere.Errorf("%s belongs to the spec %s, and %s declares it differently",
			c.name, describeSpec(c.owner, layer.Ledger.Specs[c.owner]), describeSpec(claim.Owner, sp.Spec.Path)).
			WithHint("rename the server, or remove it from one of the specs and apply that one")
	case c.entry != nil && !mine && shape.IsBuiltIn(*c.entry):
		return nil, Inexpressible.Errorf("%s has an extension of its own named %s", layer.File.Provider.ID, c.name).
			WithHint("rename the server, or leave %s out of its clients", layer.Target.ID)
	case equal:
		step = c.step(None, Declared)
	case c.entry == nil && mine:
		step = c.step(Add, Drift)
	case c.entry == nil:
		step = c.step(Add, Declared)
	case mine && c.intact:
		step = c.step(Replace, Changed)
	case mine:
		step = c.step(Replace, Drift)
	default:
		step = c.step(Replace, Takeover)
	}
	after := wanted.Fields
	if c.entry != nil {
		// The direct entry counts too, as its relative command has become absolute.
		old := sp.definitionOf(layer.File.Provider, c.entry.Fields)
		same := sameServer(old, wanted.Definition) || wanted.Bridged == "" && sameServer(old, sp.definitionOf(layer.File.Provider, after))
		after = shape.Merge(c.entry.Fields, after, c.claims(), same)
	}
	step.After, step.Claim = new(after.Value()), new(claim)
	step.Definition, step.Bridged = wanted.Definition, wanted.Bridged
	return &step, layer.checkAdd(step)
}

func describeSpec(owner, path string) string {
	if owner == path {
		return path
	}
	return fmt.Sprintf("%q (%s)", owner, path)
}

// prune removes what the spec managed and no longer declares; in an exclusive target, also
// the servers that nobody manages.
func (sp *sitePlanner) prune(edit *Edit, declared map[string]bool) {
	exclusive := !sp.destroy && slices.ContainsFunc(sp.targets, func(t spec.Target) bool { return t.Exclusive })
	for _, field := range edit.File.Document.Entries() {
		if declared[field.Key] || !sp.Filter.hasServer(field.Key) {
			continue
		}
		switch c := edit.current(field.Key); {
		case c.owner != "" && sp.owns(edit.Ledger, c.owner),
			exclusive && !sp.foreign(edit.Layer, c) && edit.File.Provider.Entry.IsServer(field.Value):
			edit.Steps = append(edit.Steps, c.step(Remove, Undeclared))
		case c.record != nil && sp.owns(edit.Ledger, c.record.Owner):
			edit.Steps = append(edit.Steps, c.step(None, Undeclared)) // an intent that came to nothing
		}
	}
	for name, record := range edit.Record.Entries {
		if _, found := edit.File.Document.Entry(name); !found && !declared[name] && sp.Filter.hasServer(name) && sp.owns(edit.Ledger, record.Owner) {
			edit.Steps = append(edit.Steps, edit.current(name).step(None, Undeclared))
		}
	}
}

// warnOfClash flags a different entry of the same name in the client's other scope.
func (sp *sitePlanner) warnOfClash(layer *Layer, other *clientfile.File, name string, wanted *Entry) {
	entry, found := other.Document.Entry(name)
	if !found || layer.Digest(entry, nil) == layer.Digest(wanted.Fields.Value(), nil) {
		return
	}
	result := "in that project the project's entry wins"
	if other.Provider.Files.Merged {
		result = "where both apply it mixes the fields of both, and refuses its whole config if one is local and the other remote"
	}
	sp.part.Warnings = append(sp.part.Warnings, Warning{
		Client: layer.Target.ID, Server: name,
		Message: fmt.Sprintf("%s has another %s in %s; %s", other.Provider.ID, name, sp.Host.Abbreviate(other.Path), result),
	})
}
