package main

import (
	"mcpctl/internal/fault"
	"mcpctl/internal/launch"
	"mcpctl/internal/workspace"
	"mcpctl/spec"
)

// serverFlags name a server of the spec, or describe a remote one that needs no spec.
type serverFlags struct {
	Name   string `arg:"" optional:"" help:"A server of the spec."`
	Client string `placeholder:"ID" help:"Use the server's override for this client."`

	URL               string   `name:"url" group:"Without a spec:" help:"A remote server. $${VAR} here and below is read from the environment."`
	Header            []string `group:"Without a spec:" short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"Send a header. Repeatable."`
	Transport         string   `group:"Without a spec:" enum:"http,sse,ws" default:"http" help:"http, sse or ws."`
	ClientID          string   `group:"Without a spec:" placeholder:"ID" help:"The OAuth client that you registered."`
	ClientSecret      string   `group:"Without a spec:" placeholder:"SECRET" help:"Its secret."`
	ClientMetadataURL string   `name:"client-metadata-url" group:"Without a spec:" placeholder:"URL" help:"An OAuth client ID metadata document."`
	Scope             []string `group:"Without a spec:" help:"Ask for this OAuth scope. Repeatable."`
	CallbackPort      int      `group:"Without a spec:" placeholder:"PORT" help:"The port of the OAuth redirect."`
}

func (f *serverFlags) check() error {
	describes := len(f.Header)+len(f.Scope)+f.CallbackPort != 0 || f.ClientID+f.ClientSecret+f.ClientMetadataURL != "" || f.Transport != string(spec.HTTP)
	switch {
	case (f.Name == "") == (f.URL == ""):
		return fault.Usage.Errorf("give either a server's name or --url")
	case f.Name != "" && !spec.IsServerName(f.Name):
		// It is not repeated, as it may be a URL with a key in it.
		return fault.Usage.Errorf("that is not a server's name").WithHint("give a URL with --url")
	case f.Name != "" && describes:
		return fault.Usage.Errorf("headers, the transport and OAuth options go with --url").WithHint("set them in the server's block")
	default:
		return nil
	}
}

// find returns the server's definition, and a launcher that has mcpctl as the client.
func (f *serverFlags) find(a *app) (launch.Launcher, *spec.Definition, error) {
	if err := f.check(); err != nil {
		return launch.Launcher{}, nil, err
	}
	if f.URL != "" {
		definition, err := launch.Address{
			URL: f.URL, Transport: spec.Transport(f.Transport), Headers: f.Header,
			ClientID: f.ClientID, ClientSecret: f.ClientSecret, ClientMetadataURL: f.ClientMetadataURL, Scopes: f.Scope, CallbackPort: f.CallbackPort,
		}.Definition()
		return launch.New(a.host, launch.Self()), definition, err
	}
	w, server, err := workspace.OpenServer(a.specOptions(), f.Name, f.Client)
	if err != nil {
		return launch.Launcher{}, nil, err
	}
	return w.Launcher(), &server.Without(w.Spec.TokenVariables).Definition, nil
}
