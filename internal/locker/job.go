package locker

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/mask"
	"mcpctl/internal/registry"
	"mcpctl/internal/resolve"
	"mcpctl/internal/upstream"
	"mcpctl/internal/versions"
	"mcpctl/spec"
)

// job locks one server and its overrides.
type job struct {
	*update
	server *spec.Server
	uses   []lockfile.Use
	// own holds this server's new entries.
	own       *lockfile.Lock
	upgrading bool
	// unresolved is set if a registry failed, in which case no lock is written.
	unresolved bool
	Findings
}

func (u *update) newJob(server *spec.Server) *job {
	j := &job{update: u, server: server, uses: lockfile.Uses(server), upgrading: u.Upgrade && selects(u.UpgradeOnly, server)}
	j.reset()
	return j
}

func (j *job) reset() {
	blank := *j.old
	blank.Tables = lockfile.Tables{}
	j.own = blank.Clone()
}

func (j *job) hasWork() bool {
	return j.inCodemode() || slices.ContainsFunc(j.uses, func(use lockfile.Use) bool { return use.Server.Package != nil || use.Server.Tools.Pin })
}

func (j *job) run(ctx context.Context) {
	if j.pinSources(ctx); j.unresolved && !j.Check {
		return
	}
	j.takeSnapshots(ctx)
	// An upgrade whose tools cannot be listed is not taken: it may well not start.
	if len(j.Failures) > 0 && j.upgrading {
		j.upgrading = false
		snapshots := j.own.Snapshots
		j.reset()
		j.pinSources(ctx)
		for key := range snapshots {
			if recorded, ok := j.old.Snapshots[key]; ok {
				j.own.Snapshots[key] = recorded
			}
		}
		j.Tools = nil
	}
}

func (j *job) pinSources(ctx context.Context) {
	for _, use := range j.uses {
		if err := j.pinSource(ctx, use); err != nil {
			j.fail(use.Key, err)
			j.unresolved = true
			return
		}
	}
}

func (j *job) pinSource(ctx context.Context, use lockfile.Use) error {
	wanted := use.Server.Package
	if wanted != nil && wanted.Ecosystem == spec.Registry {
		listing, ok := j.own.Listing(use, wanted.Request)
		if !ok {
			var err error
			if listing, ok, err = j.pinListing(ctx, use, wanted.Request); !ok || err != nil {
				return err
			}
			j.own.Listings[use.Key] = listing
		}
		translated, err := j.own.Translate(listing, use.Server.Definition)
		if err != nil {
			return err
		}
		wanted = translated.Package
	}
	if wanted == nil {
		return nil
	}
	if _, shared := j.own.Package(use, *wanted); shared {
		return nil
	}
	pkg, ok, err := j.pinPackage(ctx, use, *wanted)
	if ok && err == nil {
		j.own.Packages[use.Key] = pkg
	}
	return err
}

// pinnedBefore finds the old entry of a use, or else any other that fits, so that renaming a
// server does not move its pin.
func pinnedBefore[Entry any](table map[string]Entry, use lockfile.Use, fits func(Entry) bool) (Entry, bool) {
	if entry, ok := table[use.Key]; ok && fits(entry) {
		return entry, true
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if fits(table[key]) {
			return table[key], true
		}
	}
	var none Entry
	return none, false
}

// pinPackage reports false if a check finds that there is no entry.
func (j *job) pinPackage(ctx context.Context, use lockfile.Use, wanted spec.Package) (lockfile.Package, bool, error) {
	if _, err := lockfile.ParseRequest(wanted.Ecosystem, wanted.Request); err != nil {
		return lockfile.Package{}, false, err
	}
	old, pinned := pinnedBefore(j.old.Packages, use, func(p lockfile.Package) bool { return p.Ecosystem == wanted.Ecosystem && p.Request == wanted.Request })
	var tree []byte
	var treeErr error
	if pinned && old.Ecosystem != spec.OCI {
		tree, treeErr = j.old.Tree(old)
	}
	switch {
	case j.Check && !pinned:
		j.problem(use.Key, Unlocked, "%s = %q is not locked", wanted.Ecosystem, wanted.Request)
		return old, false, nil
	case j.Check && treeErr != nil:
		j.problem(use.Key, Unlocked, "%v", treeErr)
		return old, true, nil
	case j.Check:
		j.auditPackage(ctx, use, old, tree)
		return old, true, nil
	case pinned && !j.upgrading && treeErr == nil:
		return old, true, nil
	}
	asked := wanted
	restoring := pinned && !j.upgrading
	if restoring {
		asked.Request = old.Name + "@" + old.Version
		j.warn(use.Key, "%v, so the dependencies of %s were resolved again", treeErr, asked.Request)
	}
	resolved, err := j.resolved.get(string(asked.Ecosystem)+" "+asked.Request, func() (*resolve.Resolved, error) {
		return resolve.Package(ctx, j.machine(use), asked)
	})
	if err != nil {
		return old, false, fmt.Errorf("%s: %w", display.Line(mask.Text(asked.Request)), err)
	}
	pkg := resolved.Package
	if pkg.Request = wanted.Request; resolved.Tree != nil {
		pkg.Tree = j.own.Add(lockfile.TreePart(pkg.Ecosystem, "").Kind, resolved.Tree)
	}
	for _, warning := range resolved.Warnings {
		j.warn(use.Key, "%s", warning)
	}
	if pinned && pkg.Version == old.Version && slices.ContainsFunc(old.Hashes, func(hash string) bool { return !slices.Contains(pkg.Hashes, hash) }) {
		if restoring {
			return old, false, upstream.HashMismatch.Errorf("%s has another hash than when it was locked", asked.Request).
				WithHint("find out why before you run mcpctl lock --upgrade")
		}
		j.warn(use.Key, "%s %s has another hash than when it was locked", pkg.Name, pkg.Version)
	}
	return pkg, true, nil
}

