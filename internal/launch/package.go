package launch

import (
	"context"
	"path/filepath"

	"mcpctl/internal/install"
	"mcpctl/internal/program"
	"mcpctl/spec"
)

// Installs is the cache that locked packages start from.
func (l Launcher) Installs() install.Cache {
	return install.Cache{Host: l.Host, Environ: l.Environ, StateDir: l.StateDir, Log: l.Stderr, AfterInstall: l.AfterInstall}
}

// packageCommand returns the argv and environment that start definition.Package, installing it
// first if need be. args and env are the server's own, resolved, so an installer must not get them.
func (l Launcher) packageCommand(ctx context.Context, definition *spec.Definition, args []string, env program.Environ) ([]string, program.Environ, error) {
	cache := l.Installs()
	cache.PassEnv = definition.PassEnv
	// A server's own PATH is how a client without the shell's is told where node is.
	if own, inherited := env.Get("PATH"), l.Environ.Get("PATH"); own != inherited {
		cache.Environ = l.Environ.With("PATH", own+string(filepath.ListSeparator)+inherited)
	}
	installed, err := cache.Ensure(ctx, *definition.Package, install.Source{SpecDir: definition.Dir, Read: l.Trees})
	if err != nil {
		return nil, nil, err
	}
	argv, env := cache.Command(installed, args, env)
	return argv, env, installed.Hold()
}
