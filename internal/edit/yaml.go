package edit

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpctl/internal/value"
)

var errAliases = errors.New("YAML anchors or merge keys tie this entry to other data; write the shared values out in full")

type yamlLayout struct {
	doc  *Document
	node *yaml.Node // nil if the file has no document
	root value.Value
}

func openYAML(d *Document) error {
	node, err := loadYAML(d.text)
	if err != nil {
		return err
	}
	var reader yamlReader
	root, err := reader.read(node)
	if err != nil {
		return err
	}
	d.layout = &yamlLayout{doc: d, node: node, root: root}
	if reader.aliased > 0 {
		d.refusal = errAliases
	} else if hasLoneCR(d.text) {
		d.refusal = errors.New(loneCR)
	}
	for level := 0; level <= len(d.path); level++ {
		if kind := root.At(d.path[:level]...).Kind; kind != value.KindMap && kind != value.KindNull {
			return errorAtNode(node, notAMap(d.path[:level]))
		}
		if level < len(d.path) && node != nil && yamlChild(node, d.path[level]) != nil {
			node = yamlChild(node, d.path[level])
		}
	}
	d.entries = root.At(d.path...).Fields
	return nil
}

// yamlChild returns the value that a mapping itself spells out for key, or nil.
func yamlChild(mapping *yaml.Node, key string) *yaml.Node {
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if k := mapping.Content[i]; yamlKey(k) == key && !isMergeKey(k) {
			return mapping.Content[i+1]
		}
	}
	return nil
}

func (l *yamlLayout) sameOutside(other layout) bool {
	return outside(l.root, l.doc.path).Equal(outside(other.(*yamlLayout).root, l.doc.path))
}

// yamlPlace is how far the path leads in a file. Only edits need it.
type yamlPlace struct {
	*yamlText
	yamlWriter
	doc *Document
	// levels has the members of each block mapping along the path, and holders the one
	// among them that the path goes on through.
	levels  [][]blockMember
	holders []blockMember
	// rest is the value, not a block mapping, at which the path stops, if any.
	rest *yaml.Node
	end  int
}

func (l *yamlLayout) place() *yamlPlace {
	newline := newlineOf(l.doc.text)
	p := &yamlPlace{yamlText: newYAMLText(terminated(l.doc.text, newline)), yamlWriter: yamlWriter{newline, defaultIndent}, doc: l.doc, rest: l.node}
	p.end = p.documentEnd(l.node)
	limit := p.end
	for level := 0; p.rest != nil && isBlockMapping(p.rest); level++ {
		mapping, members := p.rest, p.blockMembers(p.rest, limit)
		p.levels, p.rest = append(p.levels, members), nil
		if level < len(l.doc.path) {
			p.rest = yamlChild(mapping, l.doc.path[level])
		}
		for _, m := range members {
			if isBlockMapping(m.value) {
				p.unit = strings.Repeat(" ", max(m.value.Content[0].Column-m.key.Column, 1))
			}
			if m.value == p.rest {
				p.holders, limit = append(p.holders, m), m.limit
			}
		}
	}
	return p
}

func isBlockMapping(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle == 0 && len(n.Content) > 0
}

// flow returns the editor for a path that stops at a flow mapping, or nil.
func (p *yamlPlace) flow() *flow {
	f := &flow{doc: p.doc, base: len(p.levels)}
	for n, level := p.rest, f.base; n != nil && n.Kind == yaml.MappingNode; level++ {
		b := p.braces(n)
		if b == nil {
			return nil
		}
		if f.chain = append(f.chain, b); level == len(p.doc.path) {
			break
		}
		n = yamlChild(n, p.doc.path[level])
	}
	if f.chain == nil {
		return nil
	}
	return f
}

func (l *yamlLayout) sources() map[string]string {
	p := l.place()
	if f := p.flow(); f != nil {
		return f.sources()
	}
	sources := map[string]string{}
	if len(p.levels) > len(l.doc.path) {
		for _, m := range p.levels[len(l.doc.path)] {
			sources[m.name] = p.text[m.start:m.end]
		}
	}
	return sources
}

