package main

import (
	"context"
	"fmt"
	"os"

	"mcpctl/apply"
	"mcpctl/internal/fault"
	"mcpctl/internal/savedplan"
	"mcpctl/internal/terminal"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

// approveFlag is for the commands that ask before they change anything.
type approveFlag struct {
	AutoApprove bool `short:"y" help:"Do not ask."`
}

type applyCommand struct {
	printsReport
	filterFlags
	approveFlag
	PlanFile string `arg:"" optional:"" help:"A plan that plan --out saved."`
}

func (c *applyCommand) run(a *app) error {
	if c.PlanFile != "" {
		return c.applySaved(a)
	}
	w, err := workspace.OpenBound(a.specOptions())
	if err != nil {
		return err
	}
	return a.applySpec(w, c.filter(), c.AutoApprove)
}

func (c *applyCommand) applySaved(a *app) error {
	if len(c.Client)+len(c.Server) > 0 {
		return fault.Usage.Errorf("a saved plan is applied whole").WithHint("give --client and --server to `mcpctl plan --out`")
	}
	saved, err := savedplan.Load(c.PlanFile)
	if err != nil {
		return err
	}
	w, err := saved.Open(a.specOptions())
	if err != nil {
		return err
	}
	return a.converge(w, apply.Options{Command: "apply", Reviewed: true}, true, func() (*plan.Plan, error) {
		p, err := w.Plan(saved.Filter)
		if err == nil {
			err = saved.Check(p)
		}
		return p, err
	})
}

// applySpec makes the clients match a bound spec.
func (a *app) applySpec(w *workspace.Workspace, filter plan.Filter, approved bool) error {
	return a.converge(w, apply.Options{Command: "apply"}, approved, func() (*plan.Plan, error) {
		p, err := w.Plan(filter)
		if err == nil {
			p.Warnings = append(p.Warnings, w.Spoiled(p.Actual.Filter)...)
		}
		return p, err
	})
}

// converge makes a plan, asks unless it is approved or changes nothing, applies it and reports.
func (a *app) converge(w *workspace.Workspace, options apply.Options, approved bool, makePlan func() (*plan.Plan, error)) error {
	p, err := makePlan()
	if err != nil {
		return err
	}
	asked := !approved && p.Changed()
	if asked {
		if err := a.ask(p.Report()); err != nil {
			return err
		}
	}
	options.Reviewed = options.Reviewed || !approved
	// Before the entries are written, as a running client may start one at once.
	stop := terminal.Progress("fetching plugins")
	unfetched := w.FetchPlugins(context.Background(), p)
	stop()
	p.Withhold(unfetched)
	options.Replan = func() (*plan.Plan, error) {
		w.Reload()
		fresh, err := makePlan()
		if err == nil {
			fresh.Withhold(unfetched)
		}
		return fresh, err
	}
	stop = terminal.Progress("installing packages")
	notInstalled := w.InstallAhead(context.Background(), p.Actual.Filter)
	stop()
	stop = terminal.Progress("waiting for a lock or the disk")
	done, err := apply.Run(context.Background(), p, options)
	stop()
	if err != nil {
		return err
	}
	if !p.Idle() {
		w.CleanUp(done.Actual.Records)
	}
	if options.Undoes == 0 {
		w.ReleasePlugins(done)
	}
	done.Refetches = p.Refetches // A plan that was made afresh found them fetched.
	report := done.Report()
	report.Warnings = append(report.Warnings, notInstalled...)
	report.Next = done.NextSteps()
	if asked {
		err = a.printOutcome(report, true)
	} else {
		err = a.printReport(report, true)
	}
	if err != nil {
		return err
	}
	return outcome(done.Failures, done.Working)
}

// ask shows the plan where the question is, so that it is seen even if stdout is redirected.
func (a *app) ask(report *plan.Report) error {
	printer := a.printer(os.Stderr)
	printer.Changes(os.Stderr, report)
	printer.Problems(os.Stderr, report.Warnings, report.Failures)
	fmt.Fprintln(os.Stderr, report.Outcome(false))
	return terminal.Confirm("Make these changes?", "-y to go ahead without asking")
}
