package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"mcpctl/bridge/oauth"
	"mcpctl/internal/display"
	"mcpctl/internal/launch"
	"mcpctl/internal/mask"
)

type loginCommand struct {
	serverFlags
	NoBrowser bool `help:"Print the page's address, and read from stdin the one that it ends on."`
}

type logoutCommand struct {
	serverFlags
}

type signInResult struct {
	whole
	Server   string `json:"server"`
	SignedIn bool   `json:"signed_in"`
	Changed  bool   `json:"changed"`
}

func (c *loginCommand) run(a *app) error {
	ctx, stop := launch.UntilSignal(context.Background())
	defer stop()
	launcher, definition, err := c.find(a)
	if err != nil {
		return err
	}
	launcher.Stderr = os.Stderr
	if !c.NoBrowser {
		launcher.Browser = oauth.SystemBrowser(a.host, launcher.Environ)
	}
	var paste io.Reader
	if launcher.Browser == nil {
		paste = os.Stdin
	}
	signedIn, err := launcher.Login(ctx, c.Name, definition, paste)
	if err != nil {
		return err
	}
	if !signedIn {
		return a.printSignIn(&c.serverFlags, signInResult{}, "%s needs no sign-in.\n")
	}
	return a.printSignIn(&c.serverFlags, signInResult{SignedIn: true, Changed: true}, "Signed in to %s.\n")
}

func (c *logoutCommand) run(a *app) error {
	launcher, definition, err := c.find(a)
	if err != nil {
		return err
	}
	launcher.Stderr = os.Stderr
	found, err := launcher.Logout(context.Background(), c.Name, definition)
	if err != nil {
		return err
	}
	if !found {
		return a.printSignIn(&c.serverFlags, signInResult{}, "You were not signed in to %s.\n")
	}
	return a.printSignIn(&c.serverFlags, signInResult{Changed: true}, "Signed out of %s.\n")
}

func (a *app) printSignIn(server *serverFlags, result signInResult, format string) error {
	result.whole, result.Server = succeeded, cmp.Or(server.Name, mask.URL(server.URL))
	if a.wantsJSON() {
		return printJSON(result)
	}
	_, err := fmt.Printf(format, display.Line(result.Server))
	return err
}