func (l *yamlLayout) splice(out []byte, b *batch) ([]byte, error) {
	p := l.place()
	var cuts []cut
	switch {
	case len(p.levels) > len(l.doc.path):
		cuts = p.changeEntries(b)
	case p.rest == nil:
		cuts = []cut{p.appendMembers(len(p.holders), b.added)}
		b.scaffold = scaffold{made: len(l.doc.path) + 1 - len(p.levels)}
	case p.rest.Kind == yaml.AliasNode:
		return nil, errAliases
	default:
		if cuts = p.fillPlaceholder(b); cuts != nil {
			break
		}
		if f := p.flow(); f != nil {
			return f.splice(out, b), nil
		}
		return nil, errUnsafe
	}
	out = appendCut(out, p.text, b.newline, cuts)
	bare := unterminated(out, l.doc.text, b.newline)
	if len(bare) < len(out) {
		// A block scalar that has become the last value needs its line end.
		if after, err := Open(YAML, bare, l.doc.path); err != nil || !l.doc.becomes(after, b) {
			return out, nil //nolint:nilerr // The caller checks the other form.
		}
	}
	return bare, nil
}

// entryText writes one entry, ending with a line end.
func (p *yamlPlace) entryText(indent string, c Change) string {
	if indentAt(c.Source, 0) == indent && strings.HasSuffix(c.Source, "\n") && sourceFits(YAML, nil, "", c, "") {
		return c.Source
	}
	return string(p.appendMember(nil, indent, c.Name, *c.Value))
}

// newLines writes the path's keys from level on, and the entries below them.
func (p *yamlPlace) newLines(level int, indent string, entries []Change) string {
	var out []byte
	for _, key := range p.doc.path[level:] {
		out = append(p.appendKey(out, indent, key), p.newline...)
		indent += p.unit
	}
	for _, c := range entries {
		out = append(out, p.entryText(indent, c)...)
	}
	return string(out)
}

// appendMembers adds the entries, and any parents that they lack, to the block mapping at level.
func (p *yamlPlace) appendMembers(level int, entries []Change) cut {
	if len(p.levels) == 0 {
		return cut{start: p.end, end: p.end, text: p.newLines(0, "", entries)}
	}
	members := p.levels[level]
	last := members[len(members)-1]
	at := last.end
	if at > len(p.doc.text) && finalBlockScalar(last.value) != nil {
		// Ending the file's last line would change that scalar, so go above it.
		if at = last.start; len(members) > 1 {
			at = members[len(members)-2].end
		}
	}
	return cut{start: at, end: at, text: p.newLines(level, indentAt(p.text, last.start), entries)}
}

// fillPlaceholder puts block lines in the place of a null or of {}. It returns nil for other values.
func (p *yamlPlace) fillPlaceholder(b *batch) []cut {
	level, start := len(p.levels), p.offset(p.rest)
	placeholder := p.rest.Value
	if p.rest.Kind == yaml.MappingNode {
		placeholder = p.text[start : start+strings.IndexByte(p.text[start:], '}')+1]
	}
	was := placeholderIndex(placeholder)
	if was == 0 || level == 0 && p.rest.Kind == yaml.MappingNode {
		return nil
	}
	b.scaffold = scaffold{made: len(p.doc.path) + 1 - level, was: was}
	if level == 0 {
		lines := p.appendMembers(0, b.added)
		if placeholder != "" {
			lines.start, lines.end = start, nextLine(p.text, start)
		}
		if rest := p.text[min(start+len(placeholder), lines.end):lines.end]; placeholder != "" && !isBlank(rest) {
			lines.text = trimIndent(rest) + lines.text
		}
		return []cut{lines}
	}

	holder := p.holders[level-1]
	indent := indentAt(p.text, holder.start)
	// An entry that comes back brings its own indentation.
	if own := indentAt(b.added[0].Source, 0); level == len(p.doc.path) && len(own) > len(indent) && strings.Trim(own, " ") == "" {
		indent = own
	} else {
		indent += p.unit
	}
	cuts := []cut{{start: holder.end, end: holder.end, text: p.newLines(level, indent, b.added)}}
	if placeholder == "" {
		return cuts
	}
	colon := p.afterColon(holder)
	start = skipTrivia(p.text, colon)
	if spaces := start - colon; spaces > 0 && spaces <= maxPadding && strings.Trim(p.text[colon:start], " ") == "" {
		b.scaffold.padding = spaces - 1
		start--
		return append(cuts, cut{start: start, end: start + 1 + len(placeholder)})
	}
	if p.rest.Kind == yaml.MappingNode {
		return nil
	}
	return append(cuts, cut{start: start, end: min(start+len(placeholder), holder.end)})
}

