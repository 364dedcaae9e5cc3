package main

import (
	"fmt"
	"os"

	"mcpctl/internal/display"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

type validateCommand struct{}

type validateResult struct {
	FormatVersion int            `json:"format_version"`
	Valid         bool           `json:"valid"`
	File          string         `json:"file,omitempty"`
	Servers       int            `json:"servers"`
	Clients       int            `json:"clients"`
	Failures      []plan.Failure `json:"failures"`
	Warnings      []plan.Warning `json:"warnings,omitempty"`
}

func (validateCommand) printFailed(failure plan.Failure) error {
	return printJSON(validateResult{FormatVersion: plan.FormatVersion, Failures: []plan.Failure{failure}})
}

func (validateCommand) run(a *app) error {
	w, err := workspace.Open(a.specOptions())
	if err != nil {
		return err
	}
	failures := append([]plan.Failure{}, plan.Check(w.Spec, a.host)...)
	failures = append(failures, w.BadRequests()...)
	result := validateResult{plan.FormatVersion, len(failures) == 0, w.Spec.Path, len(w.Spec.Servers), len(w.Spec.Targets), failures, w.Warnings()}
	a.printer(os.Stderr).Problems(os.Stderr, result.Warnings, result.Failures)
	if a.wantsJSON() {
		err = printJSON(result)
	} else if result.Valid {
		_, err = fmt.Printf("%s is valid: %s for %s.\n", display.Line(a.shorten(result.File)), display.Count(result.Servers, "server"), display.Count(result.Clients, "client"))
	}
	if err != nil {
		return err
	}
	return outcome(failures, 0)
}
