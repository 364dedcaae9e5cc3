package edit

import (
	"strings"

	"mcpctl/internal/value"
)

// flow edits a map whose path ends inside braces, in any syntax.
type flow struct {
	doc *Document
	// chain has the braces along the path that exist. The first is reached by base keys.
	chain         []*braces
	base          int
	trailingComma bool
}

func (f *flow) innermost() (b *braces, level int) {
	return f.chain[len(f.chain)-1], f.base + len(f.chain) - 1
}

func (f *flow) sources() map[string]string {
	b, _ := f.innermost()
	pieces := make(map[string][]string, len(b.members))
	for _, m := range b.members {
		if m.foreign {
			continue
		}
		// In TOML dotted keys spread an entry over members; elsewhere the last one wins.
		if f.doc.syntax != TOML {
			delete(pieces, m.name)
		}
		pieces[m.name] = append(pieces[m.name], f.doc.text[m.start:m.end])
	}
	return joinEach(pieces, ", ")
}

// newRewrite starts a rewrite of b that changes nothing and follows the file's habits.
func (f *flow) newRewrite(b *braces, newline string) rewrite {
	text := f.doc.text
	style := flowStyle{syntax: f.doc.syntax, newline: newline, unit: defaultIndent, spaced: true, trailingComma: f.trailingComma}
	for _, level := range f.chain {
		if indent, ok := level.memberIndent(text); ok {
			if unit := strings.TrimPrefix(indent, indentAt(text, level.open)); unit != "" {
				style.unit = unit
			}
		}
	}
	root := f.chain[0]
	if style.syntax < TOML && len(root.members) > 0 {
		first := root.members[0]
		style.spaced = text[first.valueStart-1] != ':'
		style.bareKeys = text[first.start] != '"' && text[first.start] != '\''
	}
	indent, ownLines := b.memberIndent(text)
	if !ownLines {
		indent = indentAt(text, b.open) + style.unit
	}
	style.multiline = ownLines || lastBreak(b.lead(text, len(b.members))) >= 0
	if len(b.members) == 0 && f.base == 0 && (b == root || strings.Contains(text[root.open:root.close], "\n")) {
		style.multiline = true
	}
	return rewrite{texts: b.texts(text), style: style, indent: indent}
}

func (f *flow) splice(out []byte, b *batch) []byte {
	path, text := f.doc.path, f.doc.text
	inner, level := f.innermost()
	r := f.newRewrite(inner, b.newline)
	// TOML needs no parents in braces: a dotted key says the rest of the path.
	if level < len(path) && f.doc.syntax != TOML {
		return f.createParents(out, b, r)
	}
	done, scratch := make(map[string]bool, len(b.existing)), make([]byte, 0, 1<<10)
	for i := len(inner.members) - 1; i >= 0; i-- {
		m := inner.members[i]
		c, changed := b.existing[m.name]
		switch {
		case !changed || m.foreign:
			continue
		case c.Value == nil || done[m.name]:
			r.texts[i] = ""
		default:
			r.texts[i] = string(f.appendEntry(scratch, r.style, r.indent, c, text[m.start:max(m.start, m.valueStart)]))
		}
		done[m.name] = true
	}
	for _, c := range b.added {
		r.added = append(r.added, string(f.appendEntry(scratch, r.style, r.indent, c, "")))
	}
	if b.remaining == 0 && b.scaffold.made > 0 && f.doc.syntax != TOML && !inner.hasComments(text) {
		if out, ok := f.removeParents(out, b); ok {
			return out
		}
	}
	if b.scaffold.made == 0 {
		r.padding = b.scaffold.padding
	}
	out, padding := inner.appendRewritten(out, text, r)
	if len(inner.members) == 0 {
		b.scaffold = scaffold{padding: padding}
	}
	return out
}

