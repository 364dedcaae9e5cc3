package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"

	"mcpctl/internal/fault"
)

const (
	maxProblemsShown = 50
	maxSourceShown   = 200
)

// Problem is one mistake in a spec.
type Problem struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Summary string `json:"summary"`
	Detail  string `json:"detail"`
	// Source is the line itself. It is withheld for a variables file, which may be private.
	Source string `json:"source,omitempty"`
}

// Problems is the error of a spec that cannot be loaded: every mistake that was found.
type Problems []Problem

func (list Problems) Error() string {
	var out strings.Builder
	if len(list) > 1 {
		fmt.Fprintf(&out, "the spec has %d problems\n\n", len(list))
	}
	for _, p := range list[:min(len(list), maxProblemsShown)] {
		if p.File != "" {
			fmt.Fprintf(&out, "%s:%d:%d: ", p.File, p.Line, p.Column)
		}
		out.WriteString(p.Summary + "\n")
		if p.Source != "" {
			fmt.Fprintf(&out, "  %4d | %s\n", p.Line, p.Source)
		}
		out.WriteString("  " + p.Detail + "\n\n")
	}
	return strings.TrimRight(out.String(), "\n")
}

// describe puts diagnostics in source order, once each, with their lines from texts.
func describe(diagnostics hcl.Diagnostics, texts map[string][]byte) Problems {
	lines := map[string][]string{}
	for name, text := range texts {
		lines[name] = strings.Split(string(text), "\n")
	}
	var list Problems
	for _, d := range diagnostics {
		p := Problem{Summary: d.Summary, Detail: strings.Join(strings.Fields(d.Detail), " ")}
		if d.Subject != nil {
			p.File, p.Line, p.Column = d.Subject.Filename, d.Subject.Start.Line, d.Subject.Start.Column
			if source := lines[p.File]; p.Line >= 1 && p.Line <= len(source) {
				p.Source = strings.TrimRight(source[p.Line-1], " \t")
				p.Source = strings.ToValidUTF8(p.Source[:min(len(p.Source), maxSourceShown)], "")
			}
		}
		p.Detail += advice(p)
		list = append(list, p)
	}
	slices.SortFunc(list, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Detail, b.Detail))
	})
	return slices.Compact(list)
}

// advice recognises text that was pasted from a client's config or a Windows shell.
func advice(p Problem) string {
	switch {
	case p.Summary == "Invalid escape sequence":
		return ` Write a backslash as \\; forward slashes work in Windows paths too.`
	case p.Summary == "Extra characters after interpolation expression", p.Summary == "Unknown variable" && strings.Contains(p.Source, "${"):
		return ` For an environment variable write ${env("NAME")}; for the text "${" write $${.`
	case p.Summary == "Invalid single-argument block definition":
		return " Put each attribute on a line of its own."
	default:
		return ""
	}
}

// DidYouMean returns a question that offers the known name closest to given, or "".
func DidYouMean(given string, known []string) string {
	best, bestDistance := "", min(3, len(given)/2+1)
	for _, name := range known {
		a, b := strings.ToLower(given), strings.ToLower(name)
		distance := levenshtein.Distance(a, b, nil)
		if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
			distance = 1 // two letters swapped
		}
		if distance < bestDistance {
			best, bestDistance = name, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", best)
}

// offer is DidYouMean, or the whole choice where nothing is close.
func offer(given string, known []string) string {
	if guess := DidYouMean(given, known); guess != "" || len(known) == 0 {
		return guess
	}
	return " Known: " + strings.Join(known[:min(len(known), 40)], ", ") + "."
}

// ServerNotFound is the code for a name on the command line that no server has.
const ServerNotFound fault.Code = "server_not_found"

// NoSuchServer is the error for a name that is not among those that the spec declares.
func NoSuchServer(name string, declared []string) *fault.Error {
	return ServerNotFound.Errorf("the spec has no server %q.%s", name, DidYouMean(name, declared))
}
