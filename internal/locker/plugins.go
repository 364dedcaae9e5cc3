package locker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/plugins"
	"mcpctl/internal/upstream"
	"mcpctl/spec"
)

// pluginJob pins one plugin.
type pluginJob struct {
	*update
	fetcher *plugins.Fetcher
	block   spec.Plugin
	// pin is nil if there is none.
	pin *lockfile.Plugin
	Findings
}

// pinPlugins comes before the servers' jobs, and adds the plugins' servers to a copy of the spec.
func (u *update) pinPlugins(ctx context.Context) error {
	fetcher := u.launcher.Plugins(u.spec.Dir)
	defer fetcher.Close()
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for _, block := range u.spec.Plugins {
		if names(u.Only, block) {
			j := &pluginJob{update: u, fetcher: fetcher, block: block}
			u.pluginJobs = append(u.pluginJobs, j)
			group.Go(func() error {
				if err := j.run(ctx); err != nil {
					j.fail(block.Name, err)
					j.Failures[0].Plugin = true
				}
				return ctx.Err()
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	u.pins = map[string]lockfile.Plugin{}
	if len(u.Only) > 0 {
		maps.Copy(u.pins, u.old.Plugins)
		maps.DeleteFunc(u.pins, func(name string, _ lockfile.Plugin) bool {
			return slices.Contains(u.Only, name) && !slices.ContainsFunc(u.spec.Plugins, func(p spec.Plugin) bool { return p.Name == name })
		})
	}
	for _, j := range u.pluginJobs {
		if j.pin != nil {
			u.pins[j.block.Name] = *j.pin
		}
	}
	expanded := *u.spec
	expanded.Servers, u.spec = slices.Clone(u.spec.Servers), &expanded
	// A plugin without a pin has been reported, or is not among those to lock.
	if _, err := plugins.Bind(u.spec, u.launcher.Host, u.pins); err != nil && fault.From(err).Code != lockfile.Stale {
		return err
	}
	return nil
}

// names reports whether a list of names is empty, or has the plugin.
func names(list []string, block spec.Plugin) bool {
	return len(list) == 0 || slices.Contains(list, block.Name)
}

func (j *pluginJob) run(ctx context.Context) error {
	name, request := j.block.Name, plugins.Request(j.block, j.launcher.Host, j.spec.Dir)
	old, pinned := j.old.Plugins[name]
	if pinned = pinned && old.PluginRequest == request; pinned {
		j.pin = &old
	}
	switch {
	case j.Check && !pinned:
		j.problem(name, Unlocked, "the plugin is not locked")
		return nil
	case j.Check:
		return j.audit(ctx)
	// A local folder has no older state to stay at.
	case pinned && old.Commit != "" && (!j.Upgrade || !names(j.UpgradeOnly, j.block)):
		return nil
	}
	fresh, err := j.fetcher.Pin(ctx, name, request)
	if err != nil {
		return err
	}
	if pinned && old.Tree == fresh.Tree && old.Repository == fresh.Repository && old.Folder == fresh.Folder {
		// A marketplace's commit moves with each of its other plugins. The old one stays while it can be fetched.
		if fresh.Commit != old.Commit && j.fetcher.Verify(ctx, j.fetcher.Store.Files(name, old)) == nil {
			fresh.Commit = old.Commit
		}
	} else {
		for _, warning := range fresh.Warnings {
			j.warn(name, "%s", warning)
		}
	}
	// Unlike the others, the user can put this right, and may have just tried to.
	if fresh.Pointers != "" {
		j.warn(name, "%s", fresh.Pointers)
	}
	j.pin = &fresh.Plugin
	return j.fetcher.Store.Hold(j.fetcher.Store.Files(name, fresh.Plugin), j.spec)
}

// audit checks that the pinned files are still to be had.
func (j *pluginJob) audit(ctx context.Context) error {
	err := j.fetcher.Verify(ctx, j.fetcher.Store.Files(j.block.Name, *j.pin))
	if err != nil && fault.From(err).Code == upstream.HashMismatch {
		j.problem(j.block.Name, HashChanged, "%v", err)
		return nil
	}
	return err
}

func (u *update) pluginFailed() bool {
	return slices.ContainsFunc(u.pluginJobs, func(j *pluginJob) bool { return len(j.Failures) > 0 })
}

func describePlugin(p, _ lockfile.Plugin) string {
	version := "files " + short(p.Tree)
	if p.Commit != "" {
		version = fmt.Sprintf("commit %.12s", p.Commit)
	}
	var counts []string
	for i, n := range []int{len(p.Servers), len(p.Skills), len(p.Commands), len(p.Agents)} {
		if n > 0 {
			counts = append(counts, display.Count(n, []string{"server", "skill", "command", "agent"}[i]))
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("plugin at %s (%s)", version, strings.Join(counts, ", ")), " ()")
}
