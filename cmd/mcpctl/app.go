package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"mcpctl/internal/display"
	"mcpctl/internal/host"
	"mcpctl/internal/safefile"
	"mcpctl/internal/terminal"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

// globals are the flags of every command.
type globals struct {
	File    string   `short:"f" placeholder:"PATH" help:"The spec. Default: MCPCTL_FILE, the nearest mcp.hcl upward, then ~/.config/mcpctl/mcp.hcl."`
	Var     []string `sep:"none" placeholder:"NAME=VALUE" help:"Set a variable of the spec."`
	VarFile []string `sep:"none" placeholder:"PATH" help:"Set variables from an HCL file."`
	Home    string   `placeholder:"DIR" help:"Act on this home, and ignore the variables that move config files."`
	Root    string   `placeholder:"DIR" help:"Put system-scope files below this folder, to build an image."`
	JSON    bool     `name:"json" help:"Print the result as JSON. Also MCPCTL_OUTPUT=json."`
	NoColor bool     `help:"Print no colours. Also NO_COLOR."`
}

var globalsWithValues = []string{"-f", "--file", "--var", "--var-file", "--home", "--root"}

// app is what every command is given.
type app struct {
	globals
	host host.Host
	// project is the working directory, unless that holds the home.
	project string
	// edited is set once the spec has been edited, for the result of the apply that follows.
	edited *editResult
}

func (a *app) start() (err error) {
	if a.host, err = host.Current(a.Home); err == nil && a.Root != "" {
		a.host, err = a.host.WithRoot(a.Root)
	}
	if err != nil {
		return err
	}
	err = a.settleUser()
	if cwd, unknown := os.Getwd(); unknown == nil && !safefile.Inside(cwd, a.host.Home) {
		a.project = cwd
	}
	return err
}

func (a *app) wantsJSON() bool { return a.JSON || os.Getenv("MCPCTL_OUTPUT") == "json" }

func (a *app) specOptions() workspace.Options {
	return workspace.Options{Host: a.host, File: a.File, Vars: a.Var, VarFiles: a.VarFile}
}

// printer draws for one of the standard streams.
func (a *app) printer(stream *os.File) plan.Printer {
	colour := !a.NoColor && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && terminal.Is(stream)
	return plan.Printer{Painter: display.Painter(colour), Shorten: a.shorten}
}

// shorten gives a path from the working directory where that is a project, and otherwise from the home.
func (a *app) shorten(path string) string {
	if a.project != "" && safefile.Inside(a.project, path) {
		path, _ = filepath.Rel(a.project, path)
	}
	return a.host.Abbreviate(path)
}

// whole heads the result of a command that either succeeds or fails outright.
type whole struct {
	FormatVersion int             `json:"format_version"`
	Failures      [0]plan.Failure `json:"failures"`
}

var succeeded = whole{FormatVersion: plan.FormatVersion}

// printJSON writes a command's result, which is a struct with a format_version.
func printJSON[Result any](result Result) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(result); err != nil {
		return err
	}
	// A server's own JSON is passed on unread, and may hold any bytes.
	_, err := os.Stdout.Write(bytes.ToValidUTF8(text.Bytes(), []byte("\ufffd")))
	return err
}

// printTable aligns rows under a header. Cells may hold anybody's text.
func printTable(out io.Writer, header []string, rows [][]string) error {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		for i, cell := range row {
			row[i] = display.Line(cell)
		}
		if _, err := io.WriteString(table, strings.Join(row, "\t")+"\n"); err != nil {
			return err
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	// An empty last cell keeps its tab until now, or the columns would start anew below it.
	buffered := bufio.NewWriter(out)
	for line := range strings.Lines(aligned.String()) {
		_, _ = buffered.WriteString(strings.TrimRight(line, " \n") + "\n") // Flush tells.
	}
	return buffered.Flush()
}

// failedResult is implemented by a command whose JSON keeps its usual fields when it fails outright.
type failedResult interface {
	printFailed(failure plan.Failure) error
}

// framesOnly is implemented by a command whose stdout is not its own.
type framesOnly interface {
	framesOnly()
}

// reportError tells of an error that ended the whole command.
func (a *app) reportError(err error, chosen *command) {
	failure := plan.NewFailure("", "", "", a.explainDenial(err))
	a.printer(os.Stderr).Problems(os.Stderr, nil, []plan.Failure{failure})
	var failed runner
	if chosen != nil {
		failed = chosen.new()
	}
	if _, silent := failed.(framesOnly); silent || !a.wantsJSON() {
		return
	}
	// There is nowhere left to tell of a failure to print.
	if a.edited != nil {
		_ = a.printReportJSON(plan.FailedReport(failure))
		return
	}
	if result, ok := failed.(failedResult); ok {
		_ = result.printFailed(failure)
		return
	}
	_ = printJSON(struct {
		FormatVersion int            `json:"format_version"`
		Failures      []plan.Failure `json:"failures"`
	}{plan.FormatVersion, []plan.Failure{failure}})
}

// outcome is the exit status of work on several targets, of which some may have failed.
func outcome(failures []plan.Failure, working int) exitStatus {
	switch {
	case len(failures) == 0:
		return exitDone
	case working == 0:
		return exitError
	default:
		return exitPartial
	}
}
