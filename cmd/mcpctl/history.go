package main

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"mcpctl/internal/history"
	"mcpctl/internal/state"
	"mcpctl/plan"
	"mcpctl/spec"
)

type historyCommand struct {
	ID *int `arg:"" optional:"" help:"Show what this run changed."`
}

type historyResult struct {
	whole
	Runs []plan.PastRun `json:"runs"`
}

func (a *app) userState() state.Place { return state.For(a.host, a.host.Home).User }

// namedSpec is the path that -f gives, or "". The spec need not exist.
func (a *app) namedSpec() string {
	if a.File == "" {
		return ""
	}
	path, _ := spec.Find(a.File, a.host) // Only a search can fail.
	return path
}

func (c *historyCommand) run(a *app) error {
	result, named := historyResult{succeeded, []plan.PastRun{}}, a.namedSpec()
	err := history.Walk(a.userState(), func(r *history.Record, undoneBy int) bool {
		if c.ID == nil && r.IsOf(named) || c.ID != nil && r.ID == *c.ID {
			result.Runs = append(result.Runs, plan.DescribeRun(r, undoneBy))
		}
		return c.ID == nil || r.ID > *c.ID
	})
	if err == nil && c.ID != nil && len(result.Runs) == 0 {
		_, err = history.Load(a.userState(), *c.ID)
	}
	switch {
	case err != nil:
		return err
	case a.wantsJSON():
		return printJSON(result)
	case len(result.Runs) == 0:
		_, err = fmt.Println("Nothing has been applied yet.")
		return err
	case c.ID != nil:
		a.printer(os.Stdout).Changes(os.Stdout, &plan.Report{Changes: result.Runs[0].Changes})
	}
	rows := make([][]string, len(result.Runs))
	for i, run := range result.Runs {
		rows[i] = []string{strconv.Itoa(run.ID), run.Time.Local().Format(time.DateTime), run.Command, a.shorten(run.Spec), run.Summary()}
	}
	return printTable(os.Stdout, []string{"ID", "TIME", "COMMAND", "SPEC", "CHANGES"}, rows)
}
