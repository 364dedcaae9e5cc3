package main

import (
	"fmt"
	"os"
	"slices"

	"mcpctl/internal/codemode"
	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/plan"
)

// filterFlags limit plan, apply and destroy.
type filterFlags struct {
	Client []string `placeholder:"ID" help:"Only this client. Repeatable."`
	Server []string `placeholder:"NAME" help:"Only this server. Repeatable."`
}

func (f filterFlags) filter() plan.Filter { return plan.Filter{Clients: f.Client, Servers: f.Server} }

// printsReport is embedded by the commands whose result is a plan.Report.
type printsReport struct{}

func (printsReport) printFailed(failure plan.Failure) error {
	return printJSON(plan.FailedReport(failure))
}

func (a *app) printReportJSON(report *plan.Report) error {
	return printJSON(struct {
		*plan.Report
		Edit *editResult `json:"edit,omitempty"`
	}{report, a.edited})
}

// printReport writes a plan, or with done, what an apply did.
func (a *app) printReport(report *plan.Report, done bool) error {
	if !a.wantsJSON() {
		a.printer(os.Stdout).Changes(os.Stdout, report)
	}
	return a.printOutcome(report, done)
}

// printOutcome is printReport without the changes, in text, for when they have been shown.
func (a *app) printOutcome(report *plan.Report, done bool) error {
	a.printer(os.Stderr).Problems(os.Stderr, report.Warnings, report.Failures)
	if a.wantsJSON() {
		return a.printReportJSON(report)
	}
	text := report.Outcome(done) + "\n"
	if done && report.Catalog != nil && slices.ContainsFunc(report.Changes, func(c plan.Change) bool { return c.Client == codemode.Target }) {
		text += report.Catalog.String() + "\n"
	}
	if len(report.Next) > 0 {
		text += "\nFor the clients to notice:\n"
	}
	for _, step := range report.Next {
		text += "  " + display.Line(step.Client) + ": " + step.Do + "\n"
	}
	_, err := fmt.Print(text)
	return err
}

func errTwoFormats() error {
	return fault.Usage.Errorf("--markdown and --json cannot be used together").WithHint("choose one")
}
