package locker

import (
	"context"
	"slices"
	"strings"
	"time"

	"mcpctl/bridge"
	"mcpctl/bridge/oauth"
	"mcpctl/internal/codemode"
	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/secrets"
	"mcpctl/internal/toolsdiff"
	"mcpctl/spec"
)

// listTimeout leaves time for docker or npx to download. A locked package is installed before it.
const listTimeout = 2 * time.Minute

func (j *job) inCodemode() bool { return j.spec.InCodemode(j.server) }

func (j *job) takeSnapshots(ctx context.Context) {
	// A package that is missing or broken cannot be started.
	startable := len(j.Problems) == 0 && !j.unresolved
	for _, use := range j.uses {
		wanted, enabled := use.Key == use.Name && j.inCodemode(), use.Server.Enabled
		for _, other := range j.uses {
			if other.SnapshotKey == use.Key && other.Server.Tools.Pin {
				wanted, enabled = true, enabled || other.Server.Enabled
			}
		}
		if !wanted {
			continue
		}
		if recorded, ok := j.old.Snapshots[use.Key]; ok {
			j.own.Snapshots[use.Key] = recorded
		}
		if startable {
			j.takeSnapshot(ctx, use, enabled)
		}
	}
}

func (j *job) takeSnapshot(ctx context.Context, use lockfile.Use, enabled bool) {
	before, err := j.old.Snapshot(use.Key)
	first := err != nil
	if first {
		before = &lockfile.Snapshot{}
	}
	if first && j.Check && enabled {
		j.problem(use.Key, Unlocked, "%v", err)
	}
	// A server that is turned off is started only to give it its first snapshot, or a new version's.
	if first && j.Check || !first && !enabled && !j.upgrading {
		return
	}
	// Even under launch = "direct", the tools are those of the locked tree.
	server := *use.Server
	server.Launch, use.Server = spec.Auto, &server
	definition, err := j.own.Source(use)
	if err != nil {
		j.fail(use.Key, err)
		return
	}
	kept := "its snapshot is kept"
	if first {
		kept = "it has no snapshot yet"
	}
	if j.NoExec && startsProgram(&definition) {
		j.warn(use.Key, "skipped for --no-exec; %s", kept)
		return
	}
	after, err := j.list(ctx, use, &definition, before)
	var recorded lockfile.Recorded
	if err == nil {
		recorded, err = j.own.AddSnapshot(after)
	}
	switch {
	case err != nil && (!enabled || j.skipsMissingAuth() && lacksAuth(err)):
		j.warn(use.Key, "skipped; %s: %s", kept, unnamed(use.Key, err))
		return
	case err != nil:
		j.fail(use.Key, err)
		return
	}
	// The stored form is compared, so that the details do not depend on the server's key order.
	j.own.Snapshots[use.Key] = recorded
	if !first && recorded == j.old.Snapshots[use.Key] {
		return
	}
	if after, err = j.own.Snapshot(use.Key); err != nil {
		j.fail(use.Key, err)
		return
	}
	if diff := toolsdiff.Compare(use.Key, before.Tools, after.Tools); len(diff.Changes) > 0 {
		if use.Key == use.Name && j.inCodemode() {
			codemode.FlagRenames(&diff, before.Tools, after.Tools)
		}
		j.Tools = append(j.Tools, Tools{Diff: diff, First: first, Before: j.old.Snapshots[use.Key].Digest})
	} else if j.Check {
		// Resources and prompts come and go, and pin nothing.
		j.own.Snapshots[use.Key] = j.old.Snapshots[use.Key]
	}
}

func (j *job) list(ctx context.Context, use lockfile.Use, definition *spec.Definition, before *lockfile.Snapshot) (*lockfile.Snapshot, error) {
	definition.Tools, definition.Timeout = spec.Tools{}, 0
	server, err := j.launcher.Prepare(ctx, use.Name, definition)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	session, err := server.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	snapshot := &lockfile.Snapshot{}
	if snapshot.Tools, err = session.Tools(ctx); err != nil {
		return nil, server.Explain(err)
	}
	if use.Key == use.Name && j.inCodemode() {
		if snapshot.Resources, err = session.Resources(ctx); err != nil {
			snapshot.Resources = before.Resources
			j.warn(use.Key, "cannot list its resources: %s", server.Conceal(err.Error()))
		}
		if snapshot.Prompts, err = session.Prompts(ctx); err != nil {
			snapshot.Prompts = before.Prompts
			j.warn(use.Key, "cannot list its prompts: %s", server.Conceal(err.Error()))
		}
	}
	return snapshot, refuseSecrets(snapshot, server)
}

func startsProgram(definition *spec.Definition) bool {
	for text := range definition.Texts() {
		if slices.ContainsFunc(*text, func(p spec.Part) bool { return p.Secret != nil && p.Secret.Command != nil }) {
			return true
		}
	}
	return definition.Transport == spec.Stdio
}

func (j *job) skipsMissingAuth() bool {
	return j.SkipMissingAuth || slices.ContainsFunc([]string{"CI", "GITHUB_ACTIONS"}, func(name string) bool {
		return !slices.Contains([]string{"", "0", "false"}, strings.ToLower(j.launcher.Host.Getenv(name)))
	})
}

func lacksAuth(err error) bool {
	return slices.Contains([]fault.Code{bridge.NeedsSignIn, oauth.SignInFailed, secrets.VariableUnset, secrets.SecretFailed}, fault.From(err).Code)
}
