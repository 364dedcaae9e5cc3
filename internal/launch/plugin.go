package launch

import (
	"context"

	"mcpctl/internal/plugins"
	"mcpctl/internal/terminal"
	"mcpctl/spec"
)

// Plugins fetches the plugins of the spec in dir. The caller closes it.
func (l Launcher) Plugins(dir string) *plugins.Fetcher {
	return &plugins.Fetcher{Host: l.Host, Environ: l.Environ, Store: plugins.StoreIn(l.StateDir), Dir: dir, MayPrompt: terminal.CanAsk()}
}

// withPluginFiles fetches the files that a plugin's server needs, and gives a shared definition
// this user's paths to them.
func (l Launcher) withPluginFiles(ctx context.Context, definition *spec.Definition) (*spec.Definition, error) {
	if definition.PluginFiles == nil {
		return definition, nil
	}
	fetcher := l.Plugins(definition.Dir)
	defer fetcher.Close()
	if store := definition.PluginFiles.Store; store != spec.AnyPluginStore {
		fetcher.Store = plugins.StoreAt(store)
	}
	return new(definition.InPluginStore(fetcher.Store.Path())), fetcher.Ensure(ctx, *definition.PluginFiles)
}
