// Command mcpctl keeps the MCP servers of AI clients as mcp.hcl declares them.
package main

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"mcpctl/internal/fault"
	"mcpctl/internal/mask"
	"mcpctl/internal/memory"
	_ "mcpctl/internal/memory/early"
)

// The exit codes.
const (
	exitDone    exitStatus = 0
	exitError   exitStatus = 1
	exitPending exitStatus = 2
	exitPartial exitStatus = 3
)

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (exitStatus) Error() string { return "exit status" }

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	a := &app{}
	if len(args) > 0 && args[0] == "--version" {
		args = append([]string{"version"}, args[1:]...)
	}
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(1, len(args)):], "--help")
	}
	memory.GrowStack()
	chosen := chooseCommand(args)
	if chosen != nil && chosen.group != groupUse { // Those may run for days.
		memory.ShortLived()
	}
	err := a.execute(args, chosen)
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	a.reportError(err, chosen)
	return int(exitError)
}

// chooseCommand finds the command's name among args. Building the grammar of every command
// would take longer than most commands do.
func chooseCommand(args []string) *command {
	for i := 0; i < len(args); i++ {
		if slices.Contains(globalsWithValues, args[i]) {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return findCommand(args[i])
		}
	}
	return nil
}

func (a *app) execute(args []string, chosen *command) error {
	command, err := a.parse(args, chosen)
	if err != nil {
		return err
	}
	if err := a.start(); err != nil {
		return err
	}
	return command.run(a)
}

// parse fills in the global flags, and returns the command with its own.
func (a *app) parse(args []string, chosen *command) (runner, error) {
	// The parser would replace such bytes, and so name another file.
	if i := slices.IndexFunc(args, func(arg string) bool { return !utf8.ValidString(arg) }); i >= 0 {
		return nil, fault.Usage.Errorf("argument %d is not valid UTF-8", i+1).WithHint("rename the file, or reach it through a link with a plain name")
	}
	selected := commands()
	if chosen != nil {
		selected = []command{*chosen}
	}
	options := []kong.Option{
		kong.Name("mcpctl"),
		kong.Description("Keeps the MCP servers of your AI clients as mcp.hcl declares them."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}),
	}
	runners := map[string]runner{}
	for _, c := range selected {
		runners[c.name] = c.new()
		options = append(options, kong.DynamicCommand(c.name, c.help, c.group, runners[c.name]))
	}
	parser, err := kong.New(&a.globals, options...)
	if err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		// The flags were not applied, and a script still needs its JSON.
		a.JSON = slices.Contains(args, "--json")
		return nil, usageError(err, args, chosen)
	}
	return runners[parsed.Selected().Name], refuseEmpty(parsed)
}

// usageError masks the arguments that the parser repeats. Forgotten quotes make a token an argument
// of its own, and clients keep what `run` prints.
func usageError(cause error, args []string, chosen *command) error {
	message := " " + strings.Replace(cause.Error(), `"",`, "", 1) + " " // An optional choice may be empty.
	for i, arg := range args {
		before := strings.Join(args[max(i-1, 0):i], "")
		if flag, given, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(flag, "-") {
			before, arg = flag, given
		}
		if !strings.HasSuffix(mask.Text(strings.TrimLeft(before+" "+arg, " ")), arg) {
			message = strings.NewReplacer(" "+arg+" ", " "+mask.Hidden+" ", " "+arg+",", " "+mask.Hidden+",", strconv.Quote(arg), mask.Hidden).Replace(message)
		}
	}
	err := fault.Usage.Errorf("%s", strings.TrimSpace(message))
	if chosen == nil {
		return err.WithHint("`mcpctl --help` lists the commands")
	}
	return err.WithHint("see `mcpctl %s --help`", chosen.name)
}
