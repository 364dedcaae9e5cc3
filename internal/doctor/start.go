package doctor

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpctl/bridge/oauth"
	"mcpctl/internal/definitions"
	"mcpctl/internal/inventory"
	"mcpctl/internal/launch"
	"mcpctl/internal/program"
	"mcpctl/internal/secrets"
	"mcpctl/internal/workspace"
	"mcpctl/providers"
	"mcpctl/spec"
)

// clientLauncher has the environment of a client that was started from this shell.
func clientLauncher(w *workspace.Workspace) launch.Launcher {
	l := w.Launcher()
	l.ForClient = true
	if w.Host.Pinned {
		l.Environ = l.Environ.Keep(func(name, _ string) bool { return name != "XDG_STATE_HOME" }).With("HOME", w.Host.Home)
		if w.Host.OS == "windows" {
			l.Environ = l.Environ.With("USERPROFILE", w.Host.Home)
		}
	}
	return l
}

// isRun reports whether an entry starts `mcpctl run`, in any of its forms.
func isRun(entry *providers.Decoded) bool {
	_, applied := definitions.ParseCall(&entry.Definition)
	return applied || strings.TrimSuffix(filepath.Base(entry.Command.String()), ".exe") == "mcpctl"
}

// prepare resolves an entry as its client would. A client's own references are only variables,
// so this starts nothing.
func (e *examination) prepare(ctx context.Context, entry *inventory.Entry) *probe {
	l, environment := e.launcher, entry.Provider.Environment
	if !environment.Unknown {
		l.Inherits = environment.Inherits
	}
	server, err := l.Prepare(ctx, "", e.asStarted(entry))
	if err != nil {
		return &probe{err: err}
	}
	server.Options.HandshakeFirst = true
	server.ConcealToo(literalValues(entry)...)
	if p := server.Endpoint.Program; p == nil {
		server.Endpoint.Auth = nil // The client does not have mcpctl's tokens.
	} else if isRun(entry.Decoded) {
		p.Env = program.Environ(p.Env).With("BROWSER", oauth.NoBrowser)
		if l.Keyring == nil {
			p.Env = program.Environ(p.Env).With("MCPCTL_KEYRING", "off")
		}
		server.ConcealLater(sync.OnceValues(func() ([]string, error) { return e.valuesBehind(ctx, entry, p.Env) }))
	}
	return &probe{server: server, summary: entry.Summary}
}

// asStarted returns the definition that makes a Launcher do what the client does with an entry.
func (e *examination) asStarted(entry *inventory.Entry) *spec.Definition {
	d := entry.Decoded.Definition
	d.Timeout, d.Tools = 0, spec.Tools{}
	if d.Transport != spec.Stdio {
		return &d
	}
	if d.Dir = e.cwd; entry.Scope == spec.Project {
		d.Dir = e.Spec.Dir
	}
	// No shell is involved, so in the clients that were run a tilde is a folder's name.
	for _, path := range []*spec.Text{&d.Command, &d.Cwd} {
		if entry.Provider.Verified == providers.Connected && strings.HasPrefix(path.String(), "~") {
			*path = spec.Literal("./").Append(*path...)
		}
	}
	if cwd, isLiteral := d.Cwd.AsLiteral(); isLiteral {
		d.Dir = e.Host.Resolve(d.Dir, cwd)
		d.Cwd = spec.Literal(d.Dir)
	}
	d.Env = slices.DeleteFunc(slices.Clone(d.Env), func(pair spec.Pair) bool {
		// What is only forwarded to `mcpctl run` may be unset: that knows of defaults and env files.
		unset := isRun(entry.Decoded) && len(pair.Value) == 1 && pair.Value[0].Env != "" && pair.Value[0].Default == nil &&
			secrets.Forwarded(e.launcher.Environ, pair.Value[0].Env) == ""
		return unset || pair.Name != "PATH" && entry.Provider.Environment.Refused.Match(pair.Name)
	})
	for i, pair := range d.Env {
		if entry.Provider.Environment.Refused.Match(pair.Name) { // VS Code adds a PATH to its own.
			d.Env[i].Value = spec.Literal(e.launcher.Environ.Get("PATH") + string(filepath.ListSeparator)).Append(pair.Value...)
		}
	}
	return &d
}

// needsShellPath reports whether a desktop app's entry names a command that is in none of the
// system's folders. A project's entry is left alone, as it must not hold this machine's paths.
func (e *examination) needsShellPath(entry *inventory.Entry) bool {
	command, isLiteral := entry.Decoded.Command.AsLiteral()
	if !entry.Provider.Desktop || e.Host.OS == "windows" || entry.Scope == spec.Project || !isLiteral || command == "" || strings.Contains(command, "/") ||
		slices.ContainsFunc(entry.Decoded.Env, func(pair spec.Pair) bool { return pair.Name == "PATH" }) {
		return false
	}
	_, err := program.Find(e.Host, []string{command}, "", program.Environ{"PATH=" + program.DesktopPath(e.Host.OS)})
	return err != nil
}

// valuesBehind returns what the references of a `mcpctl run` stood for. Only that process knew
// them, and its server may have repeated one.
func (e *examination) valuesBehind(ctx context.Context, entry *inventory.Entry, environ program.Environ) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	behind := entry.Definition
	if server := e.Spec.Server(entry.Server); server != nil && behind == &entry.Decoded.Definition {
		behind = &server.Definition // The entry names a spec, not a digest.
	}
	resolver := secrets.Resolver{Host: e.Host, Dir: behind.Dir, EnvFiles: behind.EnvFiles, Environ: environ, Keyring: e.launcher.Keyring}
	if resolver.Dir == "" {
		resolver.Dir = e.Spec.Dir
	}
	for text := range behind.Texts() {
		_, _ = resolver.Text(ctx, *text) // What has no value here had none there.
	}
	return resolver.Values(), ctx.Err()
}
