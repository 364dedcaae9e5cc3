package plan

import (
	"slices"
	"strings"

	"mcpctl/internal/edit"
	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/value"
	"mcpctl/providers"
	"mcpctl/spec"
)

// DriverUnsupported is the code of work that a client's own command cannot do.
const DriverUnsupported fault.Code = "driver_unsupported"

const useFileDriver = `remove driver = "cli": mcpctl then edits the file, which has no such limit`

// checkDriver refuses a target that the client's command would not write to.
func checkDriver(target spec.Target, h host.Host, project string) error {
	provider := providers.Find(target.Type)
	var reason string
	switch cli := provider.CLI(); {
	case target.Driver != spec.CLIDriver:
		return nil
	case cli == nil:
		reason = "mcpctl knows no such command of its"
	case h.Foreign:
		reason = "it runs on another OS"
	case target.Scope == spec.System, target.Scope == spec.Project && !cli.Projects:
		reason = "its command cannot write a " + string(target.Scope) + " config"
	case target.Path != "" && !slices.Contains(provider.Locate(target.Scope, h, project), target.Path):
		reason = "its command cannot be given a path"
	default:
		return nil
	}
	return DriverUnsupported.Errorf(`%s cannot have driver = "cli": %s`, target.ID, reason).WithHint(useFileDriver)
}

// CLI returns the command that is to write the layer's file, or nil if mcpctl edits it.
func (l *Layer) CLI() *providers.CLI {
	if l.Target.Driver != spec.CLIDriver {
		return nil
	}
	return l.File.Provider.CLI()
}

// Given returns the part of a step's new entry that the client's command is given. The client's
// own keys may hold credentials, which must not be on a command line.
func (l *Layer) Given(step Step) value.Map {
	return l.File.Provider.Entry.Owned(step.After.Fields, step.Claim.Claims)
}

// checkAdd refuses an entry that the client's command cannot write.
func (l *Layer) checkAdd(step Step) error {
	cli := l.CLI()
	if cli == nil || step.Action == None {
		return nil
	}
	if _, err := cli.AddCall(step.Server, l.Target.Scope, l.Given(step)); err != nil {
		return DriverUnsupported.Errorf("the %s command cannot add %s: %w", cli.Program, step.Server, err).WithHint(useFileDriver)
	}
	return nil
}

// checkComments refuses to run a command that is sure to lose a comment.
func (e *Edit) checkComments() error {
	cli := e.CLI()
	if cli == nil || !cli.DropsComments {
		return nil
	}
	syntax := e.File.Provider.Files.Syntax
	comments, runs := len(edit.Comments(syntax, e.File.Content)), false
	for _, step := range e.Steps {
		if step.Action != None {
			comments -= len(edit.Comments(syntax, []byte(e.File.Document.Source(step.Server))))
			runs = runs || step.Action != Remove || cli.Remove != nil
		}
	}
	if !runs || comments <= 0 {
		return nil
	}
	return DriverUnsupported.Errorf("the %s command would drop the comments in %s", cli.Program, e.File.Path).WithHint(useFileDriver)
}

// withSignOut adds to a step's note that the client's command will end a sign-in.
func (e *Edit) withSignOut(note string, step Step) string {
	if cli := e.CLI(); cli == nil || !cli.SignsOut || step.Action != Replace || step.Before.At("url").IsEmpty() {
		return note
	}
	return strings.TrimPrefix(note+"; "+e.File.Provider.Name+" will sign you out of it", "; ")
}
