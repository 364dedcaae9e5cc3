package toolsdiff

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"mcpctl/internal/display"
	"mcpctl/internal/value"
)

// Summary counts the changes, such as "1 added, 2 changed (1 breaking)".
func (d Diff) Summary() string {
	counts, breaking := map[Kind]int{}, 0
	for _, change := range d.Changes {
		if counts[change.Kind]++; change.Breaking {
			breaking++
		}
	}
	var parts []string
	for _, kind := range []Kind{Added, Removed, Reworded, Changed} {
		if counts[kind] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kind))
		}
	}
	switch {
	case len(parts) == 0:
		return "no changes"
	case breaking > 0:
		return fmt.Sprintf("%s (%d breaking)", strings.Join(parts, ", "), breaking)
	default:
		return strings.Join(parts, ", ") + " (compatible)"
	}
}

// Text is the form for a terminal: a line for each tool and each detail, under indent.
func (d Diff) Text(indent string) string {
	var out strings.Builder
	for _, change := range d.Changes {
		sign := map[Kind]string{Added: "+", Removed: "-", Reworded: "~", Changed: "~"}[change.Kind]
		fmt.Fprintf(&out, "%s%s %s  %s, %s\n", indent, sign, visible(change.Tool), change.Kind, verdict(change.Breaking, "breaking"))
		for _, detail := range change.Details {
			fmt.Fprintf(&out, "%s    %s\n", indent, detail.line(visible, "breaking"))
		}
	}
	return out.String()
}

// Markdown is a section for a pull request. All of the server's text is in code spans.
func (d Diff) Markdown() string {
	code := func(s string) string { return display.MarkdownCode(visible(s)) }
	var out strings.Builder
	fmt.Fprintf(&out, "### Tools of %s: %s\n\n", code(d.Server), d.Summary())
	for _, change := range d.Changes {
		fmt.Fprintf(&out, "- %s: %s, %s\n", code(change.Tool), change.Kind, verdict(change.Breaking, "**breaking**"))
		for _, detail := range change.Details {
			fmt.Fprintf(&out, "  - %s\n", detail.line(code, "**breaking**"))
		}
	}
	return out.String()
}

func verdict(isBreaking bool, breaking string) string {
	if isBreaking {
		return breaking
	}
	return "compatible"
}

func (d Detail) line(show func(string) string, breaking string) string {
	line := show(d.Path) + ": " + d.What
	if d.Breaking {
		line += " (" + breaking + ")"
	}
	var values []string
	for _, v := range []value.Value{d.Before, d.After} {
		if v.Kind != value.KindNull {
			values = append(values, show(string(v.AppendJSON(nil))))
		} else if d.What == reworded || d.What == "changed" || strings.HasPrefix(d.What, "stricter") || strings.HasPrefix(d.What, "looser") {
			values = append(values, "none")
		}
	}
	if len(values) > 0 {
		line += ": " + strings.Join(values, " -> ")
	}
	return line
}

// visible also spells out the characters that a model reads and a reviewer would not see.
func visible(s string) string {
	var out strings.Builder
	for _, r := range display.Line(s) {
		if unicode.IsGraphic(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}
