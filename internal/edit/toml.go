package edit

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"mcpctl/internal/value"
)

// tomlPiece is a run of lines that belong to one entry.
type tomlPiece struct {
	name string
	// start and end lie in the first and the last line.
	start, end int
	// table says that the piece starts with a header. Otherwise it is assignments, in a
	// section whose header has sectionDepth keys.
	table        bool
	sectionDepth int
}

type tomlLayout struct {
	doc    *Document
	root   value.Value
	pieces []tomlPiece
	// inPiece says that the latest statement belongs to the last piece.
	inPiece bool
	// home is the line after which a new entry can be assigned, if there is one.
	home *tomlPiece
	// header is the offset of the map's own header, or -1.
	header int
	// body is the offset of an assignment whose indentation new tables follow, or -1.
	body int
	// inline is set if the map is in an inline table.
	inline *flow
	misfit *SyntaxError
}

func openTOML(d *Document) (err error) {
	l := &tomlLayout{doc: d, header: -1, body: -1}
	if l.root, err = readTOML(d.text, l.locate); err != nil {
		return err
	}
	if l.misfit != nil {
		return l.misfit
	}
	d.entries, d.layout = l.root.At(d.path...).Fields, l
	return nil
}

// onPath reports whether one list of keys starts with the other.
func onPath(keys, path []string) bool {
	n := min(len(keys), len(path))
	return slices.Equal(keys[:n], path[:n])
}

func (l *tomlLayout) locate(s tomlStatement) {
	path := l.doc.path
	assignment := s.node.Kind == unstable.KeyValue
	continues := l.inPiece
	l.inPiece = false
	if assignment && s.sectionDepth > 0 && (continues || len(l.pieces) == 0) {
		l.body = s.start
	}
	switch {
	case !onPath(s.keys, path):
	case len(s.keys) > len(path):
		name, last := s.keys[len(path)], len(l.pieces)-1
		if continues && l.pieces[last].name == name && (assignment || l.pieces[last].table) {
			l.pieces[last].end = s.end
		} else {
			l.pieces = append(l.pieces, tomlPiece{name: name, start: s.start, end: s.end, table: !assignment, sectionDepth: s.sectionDepth})
		}
		if l.inPiece = true; s.sectionDepth <= len(path) {
			l.home = &tomlPiece{start: s.start, end: s.end, sectionDepth: s.sectionDepth}
		}
	case assignment:
		l.locateInline(s.node, len(s.keys))
	case s.node.Kind == unstable.ArrayTable:
		l.setMisfit(s.start, len(s.keys))
	case len(s.keys) == len(path):
		l.header, l.home = s.start, &tomlPiece{start: s.start, end: s.end, sectionDepth: len(path)}
	}
}

func (l *tomlLayout) setMisfit(offset, level int) {
	if l.misfit == nil {
		l.misfit = errorAt(l.doc.text, offset, notAMap(l.doc.path[:level]))
	}
}

// locateInline looks into the assignment of the first level keys of the path.
func (l *tomlLayout) locateInline(assignment *unstable.Node, level int) {
	text, rest, table := l.doc.text, l.doc.path[level:], assignment.Value()
	if table.Kind != unstable.InlineTable {
		l.setMisfit(int(assignment.Raw.Offset), level)
		return
	}
	b := &braces{open: int(table.Raw.Offset)}
	b.close = skipTrivia(text, b.open+1)
	for members := table.Children(); members.Next(); {
		n := members.Node()
		keys := appendKeys(nil, n)
		m := member{foreign: !onPath(keys, rest), start: int(n.Raw.Offset), end: int(n.Raw.Offset + n.Raw.Length), valueStart: -1, comma: -1}
		if !m.foreign && len(keys) <= len(rest) {
			l.locateInline(n, level+len(keys))
			return
		}
		if !m.foreign {
			m.name = keys[len(rest)]
		}
		if b.close = skipTrivia(text, m.end); text[b.close] == ',' {
			m.comma, b.close = b.close, skipTrivia(text, b.close+1)
		}
		b.members = append(b.members, m)
	}
	l.inline = &flow{doc: l.doc, chain: []*braces{b}, base: level}
}

func (l *tomlLayout) sameOutside(other layout) bool {
	return outside(l.root, l.doc.path).Equal(outside(other.(*tomlLayout).root, l.doc.path))
}

func (l *tomlLayout) sources() map[string]string {
	if l.inline != nil {
		return l.inline.sources()
	}
	newline := newlineOf(l.doc.text)
	text := terminated(l.doc.text, newline)
	pieces := map[string][]string{}
	for _, p := range l.pieces {
		if p.table && len(pieces[p.name]) > 0 {
			pieces[p.name] = append(pieces[p.name], newline)
		}
		pieces[p.name] = append(pieces[p.name], text[lineStart(text, p.start):nextLine(text, p.end)])
	}
	return joinEach(pieces, "")
}

