package edit

import (
	"slices"
	"strings"

	"mcpctl/internal/value"
)

// jsonLayout is the layout of all three JSON dialects.
type jsonLayout struct {
	flow
}

func openJSON(d *Document) error {
	s := jsonScanner{text: d.text, syntax: d.syntax, path: d.path}
	start := s.space(0)
	if start >= 0 && start < len(s.text) {
		s.finish(s.alongPath(start, 0))
	}
	if s.err != nil {
		return s.err
	}
	if s.misfit != nil {
		return errorAt(s.text, s.misfit.offset, notAMap(d.path[:s.misfit.level]))
	}
	d.entries = s.entries
	d.layout = &jsonLayout{flow{doc: d, chain: s.chain, trailingComma: s.sawTrailingComma}}
	return nil
}

func decodeJSON(syntax Syntax, text string) (value.Value, error) {
	s := jsonScanner{text: text, syntax: syntax, decode: true}
	s.push(value.Value{})
	if start := s.space(0); start >= 0 && start < len(text) {
		s.finish(s.value(start, 0))
	}
	if s.err != nil {
		return value.Value{}, s.err
	}
	return s.pop(), nil
}

func (l *jsonLayout) splice(out []byte, b *batch) ([]byte, error) {
	if len(l.chain) > 0 {
		return l.flow.splice(out, b), nil
	}
	// The root goes below whatever comments the file has.
	text := l.doc.text
	style := flowStyle{syntax: l.doc.syntax, newline: b.newline, unit: defaultIndent, multiline: true, spaced: true}
	root := string(l.appendMap(nil, style, 0, "", b.added))
	b.scaffold = scaffold{made: len(l.doc.path) + 1}
	if lacksFinalNewline(text) {
		return append(out, text+b.newline+root...), nil
	}
	return append(out, text+root+b.newline...), nil
}

// sameOutside compares the text of the members beside the path, which an edit never touches.
func (l *jsonLayout) sameOutside(other layout) bool {
	for level := range l.doc.path {
		if !slices.Equal(l.bystanders(level), other.(*jsonLayout).bystanders(level)) {
			return false
		}
	}
	return true
}

// bystanders returns the members at a level that the path does not lead through.
func (l *jsonLayout) bystanders(level int) []string {
	if level >= len(l.chain) {
		return nil
	}
	var texts []string
	parent := l.chain[level]
	onPath := parent.find(l.doc.path[level])
	for i, m := range parent.members {
		if i != onPath {
			texts = append(texts, l.doc.text[m.start:m.end])
		}
	}
	return texts
}

// jsonScanner validates JSON, JSONC and JSON5 in one pass, and allocates only while decode
// is set. Its methods take an offset and return the one after what they read, or -1 with err set.
type jsonScanner struct {
	builder
	text   string
	syntax Syntax
	decode bool
	err    *SyntaxError

	path    []string
	chain   []*braces // the objects along path, from the root
	entries value.Map
	// misfit is a value on the path that is not an object. A later duplicate may shadow it.
	misfit           *struct{ offset, level int }
	sawTrailingComma bool
}

func (s *jsonScanner) fail(i int, reason string) int {
	if s.err == nil {
		if i >= len(s.text) {
			reason = "the file ends too early"
		}
		s.err = errorAt(s.text, i, reason)
	}
	return -1
}

// at returns the byte at i, or 0 past the end and after an error.
func (s *jsonScanner) at(i int) byte {
	if uint(i) < uint(len(s.text)) {
		return s.text[i]
	}
	return 0
}

func (s *jsonScanner) finish(i int) {
	if i = s.space(i); i >= 0 && i < len(s.text) {
		s.fail(i, "unexpected text after the top-level value")
	}
}

