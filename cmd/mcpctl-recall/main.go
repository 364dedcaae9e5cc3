// Command mcpctl-recall keeps a team's memory behind one authenticated MCP link.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/recall"
	"mcpctl/internal/recall/server"
	"mcpctl/internal/recall/sqlstore"
)

const defaultAddress = "127.0.0.1:7733"

type commands struct {
	DB   *string `name:"db" placeholder:"PATH_OR_URL" help:"A SQLite file or a postgres:// URL. Default: MCPCTL_RECALL_DB, or else recall.db in mcpctl's state folder."`
	JSON bool    `name:"json" help:"Print JSON. Also MCPCTL_OUTPUT=json."`
	// NoColor lets a script give both programs the same flags. This one has no colours.
	NoColor bool `hidden:""`

	Serve    serveCommand    `cmd:"" help:"Serve MCP and REST."`
	Keys     keysCommand     `cmd:"" help:"Create, list and revoke keys."`
	Remember rememberCommand `cmd:"" help:"Add an observation."`
	Audit    auditCommand    `cmd:"" help:"List or prune the audit log."`
	Export   exportCommand   `cmd:"" help:"Write observations, keys and the audit log as JSON Lines."`
	Import   importCommand   `cmd:"" help:"Add what an export holds."`
	Version  versionCommand  `cmd:"" help:"Print the version."`
}

// app is what every command is given.
type app struct {
	ctx   context.Context
	db    *string
	json  bool
	store recall.Store
}

func main() {
	var line commands
	parser := kong.Must(&line, kong.Name("mcpctl-recall"), kong.Description("A team's memory behind one authenticated MCP link."),
		kong.Vars{"address": defaultAddress}, kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	args := os.Args[1:]
	switch {
	case len(args) == 0 || args[0] == "help":
		args = append(args[min(1, len(args)):], "--help")
	case args[0] == "--version":
		args[0] = "version"
	}
	command, err := parser.Parse(args)
	a := &app{ctx: context.Background(), db: line.DB, json: line.JSON || os.Getenv("MCPCTL_OUTPUT") == "json"}
	if err != nil {
		// The flags were not applied, and a script still needs its JSON.
		a.json = a.json || slices.Contains(args, "--json")
		hint := "see mcpctl-recall --help"
		if slices.Contains(args, "remember") {
			hint += "; text that starts with a dash goes after --"
		}
		err = fault.Usage.Errorf("%w", err).WithHint("%s", hint)
	} else {
		err = command.Run(a)
	}
	if a.store != nil {
		a.store.Close()
	}
	if err != nil {
		a.report(fault.From(err))
		os.Exit(1)
	}
}

func (a *app) report(err *fault.Error) {
	fmt.Fprintf(os.Stderr, "mcpctl-recall: %s\n", display.Lines(err.Error()))
	if err.Hint != "" {
		fmt.Fprintf(os.Stderr, "hint: %s\n", display.Line(err.Hint))
	}
	if a.json {
		_ = printJSON(map[string][]server.Problem{"failures": {{Code: err.Code, Error: err.Error(), Hint: err.Hint}}})
	}
}

// stopOnSignal ends a.ctx at the first signal. A second one ends the process.
func (a *app) stopOnSignal() {
	ctx, stop := signal.NotifyContext(a.ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	a.ctx = ctx
}

// Whether a command may start a new SQLite file. One that only looks must not, or a mistyped
// path would pass for an empty memory.
const (
	orCreate  = true
	mustExist = false
)

func (a *app) open(create bool) error {
	location := os.Getenv("MCPCTL_RECALL_DB")
	if a.db != nil {
		if location = *a.db; location == "" {
			return fault.Usage.Errorf("--db is empty")
		}
	}
	if location == "" {
		machine, err := host.Current("")
		if err != nil {
			return fault.From(err).WithHint("pass --db")
		}
		location = filepath.Join(machine.StateDir(), "recall.db")
	}
	store, err := sqlstore.Open(a.ctx, location, create)
	if err == nil {
		a.store = store
	}
	return err
}

func (a *app) service() *recall.Service { return recall.NewService(a.store, slog.Default()) }

// print writes value with --json, and otherwise the text.
func (a *app) print(value any, format string, args ...any) error {
	if a.json {
		return printJSON(value)
	}
	_, err := fmt.Printf(format, args...)
	return err
}

// printJSON writes an object that is not empty, with format_version before its own members.
func printJSON(object any) error {
	var text bytes.Buffer
	if err := recall.NewEncoder(&text).Encode(object); err != nil {
		return err
	}
	_, err := fmt.Printf(`{"format_version":1,%s`, text.Bytes()[1:])
	return err
}
