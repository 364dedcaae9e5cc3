package workspace

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mcpctl/internal/ledger"
	"mcpctl/internal/plugins"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

func (w *Workspace) pluginStore() plugins.Store { return plugins.StoreIn(w.Host.StateDir()) }

// pluginLinks returns the links to the plugins' skills, commands and agents with the files that
// keep them out of git, and a failure for each target that cannot have them without widening another's role.
func (w *Workspace) pluginLinks(filter plan.Filter) (artifacts []plan.Artifact, failures []plan.Failure) {
	if len(w.plugins) == 0 {
		return nil, nil
	}
	store := w.pluginStore()
	for _, target := range w.Spec.Targets {
		folder := w.addonFolder(target)
		if folder == "" {
			continue
		}
		for _, p := range w.plugins {
			if !w.Spec.Gets(target, p.Block) {
				continue
			}
			links := store.Links(p.Install, folder, providers.Find(target.Type).Addons().Dialect)
			held := slices.IndexFunc(w.Spec.Targets, func(t spec.Target) bool {
				return t.Role != "" && !w.Spec.Gets(t, p.Block) && w.addonFolder(t) == folder
			})
			if held >= 0 && len(links) > 0 {
				if filter.Selects(target) && slices.Contains(w.selectedPlugins(filter), p) {
					err := plan.SharedFile.Errorf("%s is not to get the skills of %s, but reads the same folder as %s", w.Spec.Targets[held].ID, p.Block.Name, target.ID).
						WithHint("give the plugin to both or to neither, or give one of the clients another scope")
					failures = append(failures, plan.NewFailure(target.ID, folder, p.Block.Name, err))
				}
				continue
			}
			for _, link := range links {
				artifacts = append(artifacts, plan.Artifact{Client: target.ID, Server: p.Block.Name, Scope: target.Scope, Path: link.Path, Link: link.Target})
			}
		}
	}
	return append(artifacts, w.ignoreFiles(artifacts, filter)...), failures
}

