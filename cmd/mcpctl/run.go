package main

import (
	"context"
	"os"
	"path/filepath"

	"mcpctl/bridge"
	"mcpctl/bridge/oauth"
	"mcpctl/internal/definitions"
	"mcpctl/internal/fault"
	"mcpctl/internal/launch"
	"mcpctl/internal/terminal"
	"mcpctl/internal/workspace"
	"mcpctl/spec"
)

type runCommand struct {
	serverFlags
	Digest   string `group:"As apply writes it:" help:"Start the applied definition with this digest, and read no spec."`
	StateDir string `group:"As apply writes it:" xor:"place" placeholder:"DIR" help:"The state directory that holds it."`
	Project  bool   `group:"As apply writes it:" xor:"place" help:"It is in the .mcpctl of this folder or one above."`
}

func (runCommand) framesOnly() {}

func (c *runCommand) run(a *app) error {
	ctx := context.Background()
	server, err := c.prepare(ctx, a)
	if err != nil {
		if !terminal.Is(os.Stdin) {
			// A client may end this process once it has its answer, so the log comes first.
			a.reportError(err, findCommand("run"))
			bridge.Refuse(os.Stdin, os.Stdout, err)
			return exitError
		}
		return err
	}
	status, err := server.Serve(ctx)
	if err != nil {
		return err
	}
	return exitStatus(status)
}

func (c *runCommand) prepare(ctx context.Context, a *app) (*launch.Server, error) {
	launcher, definition, err := c.definition(a)
	if err != nil {
		return nil, err
	}
	launcher.ForClient, launcher.Stderr, launcher.Browser = true, os.Stderr, oauth.SystemBrowser(a.host, launcher.Environ)
	// Only the records that lie beside the installs say which are in use.
	if launcher.StateDir == a.host.StateDir() {
		launcher.AfterInstall = func() { workspace.CleanInstalls(a.host, definition.Dir) }
	}
	return launcher.Prepare(ctx, c.Name, definition)
}

func (c *runCommand) definition(a *app) (launch.Launcher, *spec.Definition, error) {
	if c.Digest == "" && c.StateDir == "" && !c.Project {
		return c.find(a)
	}
	launcher := launch.New(a.host, launch.Self())
	if err := c.check(); err != nil {
		return launcher, nil, err
	}
	if c.Digest == "" || c.Name == "" {
		return launcher, nil, fault.Usage.Errorf("an applied definition is found by a server's name and --digest")
	}
	cwd, _ := os.Getwd() // Only a project's definition needs it, and is then reported missing.
	call := definitions.Call{Name: c.Name, Digest: c.Digest, StateDir: c.StateDir, Project: c.Project}
	definition, err := definitions.Load(call, launcher.StateDir, cwd)
	// A client may not pass XDG_STATE_HOME on, and the installs are where the definition is.
	if c.StateDir != "" && c.StateDir != filepath.Join(a.host.Root, a.host.SystemStateDir()) {
		launcher.StateDir = c.StateDir
	}
	return launcher, definition, err
}
