package plan

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/program"
	"mcpctl/spec"
)

// throughCmd wraps a batch file, such as npx.cmd, which Windows starts only through cmd.exe. An
// entry cannot say how its client is to quote, so text that cmd.exe would act on is refused;
// `mcpctl run` passes that safely.
func (e *Encoder) throughCmd(d *spec.Definition) (*spec.Definition, error) {
	command, _ := d.Command.AsLiteral()
	if !e.isBatch(command) {
		return d, nil
	}
	wrapped := *d
	wrapped.Command = spec.Literal("cmd")
	wrapped.Args = slices.Concat([]spec.Text{spec.Literal("/c"), d.Command}, d.Args)
	// cmd.exe drops the outer quotes of a line that starts with one, and takes a slash for a switch.
	unsafe := strings.ContainsAny(command, " /(),;=") || slices.ContainsFunc(wrapped.Args, func(arg spec.Text) bool {
		literal, isLiteral := arg.AsLiteral()
		return !isLiteral || strings.ContainsAny(literal, "&|<>^%!\"\r\n")
	})
	if unsafe {
		return nil, errors.New("cmd.exe could misread its command line")
	}
	return &wrapped, nil
}

func (e *Encoder) isBatch(command string) bool {
	if command == "" {
		return false
	}
	env := program.Environ{"PATH=" + e.Host.Getenv("PATH"), "PATHEXT=" + e.Host.Getenv("PATHEXT")}
	if path, err := program.Locate(e.Host, command, e.Host.Home, env); err == nil {
		command = path
	}
	// These are batch files wherever Node's installer or npm put them.
	command = strings.ToLower(command)
	return slices.Contains([]string{"npx", "npm", "pnpm", "pnpx", "yarn", "corepack"}, command) ||
		slices.Contains([]string{".cmd", ".bat"}, filepath.Ext(command))
}