func (l *tomlLayout) splice(out []byte, b *batch) ([]byte, error) {
	if l.inline != nil {
		return l.inline.splice(out, b), nil
	}
	text := terminated(l.doc.text, b.newline)
	w := tomlWriter{newline: b.newline}
	if l.body >= 0 {
		w.bodyIndent = indentAt(text, l.body)
	}
	var cuts []cut
	var moved []Change
	assigns := false // whether an entry is still assigned below the map's own header
	done := make(map[string]bool, len(b.existing))
	for _, p := range l.pieces {
		c, changed := b.existing[p.name]
		assigns = assigns || !p.table && (!changed || c.Value != nil)
		if !changed {
			continue
		}
		lines := cut{start: lineStart(text, p.start), end: nextLine(text, p.end)}
		if c.Value != nil && !done[p.name] {
			if w.indent = indentAt(text, p.start); p.table {
				lines.text = l.tableText(w, c)
			} else {
				lines.text = l.assignmentText(w, c, p.sectionDepth)
			}
			if lines.text == "" {
				moved = append(moved, c)
			}
		}
		done[p.name], lines.apart = true, p.table && lines.text == ""
		cuts = append(cuts, lines)
	}
	home, tables := l.additions(text, w, append(moved, b.added...), b)
	if home.text != "" {
		cuts = append(cuts, home)
	} else if !assigns && b.scaffold.made > 0 && l.header >= 0 {
		header := cut{start: lineStart(text, l.header), end: nextLine(text, l.header), apart: true}
		if !strings.Contains(text[header.start:header.end], "#") {
			cuts, b.scaffold = append(cuts, header), scaffold{}
		}
	}
	cuts = append(cuts, tables...)
	return unterminated(appendCut(out, text, b.newline, cuts), l.doc.text, b.newline), nil
}

// additions writes new entries as tables after the last one, or as assignments where that
// is the file's habit or the only way. home holds all the assignments.
func (l *tomlLayout) additions(text string, w tomlWriter, added []Change, b *batch) (home cut, cuts []cut) {
	path := l.doc.path
	if len(l.pieces) == 0 {
		b.scaffold = scaffold{}
	}
	tables, assignments := w, w
	tables.indent, assignments.indent = "", ""
	end, assigns := len(text), false
	if n := len(l.pieces); n > 0 && l.pieces[n-1].table {
		tables.indent = indentAt(text, l.pieces[n-1].start)
		end = afterOwnComments(text, nextLine(text, l.pieces[n-1].end))
	} else if n > 0 {
		assigns = len(path) > 0
	}
	sectionDepth := len(path)
	if l.home != nil {
		home.start, sectionDepth = nextLine(text, l.home.end), l.home.sectionDepth
		home.end, assignments.indent = home.start, indentAt(text, l.home.start)
	}

	var assigned strings.Builder
	for _, c := range added {
		assign := l.assignmentFits(c, sectionDepth) || assigns && !l.tableFits(c)
		if !assign {
			if table := l.tableText(tables, c); table != "" {
				cuts = append(cuts, cut{start: end, end: end, text: table, apart: true})
				continue
			}
		}
		assigned.WriteString(l.assignmentText(assignments, c, sectionDepth))
	}
	if home.text = assigned.String(); home.text != "" && l.home == nil && len(path) > 0 {
		home = cut{start: end, end: end, text: string(tables.appendHeader(nil, path, false)) + home.text, apart: true}
		b.scaffold = scaffold{made: 1}
	}
	return home, cuts
}

// afterOwnComments skips the comments that directly follow a table, unless they also touch the next.
func afterOwnComments(text string, offset int) int {
	if end := skipComments(text, offset, 0); isBlank(text[end:nextLine(text, end)]) {
		return end
	}
	return offset
}

func startsWithHeader(source string) bool { return strings.HasPrefix(trimIndent(source), "[") }

func (l *tomlLayout) tableFits(c Change) bool {
	return startsWithHeader(c.Source) && sourceFits(TOML, l.doc.path, "", c, "")
}

// assignmentFits refuses a source that goes on to a header, which would capture the lines after it.
func (l *tomlLayout) assignmentFits(c Change, sectionDepth int) bool {
	return !strings.Contains("\n"+c.Source, "\n[") && !startsWithHeader(c.Source) &&
		sourceFits(TOML, l.doc.path[sectionDepth:], "", c, "")
}

// tableText returns "" for an entry that cannot be a table.
func (l *tomlLayout) tableText(w tomlWriter, c Change) string {
	if l.tableFits(c) {
		return c.Source
	}
	if c.Value.Kind != value.KindMap {
		return ""
	}
	return string(w.appendTable(nil, append(slices.Clip(l.doc.path), c.Name), c.Value.Fields, false))
}

func (l *tomlLayout) assignmentText(w tomlWriter, c Change, sectionDepth int) string {
	if l.assignmentFits(c, sectionDepth) {
		return c.Source
	}
	return string(w.appendAssignment(nil, w.indent, l.doc.path[sectionDepth:], c.Name, *c.Value))
}
