package main

import (
	"fmt"
	"os"

	"mcpctl/apply"
	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/history"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

type rollbackCommand struct {
	printsReport
	filterFlags
	approveFlag
	ID    *int `arg:"" optional:"" help:"The run to undo, from mcpctl history. Default: the last that has not been undone."`
	Force bool `help:"Also put back entries that something else has changed since."`
}

func (c *rollbackCommand) run(a *app) (err error) {
	var record *history.Record
	if c.ID == nil {
		record, err = history.Last(a.userState(), a.namedSpec())
	} else {
		record, err = history.Load(a.userState(), *c.ID)
	}
	if err != nil {
		return err
	}
	if !record.IsOf(a.namedSpec()) {
		return fault.Usage.Errorf("%s %d is of %s, not of %s", record.Command, record.ID, record.Spec, a.namedSpec()).WithHint("leave -f out")
	}
	fmt.Fprintf(os.Stderr, "Undoing %s %d of %s. The spec stays as it is, so its next apply would redo it.\n\n",
		display.Line(record.Command), record.ID, display.Line(a.shorten(record.Spec)))
	w := workspace.OfRecord(a.host, record)
	undo := plan.Undo{Record: record, Filter: c.filter(), Force: c.Force}
	options := apply.Options{Command: "rollback", Undoes: record.ID}
	return a.converge(w, options, c.AutoApprove, func() (*plan.Plan, error) { return w.PlanRollback(undo) })
}
