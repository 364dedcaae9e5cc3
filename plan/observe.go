package plan

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"mcpctl/internal/clientfile"
	"mcpctl/internal/definitions"
	"mcpctl/internal/host"
	"mcpctl/internal/ledger"
	"mcpctl/internal/parallel"
	"mcpctl/internal/state"
	"mcpctl/providers"
	"mcpctl/spec"
)

// Records is what mcpctl has stored about earlier applies.
type Records struct {
	Places  state.Places
	Ledgers ledger.Set
	Stores  map[spec.Scope]*definitions.Store
}

// LoadRecords reads the records that concern a spec in the folder project.
func LoadRecords(h host.Host, project string) (*Records, error) {
	r := &Records{Places: state.For(h, project), Stores: map[spec.Scope]*definitions.Store{}}
	var err error
	if r.Ledgers, err = ledger.LoadSet(r.Places); err != nil {
		return nil, err
	}
	for _, scope := range []spec.Scope{spec.User, spec.Project, spec.System} {
		if r.Stores[scope], err = definitions.Open(r.Places.Of(scope)); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Stale reports whether another process has changed the records since they were read.
func (r *Records) Stale() bool {
	for _, store := range r.Stores {
		if store.Stale() {
			return true
		}
	}
	return slices.ContainsFunc(r.Ledgers.All(), (*ledger.Ledger).Stale)
}

// Actual is the machine as one spec sees it.
type Actual struct {
	*Records
	Host host.Host
	Spec *spec.Spec
	// Program is mcpctl's own stable path.
	Program   func() (string, error)
	Filter    Filter
	sites     []*site
	artifacts []artifactSite
	failures  []Failure
	// gone holds the other owners whose specs no longer exist.
	gone map[string]bool
}

// site is the files that one or more targets read. It has no target if only a ledger knows it.
type site struct {
	targets []spec.Target
	// layers has the file for new entries first.
	layers []*Layer
	// others are the files of the client's other scope, whose entries may clash with these.
	others []*clientfile.File
}

// Observe reads every file that a plan for s needs. artifacts are the files and links that s
// wants besides entries. It starts nothing and writes nothing.
func Observe(s *spec.Spec, h host.Host, records *Records, artifacts []Artifact, filter Filter) *Actual {
	a := newActual(s, h, records)
	a.Filter = filter
	for _, target := range s.Targets {
		a.addTarget(target)
	}
	for _, l := range records.Ledgers.All() {
		for _, record := range slices.Clone(l.Files) {
			a.addRecord(l, record)
		}
		for owner, path := range l.Specs {
			if !a.owns(l, owner) {
				_, err := os.Stat(path)
				a.gone[owner] = errors.Is(err, fs.ErrNotExist) || path == s.Path
			}
		}
	}
	a.sites = slices.DeleteFunc(a.sites, func(s *site) bool { return !s.selected(filter) })
	parallel.Compute(len(a.sites), func(i int) { a.read(a.sites[i]) })
	a.observeArtifacts(artifacts)
	return a
}

func newActual(s *spec.Spec, h host.Host, records *Records) *Actual {
	return &Actual{Records: records, Host: h, Spec: s, Program: sync.OnceValues(func() (string, error) { return programFor(h) }), gone: map[string]bool{}}
}

// Owner is the name under which a ledger records the spec's entries.
func (a *Actual) Owner(l *ledger.Ledger) string {
	if a.Spec.Name != "" {
		return a.Spec.Name
	}
	return a.unnamedOwner(l)
}

// OwnerAt is Owner for what has a scope. A project's checkouts share its name and the user's
// ledger, so there each goes by its path.
func (a *Actual) OwnerAt(l *ledger.Ledger, scope spec.Scope) string {
	if scope == spec.Project && l == a.Ledgers.User {
		return a.Spec.Path
	}
	return a.Owner(l)
}

func (a *Actual) unnamedOwner(l *ledger.Ledger) string {
	if l == a.Ledgers.Project {
		return filepath.Base(a.Spec.Path)
	}
	if l == a.Ledgers.System {
		path, _ := a.Host.InImage(a.Spec.Path)
		return path
	}
	return a.Spec.Path
}

// owns reports whether owner is this spec, perhaps from before it was given a name.
func (a *Actual) owns(l *ledger.Ledger, owner string) bool {
	return owner == a.Spec.Name || owner == a.unnamedOwner(l)
}

// mayPrune reports whether the spec answers for owner's entries in files that it no longer
// targets. A project that merely shares its name with the user's spec does not.
func (a *Actual) mayPrune(l *ledger.Ledger, owner string) bool {
	return a.owns(l, owner) && (l == a.Ledgers.Project || l.Specs[owner] == a.Spec.Path || a.Spec.Scope == l.Place.Scope ||
		slices.ContainsFunc(a.Spec.Targets, func(t spec.Target) bool { return t.Scope == l.Place.Scope }))
}

// Moved reports whether a ledger has this spec at a path where it no longer is.
func (a *Actual) Moved() bool {
	return slices.ContainsFunc(a.Ledgers.All(), a.MovedIn)
}

// MovedIn is Moved for one ledger.
func (a *Actual) MovedIn(l *ledger.Ledger) bool {
	path, known := l.Specs[a.Owner(l)]
	return known && path != a.Spec.Path && a.mayPrune(l, a.Owner(l))
}

// Paths returns the files that a target reads, the one for new entries first.
func Paths(target spec.Target, h host.Host, project string) []string {
	if _, inImage := h.InImage(target.Path); target.Path != "" && target.Scope == spec.System && !inImage {
		return []string{filepath.Join(h.Root, target.Path)}
	}
	if target.Path != "" {
		return []string{target.Path}
	}
	return providers.Find(target.Type).Locate(target.Scope, h, project)
}

func (a *Actual) addTarget(target spec.Target) {
	provider, paths := providers.Find(target.Type), Paths(target, a.Host, a.Spec.Dir)
	if len(paths) == 0 {
		if !target.Detected && a.Filter.Selects(target) {
			a.failures = append(a.failures, lacksScope(target))
		}
		return
	}
	fresh := &site{targets: []spec.Target{target}}
	for _, path := range paths {
		layer := a.newLayer(target, clientfile.At(provider, path))
		switch shared, first := a.find(layer.File); {
		case shared == nil && !slices.ContainsFunc(fresh.layers, layer.sameFile):
			fresh.layers = append(fresh.layers, layer)
		case shared == nil:
		case slices.Equal(first.File.Provider.Files.Key, provider.Files.Key):
			shared.targets = append(shared.targets, target)
			return
		default:
			a.failures = append(a.failures, NewFailure(target.ID, path, "", SharedFile.Errorf("%s and %s use the same file in different formats", first.Target.ID, target.ID).
				WithHint("give one of them another path")))
			return
		}
	}
	a.sites = append(a.sites, fresh)
}

func (a *Actual) newLayer(target spec.Target, file *clientfile.File) *Layer {
	return &Layer{
		File: file, Target: target, Ledger: a.Ledgers.For(target.Scope, file.Path, file.Resolved),
		Record: &ledger.File{Path: file.Path, Client: target.ID, Type: target.Type, Scope: target.Scope},
	}
}

func (l *Layer) sameFile(other *Layer) bool { return l.File.Resolved == other.File.Resolved }

func (a *Actual) find(file *clientfile.File) (*site, *Layer) {
	for _, s := range a.sites {
		for _, layer := range s.layers {
			if layer.File.Path == file.Path || layer.File.Resolved == file.Resolved {
				return s, layer
			}
		}
	}
	return nil, nil
}

// addRecord joins a ledger's record to its target, or makes a site of it if the spec has
// entries there and no longer targets it.
func (a *Actual) addRecord(l *ledger.Ledger, record *ledger.File) {
	provider := providers.Find(record.Type)
	if provider == nil || a.Host.Root != "" && l != a.Ledgers.System {
		return
	}
	file := &clientfile.File{Path: record.Path}
	_, layer := a.find(file)
	if layer == nil {
		file = clientfile.At(provider, record.Path)
		_, layer = a.find(file)
	}
	if layer != nil {
		file = layer.File
	}
	if l == a.Ledgers.Project && !l.Place.Contains(record.Path, file.Resolved) {
		return
	}
	if layer != nil {
		layer.join(l, record)
		return
	}
	for _, entry := range record.Entries {
		if a.mayPrune(l, entry.Owner) {
			target := spec.Target{ID: record.Client, Type: record.Type, Scope: record.Scope, Driver: spec.FileDriver}
			if l == a.Ledgers.Project {
				target.Scope = spec.Project
			}
			a.sites = append(a.sites, &site{layers: []*Layer{{File: file, Target: target, Ledger: l, Record: record}}})
			return
		}
	}
}

// join gives the layer its record. Two records are one file's once their paths are linked.
func (l *Layer) join(from *ledger.Ledger, record *ledger.File) {
	switch {
	case l.Record.Entries == nil:
		l.Ledger, l.Record = from, record
	case l.Ledger == from:
		for name, entry := range record.Entries {
			if _, known := l.Record.Entries[name]; !known {
				l.Record.Entries[name] = entry
			}
		}
		record.Entries = nil
	}
}

func (s *site) selected(filter Filter) bool {
	return filter.Selects(s.layers[0].Target) || slices.ContainsFunc(s.targets, filter.Selects)
}

func (a *Actual) read(s *site) {
	for _, layer := range s.layers {
		layer.File.Read()
		layer.unwritable = func() error { return a.checkWritable(layer) }
	}
	// A new entry goes where the others are.
	if i := slices.IndexFunc(s.layers, func(l *Layer) bool { return l.File.Err == nil && len(l.File.Document.Entries()) > 0 }); i > 0 {
		s.layers[0], s.layers[i] = s.layers[i], s.layers[0]
	}
	if len(s.targets) == 0 || s.targets[0].Path != "" || s.targets[0].Scope == spec.System {
		return
	}
	other := spec.User
	if s.targets[0].Scope == spec.User {
		other = spec.Project
	}
	provider := s.layers[0].File.Provider
	for _, path := range slices.Concat(provider.Candidates(other, a.Host, a.Spec.Dir), provider.MergedSystemFiles(a.Host)) {
		if !providers.Exists(path) {
			continue
		}
		if file := clientfile.At(provider, path); !slices.ContainsFunc(s.layers, (&Layer{File: file}).sameFile) && file.Read().Err == nil {
			s.others = append(s.others, file)
		}
	}
}