// appendEntry writes one member. keyText, if any, is the file's own text up to the value.
func (f *flow) appendEntry(out []byte, style flowStyle, indent string, c Change, keyText string) []byte {
	var dotted []string
	if style.syntax == TOML {
		_, level := f.innermost()
		dotted = f.doc.path[level:]
		if sourceFits(TOML, append([]string{"t"}, dotted...), "t = {", c, "}") {
			return append(out, c.Source...)
		}
	} else if sourceFits(style.syntax, nil, "{", c, "}") {
		return append(out, c.Source...)
	}
	if out = append(out, keyText...); keyText == "" {
		out = style.appendKey(appendTOMLPrefix(out, dotted), c.Name)
	}
	return style.appendValue(out, *c.Value, indent)
}

// appendMap writes the map that level keys lead to, holding the rest of the path and the entries.
func (f *flow) appendMap(out []byte, style flowStyle, level int, indent string, entries []Change) []byte {
	inner := indent + style.unit
	if level < len(f.doc.path) {
		return style.appendBraces(out, 1, indent, func(out []byte, _ int) []byte {
			return f.appendMap(style.appendKey(out, f.doc.path[level]), style, level+1, inner, entries)
		})
	}
	return style.appendBraces(out, len(entries), indent, func(out []byte, i int) []byte {
		return f.appendEntry(out, style, inner, entries[i], "")
	})
}

func (f *flow) createParents(out []byte, b *batch, r rewrite) []byte {
	parent, level := f.innermost()
	key, text := f.doc.path[level], f.doc.text
	created := string(f.appendMap(make([]byte, 0, usualEntrySize*len(b.added)), r.style, level+1, r.indent, b.added))
	b.scaffold = scaffold{made: len(f.doc.path) - level}
	if i := parent.find(key); i < 0 {
		r.added = []string{string(r.style.appendKey(nil, key)) + created}
	} else if m := parent.members[i]; m.valueStart < 0 {
		r.texts[i], b.scaffold.was = string(r.style.appendKey(nil, key))+created, wasNull
	} else {
		r.texts[i], b.scaffold.was = text[m.start:m.valueStart]+created, max(placeholderIndex(text[m.valueStart:m.end]), wasNull)
	}
	out, padding := parent.appendRewritten(out, text, r)
	if len(parent.members) == 0 {
		b.scaffold.padding = padding
	}
	return out
}

// removeParents takes out the emptied map and those of its created parents that hold nothing else.
func (f *flow) removeParents(out []byte, b *batch) (_ []byte, ok bool) {
	path, text := f.doc.path, f.doc.text
	original := len(path) - b.scaffold.made // the innermost level that was there before
	if original < f.base && f.doc.syntax == YAML {
		return nil, false
	}
	level := len(path) - 1
	for ; level >= 0; level-- {
		parent := f.chain[level-f.base]
		m := parent.members[parent.find(path[level])]
		if m.valueStart < 0 || strings.ContainsAny(text[m.start:m.valueStart], "/#") {
			return nil, false // A comment may stand between the key and its value.
		}
		if level == original || len(parent.members) > 1 || parent.hasComments(text) {
			break
		}
	}
	if level < 0 {
		before, after := text[:f.chain[0].open], text[f.chain[0].close+1:]
		if after == "" {
			before = trimNewline(before)
		} else if startsWithNewline(after) {
			after = after[nextLine(after, 0):]
		}
		return append(append(out, before...), after...), true
	}
	parent := f.chain[level-f.base]
	r := f.newRewrite(parent, b.newline)
	i := parent.find(path[level])
	r.texts[i] = ""
	if level == original {
		r.padding = b.scaffold.padding
		if m := parent.members[i]; b.scaffold.was != 0 {
			r.texts[i] = text[m.start:m.valueStart] + placeholders[b.scaffold.was]
		}
	}
	out, _ = parent.appendRewritten(out, text, r)
	return out, true
}

