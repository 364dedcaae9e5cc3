package main

import (
	"mcpctl/apply"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

type destroyCommand struct {
	printsReport
	filterFlags
	approveFlag
}

func (c *destroyCommand) run(a *app) error {
	w, err := workspace.Open(a.specOptions())
	if err != nil {
		return err
	}
	return a.converge(w, apply.Options{Command: "destroy"}, c.AutoApprove, func() (*plan.Plan, error) { return w.PlanDestroy(c.filter()) })
}
