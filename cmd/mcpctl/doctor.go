package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"mcpctl/internal/doctor"
	"mcpctl/internal/fault"
	"mcpctl/internal/launch"
	"mcpctl/internal/terminal"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

type doctorCommand struct {
	filterFlags
	Strict  bool          `help:"Exit with 1 on a warning too."`
	Timeout time.Duration `default:"10s" help:"How long each server may take."`
}

func (doctorCommand) printFailed(failure plan.Failure) error {
	report := doctor.NewReport()
	report.Failures = append(report.Failures, failure)
	return printJSON(report)
}

func (c *doctorCommand) run(a *app) error {
	if c.Timeout <= 0 {
		return fault.Usage.Errorf("--timeout must be more than zero")
	}
	w, err := workspace.OpenOptional(a.specOptions())
	if err != nil {
		return err
	}
	options := doctor.Options{Filter: c.filter(), Timeout: c.Timeout, Unbound: w.Bind()}
	found, err := a.inventoryOf(w, c.Client)
	if err != nil {
		return err
	}
	ctx, stop := launch.UntilSignal(context.Background())
	defer stop()
	done := terminal.Progress("probing the servers")
	report, err := doctor.Examine(ctx, w, found, options)
	if done(); err != nil {
		return err
	}
	if err := a.printExamination(report); err != nil {
		return err
	}
	if len(report.Failures) > 0 || c.Strict && len(report.Warnings) > 0 {
		return exitError
	}
	return nil
}

func (a *app) printExamination(report *doctor.Report) error {
	if !a.wantsJSON() && len(report.Entries) > 0 {
		if err := printTable(os.Stdout, []string{"CLIENT", "SERVER", "STATUS", "DETAIL"}, report.Rows()); err != nil {
			return err
		}
		fmt.Println()
	}
	warnings, failures := report.Problems()
	a.printer(os.Stderr).Problems(os.Stderr, warnings, failures)
	if a.wantsJSON() {
		return printJSON(report)
	}
	_, err := fmt.Println(report.Outcome())
	return err
}
