// Package review compares two revisions of a spec and its lock, for a pull request. It looks at
// no client and no secret, so it says the same on every machine.
package review

import (
	"maps"
	"slices"

	"mcpctl/internal/codemode"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/toolsdiff"
	"mcpctl/internal/value"
	"mcpctl/plan"
	"mcpctl/spec"
)

// Side is one revision.
type Side struct {
	// Spec is bound to Lock, as far as that goes.
	Spec *spec.Spec
	Lock *lockfile.Lock
	// Elsewhere is the same spec as other operating systems evaluate it, by their names. A
	// condition on host.os would otherwise hide a server from a reviewer.
	Elsewhere map[string]*spec.Spec
}

// Compare reports how head differs from base, which ref names. With servers, it looks only at those.
func Compare(ref string, base, head Side, servers []string) (*plan.Report, error) {
	r := plan.NewReport()
	r.Base = ref
	before, after := base.subjects(), head.subjects()
	for _, s := range union(after, before) {
		if len(servers) > 0 && !slices.Contains(servers, s.name) {
			continue
		}
		old, now := before.find(s.name), after.find(s.name)
		change := plan.Change{
			Client: "spec", Scope: head.Spec.Scope, File: head.Spec.Path, Server: s.name, Kind: s.kind, Action: plan.Replace, Reason: plan.Changed,
			Before: plan.Mask(&old), After: plan.Mask(&now), Fields: plan.Diff(old.Fields.Value(), now.Fields.Value()),
		}
		switch {
		case old.Kind == value.KindNull:
			change.Action, change.Reason = plan.Add, plan.Declared
		case now.Kind == value.KindNull:
			change.Action, change.Reason = plan.Remove, plan.Undeclared
		case len(change.Fields) == 0:
			continue
		}
		r.Changes = append(r.Changes, change)
	}
	for _, key := range slices.Sorted(maps.Keys(head.Lock.Snapshots)) {
		if len(servers) > 0 && !slices.Contains(servers, key) || base.Lock.Snapshots[key] == head.Lock.Snapshots[key] {
			continue
		}
		now, err := head.Lock.Snapshot(key)
		if err != nil {
			return nil, err
		}
		old, err := base.Lock.Snapshot(key)
		if err != nil {
			old = &lockfile.Snapshot{} // With nothing to compare them with, all tools are up for review.
		}
		if diff := toolsdiff.Compare(key, old.Tools, now.Tools); len(diff.Changes) > 0 {
			if server := head.Spec.Server(key); server != nil && head.Spec.InCodemode(server) {
				codemode.FlagRenames(&diff, old.Tools, now.Tools)
			}
			r.Tools = append(r.Tools, diff)
		}
	}
	r.Changed = len(r.Changes)+len(r.Tools) > 0
	return r, nil
}

// subject is a server or another block, in the spec's own words.
type subject struct {
	name   string
	kind   plan.Kind
	fields value.Map
}

// subjects keeps the order of the spec.
type subjects struct {
	all   []*subject
	named map[string]*subject
}

func (s *subjects) add(name string, kind plan.Kind, fields value.Map) *subject {
	if s.named == nil {
		s.named = map[string]*subject{}
	}
	s.named[name] = &subject{name, kind, fields}
	s.all = append(s.all, s.named[name])
	return s.named[name]
}

// find returns null for a subject that is missing.
func (s subjects) find(name string) value.Value {
	if found := s.named[name]; found != nil {
		return found.fields.Value()
	}
	return value.Value{}
}

func union(first, second subjects) []*subject {
	return append(slices.Clone(first.all), slices.DeleteFunc(slices.Clone(second.all), func(s *subject) bool { return first.named[s.name] != nil })...)
}

func (side Side) subjects() subjects {
	here := describe(side.Spec, side.Lock)
	shared := map[string]value.Map{}
	for _, s := range here.all {
		shared[s.name] = s.fields
	}
	for _, system := range slices.Sorted(maps.Keys(side.Elsewhere)) {
		for _, there := range describe(side.Elsewhere[system], side.Lock).all {
			s := here.named[there.name]
			if s == nil {
				s = here.add(there.name, there.kind, nil)
			}
			s.fields = withVariant(s.fields, "on "+system, shared[there.name], there.fields)
		}
	}
	return here
}

// withVariant adds, under key, the fields in which variant differs from usual.
func withVariant(fields value.Map, key string, usual, variant value.Map) value.Map {
	var differing value.Map
	for _, field := range usual.Overlay(variant) {
		if own, found := variant.Get(field.Key); !found {
			differing.Set(field.Key, value.Bool(false))
		} else if !own.Equal(usual.Value().At(field.Key)) {
			differing.Set(field.Key, own)
		}
	}
	if len(differing) == 0 {
		return fields
	}
	return append(slices.Clip(fields), value.Field{Key: key, Value: differing.Value()})
}
