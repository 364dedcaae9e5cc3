package main

import (
	"bytes"
	"fmt"
	"os"

	"mcpctl/internal/author"
	"mcpctl/internal/display"
	"mcpctl/plan"
	"mcpctl/spec"
)

type fmtCommand struct {
	Check bool `help:"Write nothing. Exit with 1 if a file is not formatted."`
}

type fmtResult struct {
	FormatVersion int            `json:"format_version"`
	Changed       bool           `json:"changed"`
	Files         []string       `json:"files"`
	Failures      []plan.Failure `json:"failures"`
}

func (c *fmtCommand) run(a *app) error {
	path, err := spec.Find(a.File, a.host)
	if err != nil {
		return err
	}
	before, err := spec.Read(path)
	if err != nil {
		return err
	}
	draft, err := spec.NewDraft(before)
	if err != nil {
		return err
	}
	draft.Format()
	after := draft.Sources()
	if !c.Check {
		if err := author.Write(before, after); err != nil {
			return err
		}
	}
	result, text := fmtResult{FormatVersion: plan.FormatVersion, Files: []string{}, Failures: []plan.Failure{}}, ""
	for i, source := range after {
		if !bytes.Equal(source.Content, before[i].Content) {
			result.Changed, result.Files = true, append(result.Files, source.Path)
			text += display.Line(a.shorten(source.Path)) + "\n"
		}
	}
	if a.wantsJSON() {
		err = printJSON(result)
	} else {
		_, err = fmt.Print(text)
	}
	if err == nil && c.Check && result.Changed {
		fmt.Fprintln(os.Stderr, "hint: run `mcpctl fmt` to format them")
		return exitError
	}
	return err
}