func (p *yamlPlace) changeEntries(b *batch) []cut {
	level := len(p.doc.path)
	members := p.levels[level]
	var cuts []cut
	done := make(map[string]bool, len(b.existing))
	kept := 0
	for i, m := range slices.Backward(members) {
		c, changed := b.existing[m.name]
		if !changed || m.merge {
			kept++
			continue
		}
		lines := cut{start: m.start, end: m.end}
		if c.Value != nil && !done[m.name] {
			lines.text = p.entryText(indentAt(p.text, m.start), c)
		} else if i > 0 && members[i-1].end == m.start && p.keepsBlankLines(members[i-1].value) {
			// The blank lines that follow would join the neighbour's text.
			lines.end = skipBlankLines(p.text, m.end)
		} else if i > 0 && members[i-1].end < m.start {
			// Of the blank lines on both sides, one is enough.
			lines.apart = startsWithNewline(p.text[m.end:])
		}
		cuts, done[m.name] = append(cuts, lines), true
	}
	// An entry that a merge key brought in is replaced by spelling it out.
	var added []Change
	for i := range p.doc.entries {
		if c := b.existing[p.doc.entries[i].Key]; c.Value != nil && !done[c.Name] {
			added = append(added, c)
		}
	}
	if added = append(added, b.added...); len(added) > 0 {
		cuts = append(cuts, p.appendMembers(level, added))
	}
	if b.remaining == 0 && kept == 0 {
		cuts = append(cuts, p.closeEmptied(b.scaffold)...)
	}
	return cuts
}

// closeEmptied removes the created parents of a map that has lost its last entry. A parent
// that stays gets a placeholder, as it would otherwise turn null.
func (p *yamlPlace) closeEmptied(s scaffold) []cut {
	var cuts []cut
	outermost := len(p.doc.path) + 1 - s.made // the first level that was created
	for level := len(p.doc.path); level > 0; level-- {
		holder := p.holders[level-1]
		colon, next := p.afterColon(holder), nextLine(p.text, holder.start)
		wasThere := level == outermost && s.was != 0
		if level >= outermost && !wasThere && isBlank(p.text[min(colon, next):next]) && !p.hasComments(level) {
			if cuts = append(cuts, cut{start: holder.start, end: next}); len(p.levels[level-1]) > 1 {
				return cuts
			}
			continue
		}
		placeholder := "{}"
		if wasThere {
			placeholder = placeholders[s.was]
			if strings.HasPrefix(p.text[colon:], strings.Repeat(" ", max(s.padding, 0))) {
				colon += max(s.padding, 0)
			}
		}
		if placeholder == "" {
			return cuts
		}
		return append(cuts, cut{start: colon, end: colon, text: " " + placeholder})
	}
	if at := p.levels[0][0].start; outermost == 0 && s.was != 0 && placeholders[s.was] != "" {
		cuts = append(cuts, cut{start: at, end: at, text: placeholders[s.was] + p.newline})
	}
	return cuts
}

// hasComments reports whether comments stand between the members of the mapping at level.
func (p *yamlPlace) hasComments(level int) bool {
	from := nextLine(p.text, p.holders[level-1].start)
	for _, m := range p.levels[level] {
		if !isBlank(p.text[min(from, m.start):m.start]) {
			return true
		}
		from = m.end
	}
	return false
}
