package edit

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// yamlText finds nodes in a file. The library gives only the line and column where each starts.
type yamlText struct {
	text  string // terminated
	lines []int
	// The latest lookup, so that a walk along one long line stays linear.
	line, column, position int
}

func newYAMLText(text string) *yamlText {
	t := &yamlText{text: text, lines: []int{0}}
	for i, r := range text {
		// The library counts all of YAML 1.1's line breaks.
		if r == '\n' || r == 0x85 || r == 0x2028 || r == 0x2029 || r == '\r' && !startsWithNewline(text[i:]) {
			t.lines = append(t.lines, i+utf8.RuneLen(r))
		}
	}
	return t
}

func (t *yamlText) offset(n *yaml.Node) int {
	if n.Line != t.line || n.Column < t.column {
		t.line, t.column, t.position = n.Line, 1, t.lines[min(max(n.Line, 1), len(t.lines))-1]
	}
	for ; t.column < n.Column; t.column++ {
		_, size := utf8.DecodeRuneInString(t.text[t.position:])
		t.position += size
	}
	return t.position
}

// documentEnd returns the offset of the "..." line that ends the document, or the end of the file.
func (t *yamlText) documentEnd(root *yaml.Node) int {
	if root == nil {
		return len(t.text)
	}
	for _, start := range t.lines[min(max(root.Line, 1), len(t.lines))-1:] {
		if rest, ok := strings.CutPrefix(t.text[start:], "..."); ok && isBlank(rest[:1]) {
			return start
		}
	}
	return len(t.text)
}

// blockMember is a key of a block mapping. start and end are whole lines.
type blockMember struct {
	name       string
	merge      bool
	key, value *yaml.Node
	start, end int
	// limit is where the next key, at this level or further out, starts.
	limit int
}

func (t *yamlText) blockMembers(mapping *yaml.Node, limit int) []blockMember {
	members := make([]blockMember, len(mapping.Content)/2)
	for i := len(members) - 1; i >= 0; i-- {
		key := mapping.Content[2*i]
		m := blockMember{name: yamlKey(key), merge: isMergeKey(key), key: key, value: mapping.Content[2*i+1]}
		m.start = lineStart(t.text, t.offset(key))
		m.limit = max(limit, nextLine(t.text, m.start))
		m.end = t.memberEnd(m)
		members[i], limit = m, m.start
	}
	return members
}

// memberEnd leaves out the blank lines and comments before the next key, but for comments
// that are indented under the member and touch it.
func (t *yamlText) memberEnd(m blockMember) int {
	text := t.text[:m.limit]
	deeper := len(indentAt(text, m.start)) + 1
	// A quoted scalar may go on over lines that look like comments.
	end := nextLine(text, m.start)
	if last := finalNode(m.value); last.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		end = max(end, nextLine(text, min(t.skipQuoted(t.offset(last)), len(text))))
	}
	for next := skipTrivia(text, end); next < len(text); next = skipTrivia(text, end) {
		end = nextLine(text, next)
	}
	end = skipComments(text, end, deeper)
	if finalBlockScalar(m.value) == nil {
		return end
	}
	// What looks like a comment or a blank line may be the scalar's own text.
	keep := t.keepsBlankLines(m.value)
	for start := end; start < len(text); start = nextLine(text, start) {
		line := text[start:nextLine(text, start)]
		if len(indentAt(line, 0)) >= deeper || keep && isBlank(line) {
			end = start + len(line)
		} else if !isBlank(line) {
			break
		}
	}
	return end
}

// keepsBlankLines reports whether n ends with a |+ or >+ scalar.
func (t *yamlText) keepsBlankLines(n *yaml.Node) bool {
	scalar := finalBlockScalar(n)
	if scalar == nil {
		return false
	}
	start := t.offset(scalar)
	header, _, _ := strings.Cut(t.text[start:nextLine(t.text, start)], "#")
	return strings.Contains(header, "+")
}

func finalNode(n *yaml.Node) *yaml.Node {
	for len(n.Content) > 0 {
		n = n.Content[len(n.Content)-1]
	}
	return n
}

// finalBlockScalar returns the | or > scalar that n ends with, if any.
func finalBlockScalar(n *yaml.Node) *yaml.Node {
	n = finalNode(n)
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 {
		return nil
	}
	return n
}

// afterColon returns the offset after a member's colon, and after its value's anchor and tag.
func (t *yamlText) afterColon(m blockMember) int {
	i := t.skipQuoted(t.offset(m.key))
	for i < len(t.text)-1 && (t.text[i] != ':' || !isBlank(t.text[i+1:i+2])) {
		i++
	}
	for i++; ; {
		rest := trimIndent(t.text[min(i, len(t.text)):])
		if rest == "" || rest[0] != '&' && rest[0] != '!' {
			return min(i, len(t.text))
		}
		i = len(t.text) - len(rest) + strings.IndexAny(rest, whitespace)
	}
}

// skipQuoted returns the offset after the quoted scalar at i, or i if there is none.
func (t *yamlText) skipQuoted(i int) int {
	if i >= len(t.text) || t.text[i] != '"' && t.text[i] != '\'' {
		return i
	}
	quote := t.text[i]
	for i++; i < len(t.text)-1; i++ {
		if c := t.text[i]; c == '\\' && quote == '"' || c == '\'' && quote == c && t.text[i+1] == c {
			i++
		} else if c == quote {
			break
		}
	}
	return min(i+1, len(t.text))
}

// braces locates a flow mapping. It returns nil for one whose text it cannot follow.
func (t *yamlText) braces(mapping *yaml.Node) *braces {
	start := t.offset(mapping)
	b := &braces{open: start + max(strings.IndexByte(t.text[start:], '{'), 0)}
	b.close = skipTrivia(t.text, min(b.open+1, len(t.text)))
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, v := mapping.Content[i], mapping.Content[i+1]
		m := member{name: yamlKey(key), foreign: isMergeKey(key), start: b.close, valueStart: t.offset(v), comma: -1}
		if m.end = t.flowMemberEnd(m.start); m.valueStart <= m.start || m.valueStart >= m.end {
			m.valueStart = -1
		}
		if b.close = skipTrivia(t.text, m.end); strings.HasPrefix(t.text[b.close:], ",") {
			m.comma, b.close = b.close, skipTrivia(t.text, b.close+1)
		}
		b.members = append(b.members, m)
	}
	if !strings.HasPrefix(t.text[b.close:], "}") {
		return nil
	}
	return b
}

func (t *yamlText) flowMemberEnd(i int) int {
	text := t.text
	end, depth, inPlain := i, 0, false
	for i < len(text)-1 {
		switch c := text[i]; {
		case isBlank(text[i : i+1]), c == '#' && !inPlain:
			i = skipTrivia(text, i)
			continue
		case depth == 0 && (c == ',' || c == '}' || c == ']'):
			return end
		case c == '{' || c == '[':
			depth, inPlain = depth+1, false
		case c == '}' || c == ']':
			depth, inPlain = depth-1, false
		case c == ',', c == ':' && (!inPlain || isBlank(text[i+1:i+2])), c == '?' && !inPlain:
			inPlain = false
		case inPlain:
		case c == '"' || c == '\'':
			i = t.skipQuoted(i) - 1
		case c == '&' || c == '!':
			i += strings.IndexAny(text[i:], whitespace+",]}") - 1
		default:
			inPlain = true
		}
		i++
		end = i
	}
	return end
}
