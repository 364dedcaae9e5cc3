package locker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpctl/internal/display"
	"mcpctl/internal/lockfile"
)

// line is a change for a person. A snapshot's digest says nothing, so its tools are counted.
func (r *Result) line(change Change) (sign, text string) {
	sign = map[string]string{"add": "+", "replace": "~", "remove": "-"}[change.Action]
	if change.Kind != "snapshot" {
		if text = cmp.Or(change.After, change.Before); change.Action == "replace" && change.Before != change.After {
			text = change.Before + " -> " + change.After
		}
		return sign, text
	}
	switch i := slices.IndexFunc(r.Tools, func(t Tools) bool { return t.Server == change.Server }); {
	case i >= 0:
		return sign, "tools: " + r.Tools[i].Summary()
	case change.Action == "replace":
		return sign, "snapshot, with the same tools"
	default:
		return sign, "snapshot"
	}
}

// Text is the form for a terminal. It leaves out warnings and failures, which go to stderr.
func (r *Result) Text() string {
	var out strings.Builder
	details := func(server string) {
		for _, tools := range r.Tools {
			if tools.Server == server && !tools.First {
				out.WriteString(tools.Text("    "))
			}
		}
	}
	for _, change := range r.Changes {
		sign, text := r.line(change)
		if fmt.Fprintf(&out, "%s %s  %s\n", sign, display.Line(change.Server), display.Line(text)); change.Kind == "snapshot" {
			details(change.Server)
		}
	}
	for _, problem := range r.Problems {
		fmt.Fprintf(&out, "! %s  %s\n", display.Line(problem.Server), display.Line(problem.Message))
	}
	for _, tools := range r.Tools {
		if r.checked {
			fmt.Fprintf(&out, "! %s  its tools differ from the lock: %s\n", display.Line(tools.Server), tools.Summary())
			details(tools.Server)
		}
	}
	for _, newer := range r.Newer {
		fmt.Fprintf(&out, "  %s  %s\n", display.Line(newer.Server), display.Line(newer.String()))
	}
	return out.String()
}

// Markdown is the form for a pull request.
func (r *Result) Markdown() string {
	var out strings.Builder
	item := func(server, label, text string) {
		fmt.Fprintf(&out, "- %s: %s%s\n", display.MarkdownCode(server), label, display.MarkdownCode(text))
	}
	fmt.Fprintf(&out, "## %s\n\n", lockfile.Name)
	for _, change := range r.Changes {
		_, text := r.line(change)
		item(change.Server, change.Action+" ", text)
	}
	for _, problem := range r.Problems {
		item(problem.Server, "**problem** ", problem.Message)
	}
	for _, failure := range r.Failures {
		item(failure.Server, "**failed** ", failure.Error)
	}
	for _, warning := range r.Warnings {
		item(warning.Server, "warning ", warning.Message)
	}
	for _, newer := range r.Newer {
		item(newer.Server, "", newer.String())
	}
	if !r.Changed && len(r.Failures) == 0 {
		out.WriteString("\nUp to date.\n")
	}
	for _, tools := range r.Tools {
		out.WriteString("\n" + tools.Markdown())
	}
	return strings.ReplaceAll(out.String(), "\n\n\n", "\n\n")
}

func (n Newer) String() string {
	text := n.Name + " " + n.Locked
	if n.Wanted != "" {
		text += ": --upgrade takes " + n.Wanted
	}
	if n.Latest != "" && n.Latest != n.Wanted {
		text += " (the latest is " + n.Latest + ")"
	}
	return text
}

// Outcome is the line that ends the text form.
func (r *Result) Outcome() string {
	switch {
	case r.checked && r.Changed:
		return lockfile.Name + " is not current."
	case r.checked && len(r.Failures) > 0:
		return lockfile.Name + " could not be checked in full."
	case r.Changed && r.Lock.IsEmpty():
		return "Removed " + lockfile.Name + ": nothing is left to lock."
	case r.Changed:
		return "Wrote " + lockfile.Name + ". Commit it together with .mcpctl/."
	case len(r.Failures) > 0:
		return lockfile.Name + " was not changed."
	case r.Lock.IsEmpty():
		return "Nothing to lock."
	default:
		return lockfile.Name + " is up to date."
	}
}
