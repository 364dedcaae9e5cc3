package workspace

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"mcpctl/internal/definitions"
	"mcpctl/internal/history"
	"mcpctl/internal/host"
	"mcpctl/internal/install"
	"mcpctl/internal/launch"
	"mcpctl/internal/lockfile"
	"mcpctl/plan"
	"mcpctl/spec"
)

const maxParallelInstalls = 4

func (w *Workspace) installs() install.Cache { return launch.New(w.Host, launch.Self()).Installs() }

// packaged is a locked package that a client is to start.
type packaged struct {
	server *spec.Server
	system bool
}

// InstallAhead installs the locked packages of a bound spec, so that no client times out on its
// first start. What fails is only a warning, as `mcpctl run` tries again.
func (w *Workspace) InstallAhead(ctx context.Context, filter plan.Filter) []plan.Warning {
	var wanted []packaged
	for _, declared := range w.Spec.Servers {
		for _, target := range w.Spec.Targets {
			server := w.Spec.ServerFor(declared, target)
			if server == nil || server.Package == nil || server.Package.Tree == "" || !selects(filter, target, server) {
				continue
			}
			next := packaged{server, target.Scope == spec.System}
			if !slices.ContainsFunc(wanted, func(p packaged) bool { return p.system == next.system && p.server.Package.Tree == server.Package.Tree }) {
				wanted = append(wanted, next)
			}
		}
	}
	return w.installAll(ctx, wanted)
}

// InstallAheadOf is InstallAhead for servers that this user is about to start.
func (w *Workspace) InstallAheadOf(ctx context.Context, servers []*spec.Server) []plan.Warning {
	var wanted []packaged
	for _, server := range servers {
		if server.Package != nil {
			wanted = append(wanted, packaged{server: server})
		}
	}
	return w.installAll(ctx, wanted)
}

func (w *Workspace) installAll(ctx context.Context, wanted []packaged) []plan.Warning {
	warnings := make([]plan.Warning, len(wanted))
	var group errgroup.Group
	group.SetLimit(maxParallelInstalls)
	for i, p := range wanted {
		group.Go(func() error {
			if err := w.install(ctx, p); err != nil {
				name := p.server.Name
				warnings[i] = plan.Warning{Server: name, Message: fmt.Sprintf("%s: %v; its first start tries again", name, err)}
			}
			return nil
		})
	}
	_ = group.Wait()
	return slices.DeleteFunc(warnings, func(warning plan.Warning) bool { return warning.Message == "" })
}

func selects(filter plan.Filter, target spec.Target, server *spec.Server) bool {
	return (len(filter.Servers) == 0 || slices.Contains(filter.Servers, server.Name)) &&
		(len(filter.Clients) == 0 || slices.Contains(filter.Clients, target.ID) || slices.Contains(filter.Clients, target.Type))
}

// install leaves only the tree of a system-wide server, as each user has their own install.
func (w *Workspace) install(ctx context.Context, p packaged) error {
	cache, pkg, source := w.installs(), *p.server.Package, install.Source{SpecDir: w.Spec.Dir}
	if p.system {
		return cache.Share(pkg, source)
	}
	cache.PassEnv = p.server.PassEnv
	installed, err := cache.Ensure(ctx, pkg, source)
	if err == nil {
		installed.Release()
	}
	return err
}

// SaveLock writes a new lock. The trees of a project's applied entries stay until the next apply,
// so that a clone made in between still starts them.
func (w *Workspace) SaveLock(lock *lockfile.Lock) error {
	changed, err := lock.Unsaved()
	if err != nil {
		return err
	}
	records, err := w.Records()
	if err != nil {
		return err
	}
	if err := lock.Save(w.Spec.Dir, appliedTrees(records, spec.Project)...); err != nil || !changed {
		return err
	}
	w.cleanInstalls(records)
	return nil
}

// CleanUp removes the trees and installs that nothing refers to after an apply. What it cannot
// remove only takes up space, and is left for the next time.
func (w *Workspace) CleanUp(records *plan.Records) {
	// It is read again, as a lock may have been saved since the plan was made.
	if lock, err := lockfile.Load(lockfile.InDir(w.Spec.Dir)); err == nil && w.Lock != nil {
		lock.Prune(w.Spec.Dir, appliedTrees(records, spec.Project)...)
	}
	w.cleanInstalls(records)
}

func (w *Workspace) cleanInstalls(records *plan.Records) {
	_ = w.installs().Clean(func() (named install.References, err error) {
		named.Live = digests(appliedTrees(records, spec.User, spec.Project, spec.System))
		past, err := pastTrees(records)
		named.Past = digests(past)
		return named, err
	})
}

// CleanInstalls is for those who never apply, and get new versions by pulling a project or from
// their administrator. dir is the spec's folder.
func CleanInstalls(h host.Host, dir string) {
	w := at(h, dir)
	if records, err := w.Records(); err == nil {
		w.cleanInstalls(records)
	}
}

func appliedTrees(records *plan.Records, scopes ...spec.Scope) []lockfile.Part {
	var stored []definitions.Stored
	for digest := range records.Ledgers.Definitions() {
		for _, scope := range scopes {
			stored = append(stored, records.Stores[scope].Get(digest))
		}
	}
	return trees(stored)
}

// pastTrees are those that a rollback may need.
func pastTrees(records *plan.Records) ([]lockfile.Part, error) {
	user := records.Places.User
	ids, err := history.IDs(user)
	var stored []definitions.Stored
	for _, id := range ids {
		record, err := history.Load(user, id)
		if err != nil {
			return nil, err
		}
		stored = append(stored, record.Definitions...)
		for _, file := range record.Files {
			for _, step := range file.Steps {
				if step.Was != nil {
					stored = append(stored, records.Stores[spec.User].Get(step.Was.Definition))
				}
			}
		}
	}
	return trees(stored), err
}

func trees(stored []definitions.Stored) (parts []lockfile.Part) {
	for _, line := range stored {
		if _, definition, err := line.Decode(); err == nil && definition.Package != nil {
			parts = append(parts, lockfile.TreePart(definition.Package.Ecosystem, lockfile.Digest(definition.Package.Tree)))
		}
	}
	return parts
}

func digests(parts []lockfile.Part) []lockfile.Digest {
	all := make([]lockfile.Digest, len(parts))
	for i, part := range parts {
		all[i] = part.Digest
	}
	return all
}
