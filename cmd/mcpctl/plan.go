package main

import (
	"fmt"
	"os"

	"mcpctl/internal/fault"
	"mcpctl/internal/savedplan"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

type planCommand struct {
	printsReport
	filterFlags
	DetailedExitcode bool   `help:"Exit with 2 if there are changes."`
	Markdown         bool   `help:"Print the plan as a comment for a pull request."`
	Out              string `placeholder:"FILE" help:"Save the plan for mcpctl apply FILE."`
	Base             string `placeholder:"GIT_REF" help:"Compare the spec and the lock with those at this ref, instead of with the clients."`
	Staged           string `placeholder:"DIR" help:"Plan as if the spec and the lock had been replaced by those in this folder."`
}

func (c *planCommand) run(a *app) error {
	switch {
	case c.Markdown && a.JSON:
		return errTwoFormats()
	case c.Base != "" && (c.Out != "" || len(c.Client) > 0):
		return fault.Usage.Errorf("--base looks at no client, so it takes neither --out nor --client").WithHint("leave one of them out")
	case c.Staged != "" && c.Out+c.Base != "":
		return fault.Usage.Errorf("--staged takes neither --out nor --base").WithHint("leave one of them out")
	}
	report, working, err := c.report(a)
	if c.Markdown {
		if err != nil {
			report = plan.FailedReport(plan.NewFailure("", "", "", err))
		}
		a.printer(os.Stderr).Problems(os.Stderr, report.Warnings, report.Failures)
		_, err = fmt.Print(a.printer(os.Stdout).Markdown(report))
	} else if err == nil {
		err = a.printReport(report, false)
	}
	if err != nil {
		return err
	}
	if len(report.Failures) == 0 && c.DetailedExitcode && report.Changed {
		return exitPending
	}
	return outcome(report.Failures, working)
}

// report also counts the targets that did not fail.
func (c *planCommand) report(a *app) (report *plan.Report, working int, err error) {
	if c.Base != "" {
		report, err = workspace.Review(a.specOptions(), c.Base, c.Server)
		return report, 0, err
	}
	w, err := c.open(a)
	if err != nil {
		return nil, 0, err
	}
	p, err := w.Plan(c.filter())
	if err == nil && c.Out != "" {
		err = savedplan.Save(c.Out, w, a.specOptions(), p)
	}
	if err != nil {
		return nil, 0, err
	}
	return p.Report(), p.Working, nil
}

func (c *planCommand) open(a *app) (*workspace.Workspace, error) {
	if c.Staged != "" {
		return workspace.OpenStaged(a.specOptions(), c.Staged)
	}
	return workspace.OpenBound(a.specOptions())
}
