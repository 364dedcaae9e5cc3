// Package locker brings a lock up to date with its spec, or checks it against the registries and
// servers. It is the only place where versions and tool lists are resolved.
package locker

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcpctl/internal/launch"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/resolve"
	"mcpctl/spec"
)

// maxParallel bounds the package managers and servers that run at once.
const maxParallel = 8

// Options says what to resolve. The zero value adds what is missing and takes new snapshots.
type Options struct {
	// Only limits the work to these servers or plugins. The others keep their entries.
	Only []string
	// Removed says that those in Only have left the spec, so that their entries are dropped.
	Removed bool
	// Upgrade moves the pins of the servers or plugins in UpgradeOnly, or of all if that is empty.
	Upgrade     bool
	UpgradeOnly []string
	// Check resolves nothing new, and audits what is pinned.
	Check bool
	// NoExec starts no server, secret's command or package's build.
	NoExec          bool
	SkipMissingAuth bool
}

// update is the work of one call of Update.
type update struct {
	Options
	launcher launch.Launcher
	spec     *spec.Spec
	old      *lockfile.Lock
	// Servers that ask for the same thing share one answer.
	resolved memo[*resolve.Resolved]
	audited  memo[*resolve.Audit]

	pluginJobs []*pluginJob
	pins       map[string]lockfile.Plugin
}

// Update works out the new lock of a spec that is not bound, and writes nothing but installs.
// A server that fails is in the result, and does not stop the others.
func Update(ctx context.Context, launcher launch.Launcher, s *spec.Spec, old *lockfile.Lock, options Options) (*Result, error) {
	launcher.Trees = old.ReadFile
	u := &update{Options: options, launcher: launcher, spec: s, old: old}
	if err := u.pinPlugins(ctx); err != nil {
		return nil, err
	}
	declared := u.spec.Names()
	for _, name := range slices.Concat(options.Only, options.UpgradeOnly) {
		if !options.Removed && !slices.Contains(declared, name) {
			return nil, spec.NoSuchServer(name, declared).WithHint("name one of its servers or plugins")
		}
	}

	var jobs []*job
	for _, server := range u.spec.Servers {
		if selects(options.Only, server) {
			jobs = append(jobs, u.newJob(server))
		}
	}
	slices.SortFunc(jobs, func(a, b *job) int { return strings.Compare(a.server.Name, b.server.Name) })
	jobs = slices.DeleteFunc(jobs, func(j *job) bool { return !j.hasWork() })
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for _, j := range jobs {
		group.Go(func() error {
			j.run(ctx)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return u.collect(jobs)
}

// selects reports whether names is empty, or holds the server or its plugin.
func selects(names []string, server *spec.Server) bool {
	return len(names) == 0 || (&spec.Role{Servers: names}).Has(server)
}

// collect puts the jobs' entries in place of those of the selected servers.
func (u *update) collect(jobs []*job) (*Result, error) {
	next := u.old.Clone()
	replaced := func(key string) bool {
		name, _, _ := strings.Cut(key, "/")
		return len(u.Only) == 0 || slices.Contains(u.Only, name) || u.spec.Server(name) != nil && selects(u.Only, u.spec.Server(name))
	}
	maps.DeleteFunc(next.Packages, func(key string, _ lockfile.Package) bool { return replaced(key) })
	maps.DeleteFunc(next.Listings, func(key string, _ lockfile.Listing) bool { return replaced(key) })
	maps.DeleteFunc(next.Snapshots, func(key string, _ lockfile.Recorded) bool { return replaced(key) })
	next.Plugins = u.pins

	result := newResult(next, u.Check)
	for _, j := range u.pluginJobs {
		result.add(j.Findings)
	}
	for _, j := range jobs {
		maps.Copy(next.Packages, j.own.Packages)
		maps.Copy(next.Listings, j.own.Listings)
		maps.Copy(next.Snapshots, j.own.Snapshots)
		result.add(j.Findings)
	}
	result.Changes = changes(u.old.Tables, next.Tables)
	var err error
	switch {
	case u.Check:
		result.Lock = u.old
		result.concludeCheck()
	case u.pluginFailed() || slices.ContainsFunc(jobs, func(j *job) bool { return j.unresolved }):
		result.Lock, result.Changes, result.Tools, result.succeeded = u.old, []Change{}, []Tools{}, 0
	default:
		result.Changed, err = next.Unsaved()
	}
	return result, err
}

// memo computes the value of each key once.
type memo[Value any] struct{ calls sync.Map }

func (m *memo[Value]) get(key string, compute func() (Value, error)) (Value, error) {
	call, _ := m.calls.LoadOrStore(key, sync.OnceValues(compute))
	return call.(func() (Value, error))()
}
