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
	"mcpctl/internal/fault"
	"mcpctl/internal/launch"
	"mcpctl/internal/terminal"
	"mcpctl/internal/toolcall"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

type callCommand struct {
	Name      string        `arg:"" help:"A server of the spec."`
	Tool      string        `arg:"" optional:"" help:"One of its tools."`
	Arguments string        `arg:"" anytext:"" optional:"" name:"json" help:"The arguments, as a JSON object, or - for stdin. Default: what is piped in."`
	Timeout   time.Duration `placeholder:"30s" help:"Give up on the call after this long. Default: the server's timeout, or never."`
	Full      bool          `help:"Print the whole result, whatever the spec's compaction says."`
	Lines     bool          `help:"In place of one tool: answer JSON lines from stdin on one connection."`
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

func (c *callCommand) run(a *app) error {
	if c.Lines == (c.Tool != "") {
		return fault.Usage.Errorf("give either a tool or --lines").WithHint("`mcpctl tools %s` lists the tools", c.Name)
	}
	if c.Lines {
		return c.serveLines(a)
	}
	w, err := c.open(a)
	if err != nil {
		return err
	}
	arguments, err := c.arguments()
	if err != nil {
		return err
	}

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
	return c.print(a, w, session.Server, raw)
}

func (c *callCommand) open(a *app) (*workspace.Workspace, error) {
	if c.Timeout < 0 {
		return nil, fault.Usage.Errorf("--timeout must be more than zero")
	}
	w, server, err := workspace.OpenServer(a.specOptions(), c.Name, "")
	if err == nil {
		server.Timeout = cmp.Or(c.Timeout, server.Timeout)
	}
	return w, err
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

func (c *callCommand) print(a *app, w *workspace.Workspace, server *launch.Server, raw json.RawMessage) error {
	result, err := toolcall.Read(raw)
	if err != nil {
		return server.Explain(err)
	}
	failures := []plan.Failure{}
	if result.IsError {
		failed := toolcall.Failed.Errorf("%s failed: %s", c.Tool, c.compact(a, w, server.Conceal(result.Text))).WithHint("`mcpctl tools %s --json` shows what each tool takes", c.Name)
		failures = append(failures, plan.NewFailure("", "", c.Name, server.Explain(failed)))
		a.printer(os.Stderr).Problems(os.Stderr, nil, failures)
		// An error may repeat a credential. Should hiding it spoil the JSON, failures has the text.
		if raw = json.RawMessage(server.Conceal(string(raw))); !json.Valid(raw) {
			raw = nil
		}
	}
	if a.wantsJSON() {
		err = printJSON(callResult{plan.FormatVersion, raw, failures})
	} else if !result.IsError {
		err = printText(c.compact(a, w, result.Text))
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
