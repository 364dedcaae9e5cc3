// Package workspace is the pipeline from the command line to a plan: it finds and loads the
// spec, binds it to its lock, and gathers all that it wants.
package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/ledger"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/plugins"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

// Options are the flags that say which spec to load, and how.
type Options struct {
	Host host.Host
	File string
	// Vars are NAME=VALUE.
	Vars     []string
	VarFiles []string
}

// Workspace is one spec on one machine.
type Workspace struct {
	Host    host.Host
	Spec    *spec.Spec
	Sources []spec.Source
	// Lock is set by Bind.
	Lock *lockfile.Lock
	// plugins are the enabled ones, once they are bound.
	plugins []*plugins.Plugin
	// unbound is the error of Bind that OpenServers kept for the servers that it concerns.
	unbound error

	// loadRecords is already under way when Open returns, and gives the same result every time.
	loadRecords func() (*plan.Records, error)
}

// Open finds and evaluates the spec. Its packages are not pinned until Bind.
func Open(options Options) (*Workspace, error) {
	path, err := spec.Find(options.File, options.Host)
	if err != nil {
		return nil, err
	}
	w := at(options.Host, filepath.Dir(path))
	if w.Sources, err = spec.Read(path); err != nil {
		return nil, err
	}
	w.Spec, err = w.Evaluate(w.Sources, options)
	return w, err
}

// OpenBound is Open and then Bind.
func OpenBound(options Options) (*Workspace, error) {
	w, err := Open(options)
	if err != nil {
		return nil, err
	}
	return w, w.Bind()
}

// OpenOptional is Open for commands that also work without a spec. They then get an empty one
// in the working directory, with no Path.
func OpenOptional(options Options) (*Workspace, error) {
	w, err := Open(options)
	if err == nil || fault.From(err).Code != spec.NotFound || options.File != "" {
		return w, err
	}
	return Empty(options.Host)
}

// Empty returns a workspace in the working directory whose spec has no Path and declares nothing.
func Empty(h host.Host) (*Workspace, error) {
	cwd, err := os.Getwd()
	w := at(h, cwd)
	w.Spec = &spec.Spec{Dir: cwd, Scope: spec.User}
	return w, err
}

func at(h host.Host, dir string) *Workspace {
	w := &Workspace{Host: h, loadRecords: sync.OnceValues(func() (*plan.Records, error) { return plan.LoadRecords(h, dir) })}
	go w.loadRecords() //nolint:errcheck // Records returns the error to whoever needs them.
	return w
}

// Records returns the ledgers and stored definitions.
func (w *Workspace) Records() (*plan.Records, error) { return w.loadRecords() }

// Reload makes Records read afresh.
func (w *Workspace) Reload() { w.loadRecords = at(w.Host, w.Spec.Dir).loadRecords }

// Evaluate loads sources with the variables in options.
func (w *Workspace) Evaluate(sources []spec.Source, options Options) (*spec.Spec, error) {
	inputs, err := options.inputs()
	if err != nil {
		return nil, err
	}
	inputs.Catalog = providers.Catalog(w.Detect)
	return spec.Load(sources, inputs)
}

func (o Options) inputs() (spec.Options, error) {
	inputs := spec.Options{Host: o.Host, Vars: map[string]string{}}
	for _, assignment := range o.Vars {
		name, value, found := strings.Cut(assignment, "=")
		if !found {
			return inputs, fault.Usage.Errorf("--var needs a name and a value").WithHint("write --var NAME=VALUE")
		}
		inputs.Vars[name] = value
	}
	for _, path := range o.VarFiles {
		source, err := spec.ReadVarFile(path)
		if err != nil {
			return inputs, err
		}
		inputs.VarFiles = append(inputs.VarFiles, source)
	}
	return inputs, nil
}

// Detect returns the clients that are installed, or that hold entries of mcpctl's.
func (w *Workspace) Detect() []string {
	var managed []*ledger.File
	if records, err := w.Records(); err == nil { // A plan reports a broken ledger.
		managed = slices.Concat(records.Ledgers.User.Files, records.Ledgers.Project.Files)
	}
	var ids []string
	for _, p := range providers.All() {
		if slices.ContainsFunc(managed, func(f *ledger.File) bool { return f.Client == p.ID }) || p.Installed(w.Host) {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

// Bind adds the plugins' servers to the spec, and pins all servers as the lock says.
func (w *Workspace) Bind() (err error) {
	w.Lock, w.plugins, err = bind(w.Spec, w.Host, lockfile.InDir(w.Spec.Dir))
	return err
}

func bind(s *spec.Spec, h host.Host, read lockfile.ReadFile) (*lockfile.Lock, []*plugins.Plugin, error) {
	lock, err := lockfile.Load(read)
	if err != nil {
		return nil, nil, err
	}
	bound, err := plugins.Bind(s, h, lock.Plugins)
	return lock, bound, errors.Join(err, lock.Bind(s))
}
