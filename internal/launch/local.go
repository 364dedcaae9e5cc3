package launch

import (
	"context"
	"os"
	"slices"
	"strings"

	"mcpctl/bridge"
	"mcpctl/internal/mask"
	"mcpctl/internal/program"
	"mcpctl/internal/secrets"
	"mcpctl/spec"
)

func (l Launcher) local(ctx context.Context, s *Server, definition *spec.Definition, resolver *secrets.Resolver) error {
	env, err := l.environment(ctx, definition, resolver)
	if err != nil {
		return err
	}
	argv := make([]string, 1+len(definition.Args))
	for i, text := range append([]spec.Text{definition.Command}, definition.Args...) {
		if argv[i], err = resolver.Text(ctx, text); err != nil {
			return err
		}
	}
	dir, err := l.workingDir(ctx, definition, resolver)
	if err != nil {
		return err
	}
	if definition.Package != nil {
		if argv, env, err = l.packageCommand(ctx, definition, argv[1:], env); err != nil {
			return err
		}
	}
	found, err := program.Find(l.Host, argv, definition.Dir, env)
	if err != nil {
		// People put a whole command line there, with its keys. Explain hides what a reference gave.
		if _, isLiteral := definition.Command.AsLiteral(); isLiteral && definition.Package == nil {
			argv[0] = mask.Text(argv[0])
		}
		return bridge.CommandNotFound.Errorf("cannot start %s: %w", argv[0], err).
			WithHint("install it, or give its full path: a client started from the desktop does not have your shell's PATH")
	}
	s.Endpoint.Program = &bridge.Program{Path: found.Path, Args: found.Args, Env: found.Env, Dir: dir, Stderr: l.Stderr}
	return nil
}

func (l Launcher) workingDir(ctx context.Context, definition *spec.Definition, resolver *secrets.Resolver) (string, error) {
	cwd, err := resolver.Text(ctx, definition.Cwd)
	if err != nil || cwd == "" && l.ForClient {
		return "", err
	}
	dir := l.Host.Resolve(definition.Dir, cwd)
	if info, err := os.Stat(dir); dir != "" && (err != nil || !info.IsDir()) {
		return "", bridge.CommandNotFound.Errorf("cannot start in %s: no such folder", dir).WithHint("create it, or change the server's cwd")
	}
	return dir, nil
}

func (l Launcher) environment(ctx context.Context, definition *spec.Definition, resolver *secrets.Resolver) (program.Environ, error) {
	env := secrets.Inherited(l.Environ, definition.PassEnv)
	if !l.ForClient {
		env = env.Keep(func(name, _ string) bool { return isBasic(name) || slices.Contains(definition.PassEnv, name) })
	} else if l.Inherits != nil {
		// The clients' lists were taken on Linux. On Windows, no program starts without the basics.
		env = env.Keep(func(name, _ string) bool { return l.Inherits(name) || l.Host.OS == "windows" && isBasic(name) })
	}
	for _, pair := range definition.Env {
		value, err := resolver.Text(ctx, pair.Value)
		if err != nil {
			return nil, err
		}
		env = env.With(pair.Name, value)
	}
	return env, nil
}

// isBasic reports whether programs need a variable to run at all, or to reach the network.
func isBasic(name string) bool {
	switch name = strings.ToUpper(name); name {
	case "HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER",
		"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
		"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE", "PROGRAMDATA",
		"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE", "WINDIR":
		return true
	default:
		return strings.HasPrefix(name, "LC_")
	}
}
