package main

import (
	"context"
	"fmt"
	"os"

	"mcpctl/internal/codemode"
	"mcpctl/internal/fault"
	"mcpctl/internal/launch"
	"mcpctl/internal/locker"
	"mcpctl/internal/toolcall"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
	"mcpctl/spec"
)

type searchToolsResult struct {
	whole
	Matches []codemode.Match `json:"matches"`
}

// search is `tools --search`.
func (c *toolsCommand) search(a *app) error {
	if c.Limit < 1 {
		return fault.Usage.Errorf("--limit must be 1 or more")
	}
	w, _, err := c.servers(a)
	if err != nil {
		if fault.From(err).Code == spec.ServerNotFound {
			return fault.From(err).WithHint(`put several words in quotes: --search "%s %s"`, *c.Search, c.Name)
		}
		return err
	}
	matches, err := w.SearchTools(c.Name, *c.Search)
	if err != nil {
		return err
	}
	matches = matches[:min(len(matches), c.Limit)]
	if a.wantsJSON() {
		return printJSON(searchToolsResult{succeeded, matches})
	}
	if len(matches) == 0 {
		_, err = fmt.Println("No tool matches.")
		return err
	}
	rows := make([][]string, len(matches))
	for i, match := range matches {
		rows[i] = []string{match.Server, match.Tool, match.Summary, a.shorten(match.File)}
	}
	return printTable(os.Stdout, []string{"SERVER", "TOOL", "DESCRIPTION", "FILE"}, rows)
}

// serveLines is `call --lines`. Its errors go to the program that reads stdout, which reports them.
func (c *callCommand) serveLines(a *app) error {
	ctx, stop := launch.UntilSignal(context.Background())
	defer stop()
	lines := toolcall.NewLines(os.Stdout)
	w, err := c.open(a)
	var session *launch.Session
	if err == nil {
		session, err = w.Connect(ctx, c.Name)
	}
	if err == nil {
		defer session.Close()
		err = lines.Serve(ctx, os.Stdin, session.Request)
	}
	if err == nil {
		return nil
	}
	_ = lines.Fail(err) // If that fails too, the program has gone.
	return exitError
}

// compact shortens a result's text, which a model may read, unless it is asked for as data.
func (c *callCommand) compact(a *app, w *workspace.Workspace, text string) string {
	if c.Full || a.wantsJSON() {
		return text
	}
	text, err := codemode.Compact(w.Spec, c.Name, c.Tool, text)
	if err != nil {
		a.printer(os.Stderr).Problems(os.Stderr, []plan.Warning{{Message: "the result is printed whole: " + err.Error()}}, nil)
	}
	return text
}

// writeReports keeps the changes to the tools of code mode's servers, for a lock about to be saved.
func writeReports(w *workspace.Workspace, result *locker.Result) error {
	for i, tools := range result.Tools {
		if server := w.Spec.Server(tools.Server); server == nil || !w.Spec.InCodemode(server) {
			continue
		}
		var err error
		result.Tools[i].Report, err = codemode.WriteReport(w.Spec, tools.Diff, tools.Before, result.Lock.Snapshots[tools.Server].Digest)
		if err != nil {
			return err
		}
	}
	return nil
}
