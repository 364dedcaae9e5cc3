package main

import (
	"os"
	"sync"

	"mcpctl/internal/fault"
	"mcpctl/internal/roles"
	"mcpctl/internal/terminal"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

type execCommand struct {
	Role string `required:"" placeholder:"NAME" help:"The role whose servers the command gets."`
	strictFlag
	Command []string `arg:"" anytext:"" passthrough:"partial" help:"claude, or a command that reads the file in MCPCTL_MCP_CONFIG."`
}

func (execCommand) framesOnly() {}

func (c *execCommand) run(a *app) error {
	argv := c.Command
	if argv[0] == "--" {
		argv = argv[1:]
	}
	if len(argv) == 0 {
		return fault.Usage.Errorf("there is no command to run").WithHint("write mcpctl exec --role NAME -- COMMAND")
	}
	w, err := workspace.OpenBound(a.specOptions())
	if err != nil {
		return err
	}
	stop := sync.OnceFunc(terminal.Progress("installing the role's servers"))
	defer stop()
	status, err := roles.Run(w, roles.Options{Role: c.Role, Strict: c.strict(a)}, argv, func(warnings []plan.Warning) {
		stop()
		a.printer(os.Stderr).Problems(os.Stderr, warnings, nil)
	})
	if err != nil {
		return err
	}
	return exitStatus(status)
}
