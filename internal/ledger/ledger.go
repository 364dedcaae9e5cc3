// Package ledger records which entries and files mcpctl wrote, and for which spec. Only what
// a ledger names is ever removed.
package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/edit"
	"mcpctl/internal/fault"
	"mcpctl/internal/state"
	"mcpctl/spec"
)

// Invalid is the code of a ledger that cannot be used.
const Invalid fault.Code = "ledger_invalid"

const fileName = "ledger.json"

// Ledger is the record of one scope. Its paths are absolute in memory.
type Ledger struct {
	Place state.Place
	// Specs maps each owner to the spec that last applied under that name.
	Specs     map[string]string
	Files     []*File
	Artifacts map[string]Artifact // by path

	saved []byte
}

// File is what mcpctl did in one client config.
type File struct {
	Path string
	// Client is the target's id, and Type its provider's.
	Client, Type string
	Scope        spec.Scope
	// Created counts what mcpctl made: 1 for the file, and one more for each folder above it.
	Created  int
	Scaffold edit.Scaffold
	Entries  map[string]Entry
}

// Entry is one managed server.
type Entry struct {
	Owner string `json:"owner"`
	// Digest is of the entry's owned part, as last written.
	Digest string `json:"digest"`
	// Claims are the keys that are owned only because the spec set them.
	Claims []string `json:"claims,omitempty"`
	// Definition is the digest that the entry gives to `mcpctl run`, if it does.
	Definition string `json:"definition,omitempty"`
	// Pending marks an intent: the write may not have happened, so the entry is mcpctl's
	// only if it matches Digest.
	Pending bool `json:"pending,omitempty"`
}

// Artifact is a generated file or a link. It is mcpctl's only while it matches Digest or Next.
type Artifact struct {
	Owner string `json:"owner"`
	// Client has a comma between the targets that share a link. See Clients.
	Client string `json:"client"`
	Server string `json:"server,omitempty"`
	Digest string `json:"digest"`
	// Next is what an unconfirmed write may have put there.
	Next string `json:"next,omitempty"`
	// Folders counts the folders above it that mcpctl made.
	Folders int `json:"folders,omitempty"`
}

// Clients returns the targets that it was applied for.
func (a Artifact) Clients() []string {
	return strings.FieldsFunc(a.Client, func(r rune) bool { return r == ',' })
}

// For returns the record with those targets in place of its own.
func (a Artifact) For(clients []string) Artifact {
	a.Client = strings.Join(slices.Compact(slices.Sorted(slices.Values(clients))), ",")
	return a
}

// Equal reports whether both entries record the same.
func (e Entry) Equal(other Entry) bool {
	return e.Owner == other.Owner && e.Digest == other.Digest && e.Definition == other.Definition &&
		e.Pending == other.Pending && slices.Equal(e.Claims, other.Claims)
}

// Digest names content without keeping it.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	var digits [24]byte
	return string(hex.AppendEncode(digits[:0], sum[:12]))
}

// Load reads the ledger of a place. A missing one is empty.
func Load(place state.Place) (*Ledger, error) {
	l := &Ledger{Place: place, Specs: map[string]string{}, Artifacts: map[string]Artifact{}}
	var err error
	if l.saved, err = place.Read(fileName); err == nil {
		err = l.decode(l.saved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, Invalid.Errorf("%s: %w", filepath.Join(place.Dir, fileName), err).
			WithHint("restore it, or delete it: mcpctl then adopts the declared entries again and removes nothing")
	}
	return l, nil
}

// Stale reports whether another process has changed the ledger since it was loaded.
func (l *Ledger) Stale() bool {
	current, _ := l.Place.Read(fileName)
	return !bytes.Equal(current, l.saved)
}

// Save writes the ledger if it has changed, and deletes it once it is empty.
func (l *Ledger) Save() error {
	content, err := l.encode()
	if err != nil || bytes.Equal(content, l.saved) {
		return err
	}
	if err := l.Place.Write(fileName, content); err != nil {
		return err
	}
	l.saved = content
	return nil
}

// Set is the ledgers that a spec can have entries in.
type Set struct {
	User, Project, System *Ledger
}

// LoadSet reads the ledgers of all three places.
func LoadSet(places state.Places) (set Set, err error) {
	if set.User, err = Load(places.User); err != nil {
		return set, err
	}
	if set.Project, err = Load(places.Project); err != nil {
		return set, err
	}
	set.System, err = Load(places.System)
	return set, err
}

// All returns the three ledgers.
func (s Set) All() []*Ledger { return []*Ledger{s.User, s.Project, s.System} }

// For returns the ledger that records a file, given its scope and resolved path. A project's
// ledger is shared through a repository, so it never names what lies outside the project.
func (s Set) For(scope spec.Scope, path, resolved string) *Ledger {
	if scope == spec.Project && !s.Project.Place.Contains(path, resolved) {
		return s.User
	}
	return s.Of(scope)
}

// Of returns the ledger of a scope.
func (s Set) Of(scope spec.Scope) *Ledger {
	switch scope {
	case spec.Project:
		return s.Project
	case spec.System:
		return s.System
	default:
		return s.User
	}
}

// Definitions returns the digests of the definitions that managed entries name.
func (s Set) Definitions() map[string]bool {
	named := map[string]bool{}
	for _, l := range s.All() {
		for _, file := range l.Files {
			for _, entry := range file.Entries {
				if entry.Definition != "" {
					named[entry.Definition] = true
				}
			}
		}
	}
	return named
}