// ignoreFiles returns a .gitignore for each folder of a project's links, once for each client that has links there.
func (w *Workspace) ignoreFiles(links []plan.Artifact, filter plan.Filter) (files []plan.Artifact) {
	paths, clients := map[string][]string{}, map[string][]string{}
	for _, link := range links {
		if dir := filepath.Dir(link.Path); link.Scope == spec.Project {
			paths[dir], clients[dir] = append(paths[dir], link.Path), append(clients[dir], link.Client)
		}
	}
	// The links of a plugin that has left the spec stay while a filter passes over it.
	if records, err := w.Records(); err == nil && len(filter.Servers) > 0 { // A plan reports a broken ledger.
		for path, record := range records.Ledgers.User.Artifacts {
			if dir := filepath.Dir(path); paths[dir] != nil && record.Server != "" && !slices.Contains(filter.Servers, record.Server) {
				paths[dir] = append(paths[dir], path)
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(paths)) {
		content := plugins.Ignore(paths[dir])
		if content == nil {
			continue
		}
		for _, client := range slices.Compact(clients[dir]) {
			files = append(files, plan.Artifact{Client: client, Scope: spec.Project, Path: filepath.Join(dir, plugins.IgnoreName), Content: content, IgnoresLinks: true})
		}
	}
	return files
}

// addonFolder is where a target's links go, or "".
func (w *Workspace) addonFolder(target spec.Target) string {
	// A config in a place of its own says nothing about where that client's other files are.
	if target.Path != "" {
		return ""
	}
	return providers.Find(target.Type).Addons().Folder(target.Scope, w.Host, w.Spec.Dir)
}

// WithPluginServers lets a plugin's name in a filter stand for its servers too.
func (w *Workspace) WithPluginServers(names []string) []string {
	for _, server := range w.Spec.Servers {
		if server.Plugin != "" && slices.Contains(names, server.Plugin) && !slices.Contains(names, server.Name) {
			names = append(slices.Clip(names), server.Name)
		}
	}
	return names
}

// selectedPlugins returns those that a filter leaves something of.
func (w *Workspace) selectedPlugins(filter plan.Filter) []*plugins.Plugin {
	return slices.DeleteFunc(slices.Clone(w.plugins), func(p *plugins.Plugin) bool {
		return len(filter.Servers) > 0 && !slices.ContainsFunc(filter.Servers, func(name string) bool {
			server := w.Spec.Server(name)
			return name == p.Block.Name || server != nil && server.Plugin == p.Block.Name
		})
	})
}

// missingPlugins returns a change for each plugin that the store lacks although links or entries
// lead into it. One that p writes links or entries for shows as those.
func (w *Workspace) missingPlugins(p *plan.Plan, links []plan.Artifact) (changes []plan.Change) {
	store, filter := w.pluginStore(), p.Actual.Filter
	for _, plugin := range w.selectedPlugins(filter) {
		if store.Has(plugin.Install) {
			continue
		}
		name := plugin.Block.Name
		needs := func(t spec.Target) bool {
			// At other scopes an entry's first start fetches the files.
			return filter.Selects(t) && (slices.ContainsFunc(links, func(l plan.Artifact) bool { return l.Client == t.ID && l.Server == name }) ||
				t.Scope == spec.User && slices.ContainsFunc(w.Spec.Servers, func(s *spec.Server) bool {
					return s.Plugin == name && s.PluginFiles != nil && w.Spec.ServerFor(s, t) != nil
				}))
		}
		if slices.ContainsFunc(w.Spec.Targets, needs) && !p.Writes(w.WithPluginServers([]string{name})) {
			changes = append(changes, plan.Change{
				Client: "mcpctl", Scope: spec.User, File: store.Path(), Server: name,
				Kind: plan.KindFile, Action: plan.Add, Reason: plan.Drift, Note: "the plugin's files are missing from the cache",
			})
		}
	}
	return changes
}

// FetchPlugins puts into the store all that p's entries and links will lead to. It returns the
// plugins for which that failed.
func (w *Workspace) FetchPlugins(ctx context.Context, p *plan.Plan) (unfetched []plan.Unavailable) {
	var installs []plugins.Install
	for _, plugin := range w.selectedPlugins(p.Actual.Filter) {
		installs = append(installs, plugin.Install)
	}
	// A rollback has no lock, and brings back paths into plugins that may have been removed.
	var written map[string]string
	if w.Lock == nil {
		written = p.Written()
		installs = w.pluginStore().Mentioned(strings.Join(slices.Collect(maps.Values(written)), ""))
	}
	for i, err := range w.provide(ctx, installs) {
		name := installs[i].Files.Name
		// One plugin's files may be installed in several ways.
		if err == nil || slices.ContainsFunc(unfetched, func(u plan.Unavailable) bool { return u.Names[0] == name }) {
			continue
		}
		names := w.WithPluginServers([]string{name})
		for server, text := range written {
			if installs[i].MentionedIn(text) {
				names = append(names, server)
			}
		}
		unfetched = append(unfetched, plan.Unavailable{Names: names, Err: err})
	}
	return unfetched
}

// FetchPluginsOf puts into the store the plugins whose files servers need.
func (w *Workspace) FetchPluginsOf(ctx context.Context, servers []*spec.Server) error {
	var installs []plugins.Install
	for _, plugin := range w.plugins {
		if slices.ContainsFunc(servers, func(s *spec.Server) bool { return s.Plugin == plugin.Block.Name && s.PluginFiles != nil }) {
			installs = append(installs, plugin.Install)
		}
	}
	return errors.Join(w.provide(ctx, installs)...)
}

// provide returns an error or nil for each install.
func (w *Workspace) provide(ctx context.Context, installs []plugins.Install) []error {
	if len(installs) == 0 {
		return nil
	}
	fetcher := w.Launcher().Plugins(w.Spec.Dir)
	defer fetcher.Close()
	errs := make([]error, len(installs))
	var group errgroup.Group
	group.SetLimit(maxParallelInstalls)
	for i, install := range installs {
		group.Go(func() error {
			errs[i] = fetcher.Provide(ctx, install, w.Spec)
			return nil
		})
	}
	_ = group.Wait()
	return errs
}

// ReleasePlugins removes the plugins that the spec no longer uses, after an apply or a destroy.
func (w *Workspace) ReleasePlugins(done *plan.Plan) {
	partial := len(done.Failures)+len(done.Actual.Filter.Clients)+len(done.Actual.Filter.Servers) > 0
	w.pluginStore().Release(w.Spec, w.plugins, func(name string) bool {
		// Some client may still lead into a plugin that the run left out.
		return partial && (slices.ContainsFunc(w.Spec.Plugins, func(p spec.Plugin) bool { return p.Name == name }) || mayHold(done.Actual.Ledgers, name))
	})
}

// mayHold reports whether some managed entry or link is named like one of a plugin's.
func mayHold(ledgers ledger.Set, plugin string) bool {
	for _, l := range ledgers.All() {
		for _, file := range l.Files {
			for name := range file.Entries {
				if strings.HasPrefix(name+"-", plugin+"-") {
					return true
				}
			}
		}
		for _, artifact := range l.Artifacts {
			if artifact.Server == plugin {
				return true
			}
		}
	}
	return false
}
