package main

import (
	"fmt"
	"os"
	"strings"

	"mcpctl/internal/display"
	"mcpctl/internal/inventory"
	"mcpctl/internal/mask"
	"mcpctl/internal/value"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

type showCommand struct {
	Name   string   `arg:"" help:"The server."`
	Client []string `placeholder:"ID" help:"Only this client. Repeatable."`
}

type showResult struct {
	FormatVersion int    `json:"format_version"`
	Server        string `json:"server"`
	// Declared is null if the spec has no such server.
	Declared value.Value    `json:"declared"`
	Entries  []shownEntry   `json:"entries"`
	Failures []plan.Failure `json:"failures"`
}

type shownEntry struct {
	inventory.Entry
	Fields value.Value `json:"entry"`
}

func (c *showCommand) run(a *app) error {
	w, found, err := a.inventory(c.Client)
	if err != nil {
		return err
	}
	result := showResult{FormatVersion: plan.FormatVersion, Server: c.Name, Entries: []shownEntry{}, Failures: found.Failures}
	var known []string
	for _, server := range w.Spec.Servers {
		if known = append(known, server.Name); server.Name == c.Name {
			result.Declared = mask.Entry(plan.Describe(&server.Definition).Value())
		}
	}
	for _, entry := range found.Entries {
		if known = append(known, entry.Server); entry.Server == c.Name {
			result.Entries = append(result.Entries, shownEntry{entry, mask.Entry(entry.Raw.Value())})
		}
	}
	a.printer(os.Stderr).Problems(os.Stderr, nil, found.Failures)
	// A config that cannot be read may hold it.
	missing := len(result.Entries) == 0 && result.Declared.IsEmpty()
	if missing && len(found.Failures) == 0 {
		return workspace.UnknownServer(c.Name, known)
	}
	if a.wantsJSON() {
		err = printJSON(result)
	} else {
		_, err = fmt.Print(a.drawShown(result, w.Spec.Path))
	}
	if err != nil {
		return err
	}
	if missing {
		return exitError
	}
	return outcome(found.Failures, found.Read)
}

func (a *app) drawShown(result showResult, specPath string) string {
	var sections []string
	section := func(heading string, fields value.Map) {
		text := a.printer(os.Stdout).Paint(display.Bold, display.Line(heading)) + "\n"
		for _, field := range fields {
			text += "  " + display.Line(field.Key+" = "+string(field.Value.AppendJSON(nil))) + "\n"
		}
		sections = append(sections, text)
	}
	if !result.Declared.IsEmpty() {
		section("declared in "+a.shorten(specPath), result.Declared.Fields)
	}
	for _, shown := range result.Entries {
		status := "managed by " + a.status(shown.Entry)
		if !shown.Managed {
			status = "not managed" + strings.TrimPrefix(a.status(shown.Entry), "-")
		}
		section(shown.Client+"  "+a.shorten(shown.File)+"  "+status, shown.Fields.Fields)
	}
	if len(result.Entries)+len(result.Failures) == 0 {
		sections = append(sections, "No client has it.\n")
	}
	return strings.Join(sections, "\n")
}
