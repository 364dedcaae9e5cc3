package main

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"time"

	"mcpctl/internal/display"
	"mcpctl/internal/launch"
	"mcpctl/internal/terminal"
	"mcpctl/internal/toolcall"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

type callCommand struct {
	Name      string        `arg:"" help:"A server of the spec."`
	Tool      string        `arg:"" help:"One of its tools."`
	Arguments string        `arg:"" optional:"" name:"json" help:"The arguments, as a JSON object, or - for stdin. Default: what is piped in."`
	Timeout   time.Duration `placeholder:"30s" help:"Give up on the call after this long. Default: the server's timeout, or never."`
}

type callResult struct {
	FormatVersion int `json:"format_version"`
	// Result is as the server wrote it, or null if it gave none.
	Result   json.RawMessage `json:"result"`
	Failures []plan.Failure  `json:"failures"`
}

func (callCommand) printFailed(failure plan.Failure) error {
	return printJSON(callResult{plan.FormatVersion, nil, []plan.Failure{failure}})
}

func (c *callCommand) Run(a *app) error {
	w, server, err := workspace.OpenServer(a.specOptions(), c.Name, "")
	if err != nil {
		return err
	}
	arguments, err := c.arguments()
	if err != nil {
		return err
	}
	server.Timeout = cmp.Or(c.Timeout, server.Timeout)

	ctx, stop := launch.UntilSignal(context.Background())
	defer stop()
	done := terminal.Progress("calling " + c.Tool)
	defer done()
	session, err := w.Connect(ctx, c.Name)
	if err != nil {
		return err
	}
	defer session.Close()
	raw, err := session.Call(ctx, c.Tool, arguments)
	if done(); err != nil {
		return err
	}
	return c.print(a, session.Server, raw)
}

func (c *callCommand) arguments() (json.RawMessage, error) {
	switch {
	case c.Arguments == "-":
		return toolcall.ReadArguments(os.Stdin)
	case c.Arguments == "" && !terminal.Is(os.Stdin):
		return toolcall.OfferedArguments(os.Stdin, 5*time.Second)
	default:
		return toolcall.Arguments([]byte(c.Arguments))
	}
}

func (c *callCommand) print(a *app, server *launch.Server, raw json.RawMessage) error {
	result, err := toolcall.Read(raw)
	if err != nil {
		return server.Explain(err)
	}
	failures := []plan.Failure{}
	if result.IsError {
		failed := toolcall.Failed.Errorf("%s failed: %s", c.Tool, result.Text).WithHint("`mcpctl tools %s --json` shows what each tool takes", c.Name)
		failures = append(failures, plan.NewFailure("", "", c.Name, server.Explain(failed)))
		a.printer(os.Stderr).Problems(os.Stderr, nil, failures)
	}
	if a.wantsJSON() {
		err = printJSON(callResult{plan.FormatVersion, raw, failures})
	} else if !result.IsError {
		err = printText(result.Text)
	}
	if err != nil {
		return err
	}
	return outcome(failures, 0)
}

// printText writes a server's text as whole lines. A pipe gets it unaltered.
func printText(text string) error {
	if terminal.Is(os.Stdout) {
		text = display.Lines(text)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err := io.WriteString(os.Stdout, text)
	return err
}