// alongPath reads the value that the first level keys of the path lead to.
func (s *jsonScanner) alongPath(i, level int) int {
	s.chain, s.entries, s.misfit = s.chain[:level], nil, nil
	if s.at(i) != '{' {
		if level == 0 || !strings.HasPrefix(s.text[i:], "null") {
			s.misfit = &struct{ offset, level int }{i, level}
		}
		return s.value(i, level)
	}
	if level >= MaxDepth {
		return s.fail(i, tooDeep)
	}
	located := &braces{open: i}
	s.chain = append(s.chain, located)
	if level < len(s.path) {
		return s.object(i, level, located)
	}
	s.decode = true
	if i = s.object(i, level, located); i >= 0 {
		s.entries = s.pop().Fields
	}
	s.decode = false
	return i
}

// value reads a value that lies inside depth lists and objects.
func (s *jsonScanner) value(i, depth int) int {
	switch c := s.at(i); c {
	case '"', '\'':
		content, end := s.quoted(i, s.decode)
		if s.decode {
			s.push(value.String(content))
		}
		return end
	case '{', '[':
		if depth >= MaxDepth {
			return s.fail(i, tooDeep)
		}
		if c == '{' {
			return s.object(i, depth, nil)
		}
		return s.list(i, depth)
	case 't':
		return s.keyword(i, "true", value.KindBool)
	case 'f':
		return s.keyword(i, "false", value.KindBool)
	case 'n':
		return s.keyword(i, "null", value.KindNull)
	default:
		return s.number(i)
	}
}

func (s *jsonScanner) keyword(i int, word string, kind value.Kind) int {
	if !strings.HasPrefix(s.text[i:], word) {
		return s.fail(i, "expected a value")
	}
	if s.decode && kind == value.KindNull {
		s.push(value.Value{})
	} else if s.decode {
		s.push(value.Value{Kind: kind, Text: word})
	}
	return i + len(word)
}

// object records where the members lie in located, unless that is nil.
func (s *jsonScanner) object(i, depth int, located *braces) int {
	base := len(s.stack)
	wantKeys := s.decode || located != nil
	for i = s.space(i + 1); s.at(i) != '}'; {
		start := i
		var key string
		if c := s.at(i); c == '"' || c == '\'' {
			key, i = s.quoted(i, wantKeys)
		} else {
			key, i = s.bareKey(i)
		}
		if i = s.space(i); s.at(i) != ':' {
			return s.fail(i, "expected a colon after the key")
		}
		if i++; s.at(i) == ' ' {
			i++
		}
		valueStart := s.space(i)
		if valueStart < 0 {
			return -1
		}
		if located != nil && depth < len(s.path) && key == s.path[depth] {
			i = s.alongPath(valueStart, depth+1)
		} else {
			i = s.value(valueStart, depth+1)
		}
		end, comma := i, -1
		if i = s.space(i); s.at(i) == ',' {
			comma = i
			if i = s.space(i + 1); s.at(i) == '}' && !s.trailingComma(comma) {
				return -1
			}
		} else if s.at(i) != '}' {
			return s.fail(i, "expected a comma or a closing brace")
		}
		if s.decode {
			s.name(key)
		}
		if located != nil {
			located.members = append(located.members, member{name: key, start: start, valueStart: valueStart, end: end, comma: comma})
		}
	}
	if located != nil {
		located.close = i
	}
	if s.decode {
		s.closeMap(base)
	}
	return i + 1
}

func (s *jsonScanner) list(i, depth int) int {
	base := len(s.stack)
	for i = s.space(i + 1); s.at(i) != ']'; {
		if i = s.space(s.value(i, depth+1)); s.at(i) == ',' {
			comma := i
			if i = s.space(i + 1); s.at(i) == ']' && !s.trailingComma(comma) {
				return -1
			}
		} else if s.at(i) != ']' {
			return s.fail(i, "expected a comma or a closing bracket")
		}
	}
	if s.decode {
		s.closeList(base)
	}
	return i + 1
}

func (s *jsonScanner) trailingComma(i int) bool {
	if s.syntax == JSON {
		s.fail(i, "a trailing comma is not allowed in strict JSON")
		return false
	}
	s.sawTrailingComma = true
	return true
}
