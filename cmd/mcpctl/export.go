package main

import (
	"context"
	"os"

	"mcpctl/internal/roles"
	"mcpctl/internal/terminal"
	"mcpctl/internal/value"
)

// strictFlag is for the commands that skip a server whose token is missing.
type strictFlag struct {
	Strict bool `help:"Fail if a server's token is missing, rather than skip the server. Also MCPCTL_STRICT=1."`
}

func (f strictFlag) strict(a *app) bool {
	variable := a.host.Getenv("MCPCTL_STRICT")
	return f.Strict || variable != "" && variable != "0" && variable != "false"
}

type exportCommand struct {
	Role   string `placeholder:"NAME" help:"Only this role's servers."`
	Format string `default:"mcp-config" placeholder:"F" help:"mcp-config (the default), agent-sdk or a client's id."`
	strictFlag
}

type exportResult struct {
	whole
	Format  string          `json:"format"`
	Servers value.Map       `json:"mcpServers"`
	Skipped []roles.Skipped `json:"skipped"`
}

func (c *exportCommand) run(a *app) error {
	stop := terminal.Progress("fetching plugins")
	config, err := roles.Export(context.Background(), a.specOptions(), roles.Options{Role: c.Role, Format: c.Format, Strict: c.strict(a)})
	if stop(); err != nil {
		return err
	}
	a.printer(os.Stderr).Problems(os.Stderr, config.Warnings, nil)
	if a.wantsJSON() {
		return printJSON(exportResult{succeeded, c.Format, config.Servers, config.Skipped})
	}
	document, err := config.Document()
	if err == nil {
		_, err = os.Stdout.Write(document)
	}
	return err
}
