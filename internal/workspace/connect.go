package workspace

import (
	"context"

	"mcpctl/bridge"
	"mcpctl/internal/fault"
	"mcpctl/internal/launch"
	"mcpctl/spec"
)

// ServerDisabled is the code for naming a server that the spec leaves out.
const ServerDisabled fault.Code = "server_disabled"

// Launcher starts and dials servers with mcpctl as their client, under the spec's client_info.
func (w *Workspace) Launcher() launch.Launcher {
	return launch.New(w.Host, launch.Self()).Introducing(w.Spec.ClientInfo)
}

// Connect starts or dials a server of a bound spec. The session obeys the server's timeout and
// tools block, and the caller closes it. For any other definition, use Launcher().Connect.
func (w *Workspace) Connect(ctx context.Context, name string) (*launch.Session, error) {
	server, err := w.Server(name, "")
	if err != nil {
		return nil, err
	}
	return w.Launcher().Connect(ctx, name, &server.Definition)
}

// Tools connects to a server of a bound spec for its tools alone.
func (w *Workspace) Tools(ctx context.Context, name string) ([]bridge.Item, error) {
	session, err := w.Connect(ctx, name)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.Tools(ctx)
}

// OpenServer is OpenBound for the use of one server, which does not fail for want of another's
// entry in the lock. See Workspace.Server for client.
func OpenServer(options Options, name, client string) (*Workspace, *spec.Server, error) {
	w, err := Open(options)
	if err != nil {
		return nil, nil, err
	}
	unbound := w.Bind()
	server, err := w.Server(name, client)
	if unbound != nil && (err != nil || !isBound(&server.Definition)) {
		err = unbound
	}
	return w, server, err
}

func isBound(d *spec.Definition) bool {
	return (d.Package == nil || d.Package.Tree != "") && (!d.Tools.Pin || d.Tools.Pinned != nil)
}

// Server returns the enabled server of that name, with the override for client if it has one.
func (w *Workspace) Server(name, client string) (*spec.Server, error) {
	server := w.Spec.Server(name)
	if server == nil {
		known := make([]string, len(w.Spec.Servers))
		for i, server := range w.Spec.Servers {
			known[i] = server.Name
		}
		return nil, ServerNotFound.Errorf("the spec has no server %q.%s", name, spec.DidYouMean(name, known)).
			WithHint("declare it in %s, or bring a client's entry there with `mcpctl import`", w.Host.Abbreviate(w.Spec.Path))
	}
	override := server.Overrides[client]
	for _, target := range w.Spec.Targets {
		if override == nil && target.ID == client {
			override = server.Overrides[target.Type]
		}
	}
	if override != nil {
		server = override
	}
	if !server.Enabled {
		return nil, ServerDisabled.Errorf("the server %q is not enabled", name).WithHint("change its `enabled` in the spec")
	}
	return server, nil
}
