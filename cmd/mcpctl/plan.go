package main

import (
	"mcpctl/internal/workspace"
)

type planCommand struct {
	printsReport
	filterFlags
	DetailedExitcode bool `help:"Exit with 2 if there are changes."`
}

func (c *planCommand) Run(a *app) error {
	w, err := workspace.OpenBound(a.specOptions())
	if err != nil {
		return err
	}
	p, err := w.Plan(c.filter())
	if err != nil {
		return err
	}
	if err := a.printReport(p.Report(), false); err != nil {
		return err
	}
	if len(p.Failures) == 0 && c.DetailedExitcode && p.Changed() {
		return exitPending
	}
	return outcome(p.Failures, p.Working)
}
