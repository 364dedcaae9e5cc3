package edit

import (
	"slices"
	"strings"
)

// braces locates a map that is written in braces: a JSON object, a TOML inline table or a
// YAML flow mapping. The white space and comments between its members are called trivia.
type braces struct {
	open, close int
	members     []member
}

type member struct {
	name string
	// foreign marks a dotted TOML key that leads away from the path.
	foreign    bool
	start, end int
	// valueStart is -1 if the key's text cannot be kept when the value changes.
	valueStart int
	// comma is the offset of the comma that follows, or -1.
	comma int
}

// find returns the index of the last member with that name, or -1.
func (b *braces) find(name string) int {
	for i, m := range slices.Backward(b.members) {
		if m.name == name && !m.foreign {
			return i
		}
	}
	return -1
}

// lead returns the trivia before member i; for len(members), before the closing brace.
func (b *braces) lead(text string, i int) string {
	from, to := b.open+1, b.close
	if i > 0 {
		from = max(b.members[i-1].end, b.members[i-1].comma+1)
	}
	if i < len(b.members) {
		to = b.members[i].start
	}
	return text[from:to]
}

// gap returns the trivia between member i and its comma.
func (b *braces) gap(text string, i int) string {
	m := b.members[i]
	return text[m.end:max(m.end, m.comma)]
}

func (b *braces) hasComments(text string) bool {
	for i := range b.members {
		if !isBlank(b.lead(text, i)) || !isBlank(b.gap(text, i)) {
			return true
		}
	}
	return !isBlank(b.lead(text, len(b.members)))
}

// memberIndent returns the indentation of the last member that starts a line.
func (b *braces) memberIndent(text string) (string, bool) {
	for i, m := range slices.Backward(b.members) {
		if lastBreak(b.lead(text, i)) >= 0 {
			return indentAt(text, m.start), true
		}
	}
	return "", false
}

// texts returns the text of each member, as the start of a rewrite.
func (b *braces) texts(text string) []string {
	texts := make([]string, len(b.members))
	for i, m := range b.members {
		texts[i] = text[m.start:m.end]
	}
	return texts
}

// lastBreak returns the offset in trivia of the line end that follows the last comment to be
// followed by one, or else of the first line end, or -1. New lines can go in there.
func lastBreak(trivia string) int {
	found, wanted := -1, true
	for i := 0; i < len(trivia); i++ {
		switch rest := trivia[i:]; {
		case startsWithNewline(rest):
			if wanted {
				found, wanted = i, false
			}
		case strings.HasPrefix(rest, "/*"):
			i, wanted = i+2+strings.Index(rest[2:], "*/")+1, true
		case rest[0] == '/' || rest[0] == '#':
			if n := strings.IndexAny(rest, "\r\n"); n >= 0 {
				i, wanted = i+n-1, true
			} else {
				return found
			}
		}
	}
	return found
}

// closeUp joins the trivia on both sides of a member that is removed. A line that is left
// empty goes too. Trivia is kept in a buffer, so that a long run of removals stays linear.
func closeUp(left []byte, right string, atEnd bool) []byte {
	content := len(left)
	for content > 0 && (left[content-1] == ' ' || left[content-1] == '\t') {
		content--
	}
	startsLine := content > 0 && left[content-1] == '\n'
	switch rest := trimIndent(right); {
	case startsWithNewline(rest) && startsLine:
		if content--; content > 0 && left[content-1] == '\r' {
			content--
		}
		return append(left[:content], rest...)
	case startsWithNewline(rest):
		return append(left[:content], right...)
	case atEnd && lastBreak(right) < 0 && isBlank(string(left)):
		return append(left[:0], right...)
	default:
		return append(left, rest...)
	}
}

// rewrite is new content for a pair of braces.
type rewrite struct {
	// texts has the text of each existing member, or "" to remove it.
	texts []string
	added []string
	style flowStyle
	// indent is that of new members.
	indent string
	// padding is what goes between the braces if they end up empty.
	padding int
}

// appendRewritten appends the whole of text with the braces rewritten. It also returns the
// padding that undoes the filling of empty braces.
func (b *braces) appendRewritten(out []byte, text string, r rewrite) (_ []byte, padding int) {
	trailingComma := r.style.trailingComma && r.style.multiline
	if n := len(b.members); n > 0 {
		trailingComma = b.members[n-1].comma >= 0
	}
	last := len(r.texts) - 1
	for last >= 0 && r.texts[last] == "" {
		last--
	}

	out = append(out, text[:b.open+1]...)
	trivia := []byte(b.lead(text, 0))
	for i, member := range r.texts {
		gap, next := b.gap(text, i), b.lead(text, i+1)
		if member == "" {
			if !isBlank(gap) {
				next = gap + next
			}
			trivia = closeUp(trivia, next, i == len(r.texts)-1)
			continue
		}
		out = append(append(append(out, trivia...), member...), gap...)
		if i < last || len(r.added) > 0 || trailingComma {
			out = append(out, ',')
		}
		trivia = append(trivia[:0], next...)
	}

	tail := string(trivia)
	if len(r.added) == 0 {
		if last < 0 && isBlank(tail) && r.padding != keepPadding {
			tail = strings.Repeat(" ", r.padding)
		}
		return append(append(out, tail...), text[b.close:]...), 0
	}

	padding = keepPadding
	if last < 0 && len(tail) <= maxPadding && strings.Trim(tail, " ") == "" {
		padding, tail = len(tail), r.style.beforeClose(indentAt(text, b.open))
	}
	at := max(lastBreak(tail), 0)
	out = append(out, tail[:at]...)
	for i, member := range r.added {
		out = append(r.style.appendLead(out, r.indent, i == 0 && last < 0), member...)
		if i < len(r.added)-1 || trailingComma {
			out = append(out, ',')
		}
	}
	return append(append(out, tail[at:]...), text[b.close:]...), padding
}
