package workspace

import (
	"cmp"
	"context"
	"slices"

	"mcpctl/bridge"
	"mcpctl/internal/fault"
	"mcpctl/internal/launch"
	"mcpctl/providers"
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

// OpenServers is OpenBound for using servers, where one that the lock lacks stops no other.
func OpenServers(options Options) (*Workspace, error) {
	w, err := Open(options)
	if err == nil {
		w.unbound = w.Bind()
	}
	return w, err
}

// OpenServer is OpenServers and then Workspace.Server.
func OpenServer(options Options, name, client string) (*Workspace, *spec.Server, error) {
	w, err := OpenServers(options)
	if err != nil {
		return nil, nil, err
	}
	server, err := w.Server(name, client)
	return w, server, err
}

func isBound(d *spec.Definition) bool {
	return (d.Package == nil || d.Package.Tree != "") && (!d.Tools.Pin || d.Tools.Pinned != nil)
}

// Server returns the enabled server of that name, with the override for client if it has one.
func (w *Workspace) Server(name, client string) (*spec.Server, error) {
	server := w.Spec.Server(name)
	if server == nil && w.unbound != nil && len(w.Spec.Plugins) > 0 {
		return nil, w.unbound // It may be a plugin's.
	}
	if server == nil {
		known := make([]string, len(w.Spec.Servers))
		for i, server := range w.Spec.Servers {
			known[i] = server.Name
		}
		return nil, spec.NoSuchServer(name, known).
			WithHint("declare it in %s, or bring a client's entry there with `mcpctl import`", w.Host.Abbreviate(w.Spec.Path))
	}
	if client != "" {
		var err error
		if server, err = w.overridden(server, client); err != nil {
			return nil, err
		}
	}
	if !server.Enabled {
		return nil, ServerDisabled.Errorf("the server %q is not enabled", name).WithHint("change its `enabled` in the spec")
	}
	if w.unbound != nil && !isBound(&server.Definition) {
		return nil, w.unbound
	}
	return server, nil
}

func (w *Workspace) overridden(server *spec.Server, client string) (*spec.Server, error) {
	client = providers.Canonical([]string{client})[0]
	known, dialect := providers.Catalog(nil).IDs, client
	for _, target := range w.Spec.Targets {
		if known = append(known, target.ID); target.ID == client {
			dialect = target.Type
		}
	}
	if !slices.Contains(known, client) {
		return nil, fault.Usage.Errorf("there is no client %q.%s", client, spec.DidYouMean(client, known)).WithHint("`mcpctl clients` lists them")
	}
	return cmp.Or(server.Overrides[client], server.Overrides[dialect], server), nil
}
