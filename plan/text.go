package plan

import (
	"fmt"
	"io"
	"strings"

	"mcpctl/internal/display"
	"mcpctl/internal/value"
)

// Printer draws a Report for a person.
type Printer struct {
	display.Painter
	// Shorten abbreviates a file's path.
	Shorten func(path string) string
}

// maxFilesListed is how many generated files of one client are listed one by one.
const maxFilesListed = 40

// line is one row of a drawn report. Its text is safe for a terminal.
type line struct {
	action Action
	// depth is 0 for a heading, 1 for a change and 2 for a field.
	depth int
	text  string
}

func (a Action) symbol() string {
	switch a {
	case Add:
		return "+"
	case Remove:
		return "-"
	case Replace:
		return "-/+"
	default:
		return ""
	}
}

func (a Action) style() display.Style {
	switch a {
	case Add:
		return display.Green
	case Remove:
		return display.Red
	default:
		return display.Yellow
	}
}

// lines lays the changes out, under a heading for each client's file.
func (p Printer) lines(changes []Change) []line {
	var lines []line
	for len(changes) > 0 {
		heading := p.heading(changes[0])
		count, width := 0, 0
		for ; count < len(changes) && changes[count].Client == changes[0].Client &&
			(changes[count].File == changes[0].File || p.heading(changes[count]) == heading); count++ {
			width = min(max(width, len(p.label(changes[count]))), 24)
		}
		lines = append(lines, line{text: display.Line(heading)})
		for i, change := range changes[:count] {
			if change.Kind == KindFile && i == maxFilesListed {
				lines = append(lines, line{depth: 1, text: fmt.Sprintf("and %d more (--json lists all)", count-i)})
				break
			}
			lines = p.appendChange(lines, change, width)
		}
		changes = changes[count:]
	}
	return lines
}

func (c Change) isArtifact() bool {
	return (c.Kind == KindFile || c.Kind == KindLink) && (c.Before.value != nil || c.After.value != nil)
}

func (p Printer) heading(c Change) string {
	if c.isArtifact() || c.File == "" {
		return c.Client
	}
	return c.Client + "  " + p.Shorten(c.File)
}

func (p Printer) label(c Change) string {
	switch {
	case c.isArtifact():
		return p.Shorten(c.File)
	case c.Server == "":
		return "(file)"
	default:
		return c.Server
	}
}

func (p Printer) appendChange(lines []line, c Change, width int) []line {
	note := c.Note
	if c.Bridged != "" && c.Reason == Declared {
		note = "through mcpctl run: " + c.Bridged
	}
	label := p.label(c)
	label += strings.Repeat(" ", max(0, width-len(label))+3)
	lines = append(lines, line{c.Action, 1, display.Line(strings.TrimRight(label+note, " "))})
	if c.Bridged != "" && c.Reason == Declared {
		lines = append(lines, line{depth: 2, text: display.Line(c.Note)})
	} else if c.Bridged != "" {
		lines = append(lines, line{depth: 2, text: display.Line("through mcpctl run: " + c.Bridged)})
	}
	for _, field := range c.Fields {
		before, after := string(field.Before.AppendJSON(nil)), string(field.After.AppendJSON(nil))
		row := line{Replace, 2, "~ " + field.Path + ": " + before + " -> " + after}
		switch {
		case field.Before.Kind == value.KindNull:
			row = line{Add, 2, "+ " + field.Path + ": " + after}
		case field.After.Kind == value.KindNull:
			row = line{Remove, 2, "- " + field.Path + ": " + before}
		case before == after:
			row.text = "~ " + field.Path + ": a hidden value changes"
		}
		row.text = display.Line(row.text)
		lines = append(lines, row)
	}
	return lines
}

// Changes writes the changes of r, followed by a blank line if there are any.
func (p Printer) Changes(w io.Writer, r *Report) {
	var out strings.Builder
	for i, l := range p.lines(r.Changes) {
		switch symbol := l.action.symbol(); {
		case l.depth == 0 && i > 0:
			out.WriteString("\n" + p.Paint(display.Bold, l.text))
		case l.depth == 0:
			out.WriteString(p.Paint(display.Bold, l.text))
		case l.depth == 1:
			out.WriteString("   "[len(symbol):] + p.Paint(l.action.style(), symbol) + " " + l.text)
		case l.action == None:
			out.WriteString("      " + p.Paint(display.Faint, l.text))
		default:
			out.WriteString("      " + p.Paint(l.action.style(), l.text))
		}
		out.WriteByte('\n')
	}
	if out.Len() > 0 {
		fmt.Fprintln(w, out.String())
	}
	for _, tools := range r.Tools {
		fmt.Fprintf(w, "%s: %s\n%s\n", p.Paint(display.Bold, "tools of "+display.Line(tools.Server)), tools.Summary(), tools.Text("  "))
	}
}

// counts returns phrases such as "2 to add", or with done, "2 added".
func (r *Report) counts(done bool) []string {
	counts := map[Action]int{}
	for _, change := range r.Changes {
		counts[change.Action]++
	}
	words := []string{"to add", "to replace", "to remove", "to adopt"}
	if done {
		words = []string{"added", "replaced", "removed", "adopted"}
	}
	var parts []string
	for i, count := range []int{counts[Add], counts[Replace], counts[Remove], len(r.Adopted)} {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, words[i]))
		}
	}
	if len(r.Tools) > 0 {
		parts = append(parts, "the tools of "+display.Count(len(r.Tools), "server")+" differ")
	}
	return parts
}

// Outcome sums r up in a sentence, as a plan or as what was done.
func (r *Report) Outcome(done bool) string {
	parts, lead := r.counts(done), "Plan: "
	if done {
		lead = "Applied: "
	}
	sentence := lead + strings.Join(parts, ", ") + "."
	switch {
	case len(r.Changes)+len(r.Tools) > 0:
	case len(parts) == 0 && len(r.Failures) > 0:
		return display.Count(len(r.Failures), "failure") + ", and no changes."
	case len(parts) > 0:
		sentence = "No changes. Already as declared: " + parts[0] + "."
	default:
		sentence = "No changes."
	}
	if len(r.Failures) > 0 {
		sentence += fmt.Sprintf(" %d failed.", len(r.Failures))
	}
	return sentence
}

// Problems writes warnings and failures.
func (p Printer) Problems(w io.Writer, warnings []Warning, failures []Failure) {
	for _, warning := range warnings {
		fmt.Fprintf(w, "%s %s\n", p.Paint(display.Yellow, "warning:"), display.Line(warning.Message))
	}
	for _, f := range failures {
		text := display.Lines(f.Error)
		if f.Client != "" {
			text = display.Line(f.Client + ": " + f.Error)
		}
		fmt.Fprintf(w, "%s %s\n", p.Paint(display.Red, "error:"), text)
		if f.Hint != "" {
			fmt.Fprintf(w, "  hint: %s\n", display.Line(f.Hint))
		}
		fmt.Fprintf(w, "  see:  %s\n", f.Docs)
	}
}