func (j *job) machine(use lockfile.Use) upstream.Machine {
	return upstream.Machine{Host: j.launcher.Host, Environ: j.launcher.Environ, PassEnv: use.Server.PassEnv, NoBuild: j.NoExec}
}

func (j *job) auditPackage(ctx context.Context, use lockfile.Use, pkg lockfile.Package, tree []byte) {
	key := use.Key
	audit, err := j.audited.get(fmt.Sprint(pkg), func() (*resolve.Audit, error) {
		return resolve.Check(ctx, j.machine(use), pkg, tree)
	})
	if err != nil {
		j.fail(key, fmt.Errorf("%s: %w", pkg.Request, err))
		return
	}
	for _, broken := range audit.Broken {
		if broken.Withdrawn {
			j.problem(key, Withdrawn, "%s was withdrawn", broken.Package)
		} else {
			j.problem(key, HashChanged, "%s has another hash than when it was locked", broken.Package)
		}
	}
	j.newer(Newer{key, pkg.Name, pkg.Version, audit.Wanted, audit.Latest})
}

// pinListing is like pinPackage.
func (j *job) pinListing(ctx context.Context, use lockfile.Use, text string) (lockfile.Listing, bool, error) {
	request, err := lockfile.ParseRequest(spec.Registry, text)
	if err != nil {
		return lockfile.Listing{}, false, err
	}
	old, pinned := pinnedBefore(j.old.Listings, use, func(l lockfile.Listing) bool { return l.Request == text })
	var manifest *registry.Server
	if pinned {
		manifest, _ = j.old.Manifest(old) // If it is gone, it is fetched again.
	}
	switch {
	case j.Check && manifest == nil:
		j.problem(use.Key, Unlocked, "registry = %q is not locked", text)
		return old, false, nil
	case manifest != nil && !j.Check && !j.upgrading:
		return old, true, nil
	}
	entries, err := registry.NewClient(j.launcher.Host).Versions(ctx, request.Name)
	if j.Check {
		if err != nil && fault.From(err).Code != upstream.NotFound {
			j.fail(use.Key, err)
		} else {
			j.auditListing(use.Key, manifest, request.Wanted, entries)
		}
		return old, true, nil
	}
	if err != nil {
		return old, false, err
	}
	if pinned && !j.upgrading {
		request.Wanted = old.Version
	}
	entry, err := registry.Pick(entries, request.Wanted)
	if err != nil {
		return old, false, fmt.Errorf("%s: %w", request.Name, err)
	}
	j.noteStanding(use.Key, entry)
	digest, err := j.own.AddManifest(&entry.Server)
	if err == nil && pinned && !j.upgrading && digest != old.Manifest {
		err = upstream.HashMismatch.Errorf("the registry's entry for %s has changed since it was locked", request.Name).
			WithHint("run mcpctl lock --upgrade %s, and review the change", use.Name)
	}
	return lockfile.Listing{Request: text, Name: request.Name, Version: entry.Server.Version, Manifest: digest}, true, err
}

func (j *job) noteStanding(key string, entry registry.Entry) {
	if entry.Meta.Status == "deprecated" {
		j.warn(key, "%s %s is deprecated. %s", entry.Server.Name, entry.Server.Version, entry.Meta.Message)
	}
}

func (j *job) auditListing(key string, pinned *registry.Server, wanted string, entries []registry.Entry) {
	i := slices.IndexFunc(entries, func(entry registry.Entry) bool { return entry.Server.Version == pinned.Version })
	if i < 0 {
		j.problem(key, Withdrawn, "%s@%s was withdrawn", pinned.Name, pinned.Version)
	} else if j.noteStanding(key, entries[i]); !sameManifest(j.own, pinned, &entries[i].Server) {
		j.problem(key, HashChanged, "the registry's entry for %s@%s has changed since it was locked", pinned.Name, pinned.Version)
	}
	other := func(wanted string) string {
		entry, _ := registry.Pick(entries, wanted)
		if version := entry.Server.Version; version != pinned.Version && versions.Compare(version, pinned.Version) >= 0 {
			return version
		}
		return ""
	}
	j.newer(Newer{key, pinned.Name, pinned.Version, other(wanted), other("latest")})
}

func sameManifest(lock *lockfile.Lock, a, b *registry.Server) bool {
	first, firstErr := lock.AddManifest(a)
	second, secondErr := lock.AddManifest(b)
	return first == second && firstErr == nil && secondErr == nil
}
