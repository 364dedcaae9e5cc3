package edit

import (
	"bytes"
	"slices"
	"strings"
)

// cut replaces a range of a TOML or YAML file.
type cut struct {
	start, end int
	text       string
	// apart marks lines that are set off by a blank line, which comes and goes with them.
	apart bool
}

// terminated returns text with its last line ended, which is the form that cuts apply to.
func terminated(text, newline string) string {
	if lacksFinalNewline(text) {
		return text + newline
	}
	return text
}

// appendCut appends text with the cuts made. Insertions at one place keep their order.
func appendCut(out []byte, text, newline string, cuts []cut) []byte {
	slices.SortStableFunc(cuts, func(a, b cut) int { return a.start + a.end - b.start - b.end })
	base, done := len(out), 0
	for i, c := range cuts {
		kept := text[min(done, c.start):c.start]
		out, done = append(out, kept...), max(done, c.end)
		switch {
		case !c.apart:
		case c.text != "":
			if len(out) > base {
				out = append(out, newline...)
			}
		case len(out) == base:
			if startsWithNewline(text[done:]) && (i == len(cuts)-1 || cuts[i+1].start > done) {
				done = nextLine(text, done)
			}
		case kept != "":
			if rest := trimNewline(kept); rest == "" || rest[len(rest)-1] == '\n' {
				out = out[:len(out)-len(kept)+len(rest)]
			}
		}
		out = append(out, c.text...)
	}
	return append(out, text[done:]...)
}

// unterminated undoes terminated, for the edited form of original.
func unterminated(out []byte, original, newline string) []byte {
	if !lacksFinalNewline(original) {
		return out
	}
	if trimmed, ok := bytes.CutSuffix(out, []byte(newline)); ok && !bytes.HasSuffix(trimmed, []byte("\r")) {
		return trimmed
	}
	return bytes.TrimSuffix(bytes.TrimSuffix(out, []byte("\n")), []byte("\r"))
}

// skipComments returns the offset after the comment lines at offset that are indented by at least indent.
func skipComments(text string, offset, indent int) int {
	for offset < len(text) {
		content := trimIndent(text[offset:])
		if !strings.HasPrefix(content, "#") || len(text)-offset-len(content) < indent {
			break
		}
		offset = nextLine(text, offset)
	}
	return offset
}

func skipBlankLines(text string, offset int) int {
	for offset < len(text) && isBlank(text[offset:nextLine(text, offset)]) {
		offset = nextLine(text, offset)
	}
	return offset
}

// skipTrivia returns the offset after white space and # comments.
func skipTrivia(text string, offset int) int {
	for {
		offset = len(text) - len(strings.TrimLeft(text[offset:], whitespace))
		if offset == len(text) || text[offset] != '#' {
			return offset
		}
		offset = nextLine(text, offset)
	}
}