// flowStyle writes values in braces and brackets.
type flowStyle struct {
	syntax        Syntax
	newline, unit string
	multiline     bool
	// spaced puts a space after colons and commas.
	spaced        bool
	trailingComma bool
	bareKeys      bool
}

// maxInlineWidth is the width of the widest list or table of scalars that stays on one line.
const maxInlineWidth = 80

// appendLead appends what goes before a member.
func (s flowStyle) appendLead(out []byte, indent string, first bool) []byte {
	switch {
	case s.multiline:
		return append(append(out, s.newline...), indent...)
	case s.spaced && !first || s.syntax == TOML:
		return append(out, ' ')
	}
	return out
}

func (s flowStyle) beforeClose(indent string) string { return string(s.appendLead(nil, indent, true)) }

func (s flowStyle) appendKey(out []byte, key string) []byte {
	switch {
	case s.syntax == TOML:
		return append(appendTOMLKey(out, key), " = "...)
	case s.bareKeys && isWord(key, "_$") && !isDigit(key[0]):
		out = append(out, key...)
	default:
		out = value.AppendQuoted(out, key)
	}
	if s.spaced {
		return append(out, ": "...)
	}
	return append(out, ':')
}

// appendValue appends v, which starts on a line that has that indentation.
func (s flowStyle) appendValue(out []byte, v value.Value, indent string) []byte {
	switch v.Kind {
	case value.KindMap:
		// TOML 1.0 has no line ends in an inline table.
		s.multiline = s.multiline && s.syntax != TOML
		inner := indent + s.unit
		return s.appendBraces(out, len(v.Fields), indent, func(out []byte, i int) []byte {
			return s.appendValue(s.appendKey(out, v.Fields[i].Key), v.Fields[i].Value, inner)
		})
	case value.KindList:
		return s.appendList(out, v.Items, indent)
	case value.KindNumber:
		return append(out, spellNumber(s.syntax, v.Text)...)
	case value.KindTime:
		return append(out, v.Text...)
	default:
		return v.AppendJSON(out)
	}
}

func (s flowStyle) appendBraces(out []byte, n int, indent string, appendMember func([]byte, int) []byte) []byte {
	if n == 0 {
		return append(out, "{}"...)
	}
	return append(s.appendMembers(append(out, '{'), n, indent, appendMember), '}')
}

func (s flowStyle) appendMembers(out []byte, n int, indent string, appendMember func([]byte, int) []byte) []byte {
	inner := indent + s.unit
	for i := range n {
		out = appendMember(s.appendLead(out, inner, i == 0), i)
		if i < n-1 || s.trailingComma && s.multiline {
			out = append(out, ',')
		}
	}
	return s.appendLead(out, indent, true)
}

func (s flowStyle) appendList(out []byte, items []value.Value, indent string) []byte {
	out = append(out, '[')
	if s.multiline && !isShortList(items) {
		inner := indent + s.unit
		return append(s.appendMembers(out, len(items), indent, func(out []byte, i int) []byte {
			return s.appendValue(out, items[i], inner)
		}), ']')
	}
	for i := range items {
		if i > 0 {
			if out = append(out, ','); s.spaced {
				out = append(out, ' ')
			}
		}
		out = s.appendValue(out, items[i], indent)
	}
	return append(out, ']')
}

// isShortList reports whether items are scalars that read well on one line.
func isShortList(items []value.Value) bool {
	width := 0
	for i := range items {
		if width += len(items[i].Text) + len(`"", `); items[i].Kind >= value.KindList {
			return false
		}
	}
	return width <= maxInlineWidth
}

// spellNumber writes a number that is in JSON's notation, or is "inf", "-inf" or "nan".
func spellNumber(syntax Syntax, text string) string {
	switch {
	case syntax == JSON5 && text == "nan":
		return "NaN"
	case syntax == JSON5:
		return strings.Replace(text, "inf", "Infinity", 1)
	case syntax == YAML:
		return spellYAMLNumber(text)
	}
	return text
}
