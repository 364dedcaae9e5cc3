package plan

import (
	"strings"

	"mcpctl/internal/display"
)

// Markdown draws r as a comment for a pull request. Whatever a spec, a client or a server wrote
// stands in a code block or span, where it can neither link nor mention nor hide.
func (p Printer) Markdown(r *Report) string {
	var out strings.Builder
	out.WriteString("## mcpctl plan\n\n")
	if r.Base != "" {
		out.WriteString("Compared with " + display.MarkdownCode(r.Base) + ". ")
	}
	out.WriteString("**" + r.Outcome(false) + "**\n")

	var diff strings.Builder
	for i, l := range p.lines(r.Changes) {
		sign := map[Action]string{None: " ", Add: "+", Remove: "-", Replace: "!"}[l.action]
		switch {
		case l.depth > 0:
			diff.WriteString(sign + strings.Repeat("    ", l.depth-1) + " " + l.text + "\n")
		case i > 0:
			diff.WriteString("\n# " + l.text + "\n")
		default:
			diff.WriteString("# " + l.text + "\n")
		}
	}
	if diff.Len() > 0 {
		out.WriteString("\n" + display.MarkdownBlock("diff", diff.String()))
	}
	for _, tools := range r.Tools {
		out.WriteString("\n" + tools.Markdown())
	}
	if len(r.Warnings)+len(r.Failures) > 0 {
		var problems strings.Builder
		Printer{}.Problems(&problems, r.Warnings, r.Failures)
		out.WriteString("\n### Problems\n\n" + display.MarkdownBlock("text", problems.String()))
	}
	return out.String()
}
