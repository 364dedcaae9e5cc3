// Package launch turns a server's definition into something that can be started or dialled. It is
// the one place where references get their values, for every command that reaches a server.
package launch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"mcpctl/bridge"
	"mcpctl/bridge/oauth"
	"mcpctl/internal/host"
	"mcpctl/internal/keyring"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/program"
	"mcpctl/internal/secrets"
	"mcpctl/internal/terminal"
	"mcpctl/spec"
)

// Launcher holds what the servers of one command have in common. It may be used concurrently.
type Launcher struct {
	Host     host.Host
	StateDir string
	// Environ is where references are looked up, and what a local server's environment is made from.
	Environ program.Environ
	// ForClient starts a local server as a client would: in this folder and with all of Environ.
	// Otherwise mcpctl is the client, and it starts in the spec's folder with a minimal environment.
	ForClient bool
	// Inherits, if set, limits that to the variables that a certain client lets through.
	Inherits func(name string) bool
	// Browser is how to sign in when a server asks. If it is nil, stored tokens are still used.
	Browser oauth.Browser
	// Keyring is nil if there is none.
	Keyring    keyring.Store
	ClientInfo bridge.ClientInfo
	// Stderr receives a local server's stderr and mcpctl's own notes. Nil discards them.
	Stderr io.Writer
	// Trees, if set, reads the dependency trees that are not in a definition's folder.
	Trees lockfile.ReadFile
	// AfterInstall, if set, is called when a package had to be installed.
	AfterInstall func()
}

// New returns a Launcher for this process, with mcpctl as the client and no browser.
func New(h host.Host, client bridge.ClientInfo) Launcher {
	l := Launcher{Host: h, StateDir: h.StateDir(), Environ: program.Environ(os.Environ()).WithExtraPath(), ClientInfo: client}
	if h.Getenv("MCPCTL_KEYRING") != "off" {
		l.Keyring = keyring.System{}
	}
	return l
}

// Introducing returns l with the fields that a spec's client_info sets.
func (l Launcher) Introducing(info spec.ClientInfo) Launcher {
	l.ClientInfo = bridge.ClientInfo{Name: cmp.Or(info.Name, l.ClientInfo.Name), Version: cmp.Or(info.Version, l.ClientInfo.Version)}
	return l
}

// Server is a definition with its references resolved.
type Server struct {
	Name     string
	Endpoint bridge.Endpoint
	// Options hold the definition's timeout and tool policy.
	Options bridge.Options

	client bridge.ClientInfo
	// signIn is nil for a local server, and for one with an Authorization header.
	signIn  *oauth.Authorizer
	secrets []string
	// credentials are those of secrets that are more than a setting.
	credentials []string
	// later, if set, finds more secrets when there is something to conceal.
	later func() ([]string, error)
}

// Prepare resolves the definition of the server called name, which is empty for a bare URL. It
// runs secret commands and installs a package, but does not start the server.
func (l Launcher) Prepare(ctx context.Context, name string, definition *spec.Definition) (*Server, error) {
	tools := definition.Tools
	s := &Server{Name: name, client: l.ClientInfo, Options: bridge.Options{
		Timeout: definition.Timeout,
		Tools:   bridge.ToolPolicy{Allow: tools.Allow, Deny: tools.Deny, Pin: tools.Pin, Pinned: tools.Pinned},
	}}
	s.Options.Conceal = s.Conceal
	if l.Stderr != nil {
		s.Options.Log = concealingLog{s, l.Stderr}
	}
	definition, err := l.withPluginFiles(ctx, definition)
	if err != nil {
		return nil, s.Explain(err)
	}
	resolver := &secrets.Resolver{Host: l.Host, Dir: definition.Dir, EnvFiles: definition.EnvFiles, Environ: l.Environ, Keyring: l.Keyring}
	prepare := l.remote
	if definition.Transport == spec.Stdio {
		prepare = l.local
	}
	err = prepare(ctx, s, definition, resolver)
	s.credentials = resolver.Credentials()
	if s.secrets = append(s.secrets, resolver.Values()...); err != nil {
		return nil, s.Explain(err)
	}
	return s, nil
}

// Serve is `mcpctl run`: it serves the client on this process's streams until that is done, and
// returns the status to exit with. A local server that needs no relay replaces this process.
func (s *Server) Serve(ctx context.Context) (status int, err error) {
	policy := s.Options.Tools
	if p := s.Endpoint.Program; p != nil && s.Options.Timeout == 0 && policy.Allow == nil && len(policy.Deny) == 0 && !policy.Pin {
		if status, err = (program.Program{Path: p.Path, Args: p.Args, Env: p.Env, Dir: p.Dir}).Become(); err != nil {
			err = bridge.CommandNotFound.Errorf("cannot start %s: %w", p.Path, err)
		}
		return status, s.Explain(err)
	}
	// A write to a client that has gone must fail, not kill the relay before it ends its session.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := UntilSignal(ctx)
	defer stop()
	err = bridge.Relay(ctx, os.Stdin, os.Stdout, s.Endpoint, s.Options)
	if exit, ok := errors.AsType[*bridge.ExitError](err); ok {
		return exit.Code, nil
	}
	return 0, s.Explain(err)
}

// UntilSignal returns a context that ends when this process is asked to. A local server has a
// process group of its own, so it is stopped by closing its session and not by the signal.
func UntilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	ctx, cancel := context.WithCancelCause(ctx)
	context.AfterFunc(signalled, func() { cancel(terminal.Cancelled.Errorf("cancelled")) })
	return ctx, stop
}
