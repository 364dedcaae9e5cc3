package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"mcpctl/bridge"
	"mcpctl/internal/launch"
	"mcpctl/internal/parallel"
	"mcpctl/internal/terminal"
	"mcpctl/internal/toolcall"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

type toolsCommand struct {
	Name   string  `arg:"" optional:"" help:"A server of the spec. Default: all that are enabled."`
	Search *string `anytext:"" placeholder:"WORDS" help:"Rank the tools in the locked snapshots by these words, offline."`
	Limit  int     `default:"10" help:"With --search: how many tools to show."`
}

type toolsResult struct {
	FormatVersion int            `json:"format_version"`
	Servers       []serverTools  `json:"servers"`
	Failures      []plan.Failure `json:"failures"`
}

type serverTools struct {
	Server string `json:"server"`
	// Tools are as the server wrote them.
	Tools []json.RawMessage `json:"tools"`
}

func (toolsCommand) printFailed(failure plan.Failure) error {
	return printJSON(toolsResult{plan.FormatVersion, []serverTools{}, []plan.Failure{failure}})
}

func (c *toolsCommand) run(a *app) error {
	if c.Search != nil {
		return c.search(a)
	}
	w, names, err := c.servers(a)
	if err != nil {
		return err
	}
	ctx, stop := launch.UntilSignal(context.Background())
	defer stop()
	lists, errs := make([][]bridge.Item, len(names)), make([]error, len(names))
	done := terminal.Progress("asking for the tools")
	parallel.Wait(len(names), func(i int) { lists[i], errs[i] = w.Tools(ctx, names[i]) })
	done()

	result := toolsResult{plan.FormatVersion, []serverTools{}, []plan.Failure{}}
	var rows [][]string
	for i, name := range names {
		if errs[i] != nil {
			result.Failures = append(result.Failures, plan.NewFailure("", "", name, errs[i]))
			continue
		}
		listed := serverTools{name, []json.RawMessage{}}
		for _, tool := range lists[i] {
			listed.Tools = append(listed.Tools, tool.JSON)
			rows = append(rows, []string{name, tool.Name, toolcall.Summary(tool)})
		}
		result.Servers = append(result.Servers, listed)
	}
	a.printer(os.Stderr).Problems(os.Stderr, nil, result.Failures)
	switch {
	case a.wantsJSON():
		err = printJSON(result)
	case len(rows) > 0:
		err = printTable(os.Stdout, []string{"SERVER", "TOOL", "DESCRIPTION"}, rows)
	case len(result.Failures) == 0:
		_, err = fmt.Println("There are no tools.")
	}
	if err != nil {
		return err
	}
	return outcome(result.Failures, len(result.Servers))
}

func (c *toolsCommand) servers(a *app) (w *workspace.Workspace, names []string, err error) {
	if c.Name != "" {
		w, _, err = workspace.OpenServer(a.specOptions(), c.Name, "")
		return w, []string{c.Name}, err
	}
	if w, err = workspace.OpenServers(a.specOptions()); err != nil {
		return nil, nil, err
	}
	for _, server := range w.Spec.Servers {
		if server.Enabled {
			names = append(names, server.Name)
		}
	}
	return w, names, nil
}
