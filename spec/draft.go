package spec

import (
	"bytes"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Draft is the files of a spec while they are edited in memory. Each edit is a splice: every
// other byte stays, and so do a file's encoding and line ends.
type Draft struct {
	files []*draftFile
}

type draftFile struct {
	Source
	// text is Content as UTF-8, and edited says that the two have parted.
	text   string
	edited bool
	// parsed is nil until it is needed, and after each edit.
	parsed *hclsyntax.Body
}

// Address leads to a block: a type and a label for each level. A block without a label has "".
// The empty Address is the top level.
type Address []string

// NewDraft starts from sources, the main file first. They need not evaluate, only parse.
func NewDraft(sources []Source) (*Draft, error) {
	d := &Draft{}
	var problems hcl.Diagnostics
	texts := map[string][]byte{}
	for _, source := range sources {
		name := displayName(source.Path)
		_, normalized, found := parse(source, name)
		texts[name], problems = normalized, append(problems, found...)
		text, _ := source.Text() // parse has reported it.
		d.files = append(d.files, &draftFile{Source: source, text: string(text)})
	}
	if problems.HasErrors() {
		return nil, Invalid.Errorf("%w", describe(problems, texts)).WithHint("fix it first; nothing was changed")
	}
	return d, nil
}

// Sources returns the files as they are now.
func (d *Draft) Sources() []Source {
	sources := make([]Source, len(d.files))
	for i, f := range d.files {
		if sources[i] = f.Source; f.edited {
			sources[i].Content = f.encode()
		}
	}
	return sources
}

func (f *draftFile) encode() []byte {
	var saved encoding.Encoding
	switch {
	case bytes.HasPrefix(f.Content, []byte("\xff\xfe")):
		saved = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(f.Content, []byte("\xfe\xff")):
		saved = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(f.Content, []byte("\ufeff")):
		return []byte("\ufeff" + f.text)
	default:
		return []byte(f.text)
	}
	content, _ := saved.NewEncoder().Bytes([]byte(f.text)) // UTF-16 has every character.
	return content
}

func (f *draftFile) body() *hclsyntax.Body {
	if f.parsed == nil {
		// An edit that broke the syntax is reported when the draft is loaded.
		file, _ := hclsyntax.ParseConfig([]byte(f.text+"\n"), f.Path, hcl.InitialPos)
		f.parsed, _ = file.Body.(*hclsyntax.Body)
	}
	return f.parsed
}

// splice puts text, whose lines end with LF, in place of a range.
func (f *draftFile) splice(start, end int, text string) {
	if first, _, _ := strings.Cut(f.text, "\n"); strings.HasSuffix(first, "\r") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	f.text, f.edited, f.parsed = f.text[:start]+text+f.text[end:], true, nil
}

func (f *draftFile) lineStart(offset int) int {
	return strings.LastIndexByte(f.text[:offset], '\n') + 1
}

// lineEnd is the offset after the line's line end.
func (f *draftFile) lineEnd(offset int) int {
	line, _, _ := strings.Cut(f.text[offset:], "\n")
	return min(offset+len(line)+1, len(f.text))
}

func (f *draftFile) isBlank(start, end int) bool { return strings.TrimSpace(f.text[start:end]) == "" }

func (f *draftFile) indentAt(offset int) string {
	line := f.text[f.lineStart(offset):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// cut removes a range, and its lines too if nothing else is on them.
func (f *draftFile) cut(start, end int) (at int, wholeLines bool) {
	if wholeLines = f.isBlank(f.lineStart(start), start) && f.isBlank(end, f.lineEnd(end)); wholeLines {
		start, end = f.lineStart(start), f.lineEnd(end)
	} else {
		end = len(f.text) - len(strings.TrimLeft(f.text[end:], " \t"))
	}
	f.splice(start, end, "")
	return start, wholeLines
}

func blockAt(body *hclsyntax.Body, at Address) *hclsyntax.Block {
	for _, block := range body.Blocks {
		switch {
		case block.Type != at[0] || strings.Join(block.Labels, "") != at[1]:
		case len(at) == 2:
			return block
		default:
			return blockAt(block.Body, at[2:])
		}
	}
	return nil
}

func (d *Draft) find(at Address) (*draftFile, *hclsyntax.Block) {
	for _, f := range d.files {
		if block := blockAt(f.body(), at); block != nil {
			return f, block
		}
	}
	return nil, nil
}

func (d *Draft) attribute(at Address, name string) (*draftFile, *hclsyntax.Attribute) {
	if len(at) > 0 {
		if f, block := d.find(at); block != nil {
			return f, block.Body.Attributes[name]
		}
		return nil, nil
	}
	for _, f := range d.files {
		if attribute := f.body().Attributes[name]; attribute != nil {
			return f, attribute
		}
	}
	return nil, nil
}

// Has reports whether there is such a block.
func (d *Draft) Has(at Address) bool {
	_, block := d.find(at)
	return block != nil
}

// Labels lists the names of the top-level blocks of a type.
func (d *Draft) Labels(kind string) []string {
	var labels []string
	for _, f := range d.files {
		for _, block := range f.body().Blocks {
			if block.Type == kind {
				labels = append(labels, block.Labels...)
			}
		}
	}
	return labels
}

// Word returns an attribute that is a plain string, or "".
func (d *Draft) Word(at Address, name string) string {
	if _, attribute := d.attribute(at, name); attribute != nil {
		return plainString(attribute.Expr)
	}
	return ""
}

func plainString(expression hclsyntax.Expression) string {
	if v, problems := expression.Value(nil); !problems.HasErrors() && v.IsKnown() && !v.IsNull() && v.Type() == cty.String {
		return v.AsString()
	}
	return ""
}

// Prepend puts text at the start of the main file.
func (d *Draft) Prepend(text string) { d.files[0].splice(0, 0, text) }

// Append adds blocks at the end of the main file, each after an empty line, and returns their source.
func (d *Draft) Append(blocks ...Block) string {
	if len(blocks) == 0 {
		return ""
	}
	var out strings.Builder
	for _, block := range blocks {
		out.WriteByte('\n')
		block.write(&out, "")
	}
	f, text := d.files[0], out.String()
	if f.text == "" {
		text = text[1:]
	} else if !strings.HasSuffix(f.text, "\n") {
		text = "\n" + strings.TrimSuffix(text, "\n")
	}
	f.splice(len(f.text), len(f.text), text)
	return out.String()[1:]
}

// Remove takes a block out, and reports whether it was there. Comments around it stay.
// It gives back the bytes from before an Append.
func (d *Draft) Remove(at Address) bool {
	f, block := d.find(at)
	if block == nil {
		return false
	}
	unterminated := !strings.HasSuffix(f.text, "\n")
	start, wholeLines := f.cut(block.Range().Start.Byte, block.Range().End.Byte)
	if !wholeLines {
		return true
	}
	if above := f.lineStart(max(start-1, 0)); start == 0 && f.isBlank(0, f.lineEnd(0)) {
		f.splice(0, f.lineEnd(0), "")
	} else if start > 0 && f.isBlank(above, start) && f.isBlank(start, f.lineEnd(start)) {
		f.splice(above, start, "")
		start = above
	}
	if unterminated && start == len(f.text) {
		f.text = strings.TrimSuffix(strings.TrimSuffix(f.text, "\n"), "\r")
	}
	return true
}

// Set gives a value to an attribute of the block at an address. A missing block is made in
// its parent, which must exist.
func (d *Draft) Set(at Address, name string, value Expression) {
	if f, attribute := d.attribute(at, name); attribute != nil {
		where := attribute.Expr.Range()
		f.splice(where.Start.Byte, where.End.Byte, strings.ReplaceAll(string(value), "\n", "\n"+f.indentAt(where.Start.Byte)))
		return
	}
	if f, block := d.find(at); block != nil {
		f.insert(block, name+" = "+string(value)+"\n")
		return
	}
	parent, own := at[:len(at)-2], at[len(at)-2:]
	f, block := d.find(parent)
	f.insert(block, "\n"+Block{Type: own[0], Label: own[1], Attributes: []Attribute{{name, value}}}.String())
}

// insert adds lines at the end of a block, and opens up one that is written on a single line.
func (f *draftFile) insert(block *hclsyntax.Block, lines string) {
	open, closing := block.OpenBraceRange.End.Byte, block.CloseBraceRange.Start.Byte
	outer := f.indentAt(block.TypeRange.Start.Byte)
	indent, isOneLine := outer+indentation, false
	for _, attribute := range block.Body.Attributes {
		if isOneLine = attribute.SrcRange.Start.Line == block.OpenBraceRange.Start.Line; !isOneLine {
			indent = f.indentAt(attribute.SrcRange.Start.Byte)
		}
	}
	var out strings.Builder
	for line := range strings.Lines(lines) {
		if line != "\n" {
			out.WriteString(indent)
		}
		out.WriteString(line)
	}
	if start := f.lineStart(closing); f.isBlank(start, closing) {
		f.splice(start, start, out.String())
		return
	}
	f.splice(len(strings.TrimRight(f.text[:closing], " \t")), closing, "\n"+out.String()+outer)
	if isOneLine {
		f.splice(open, len(f.text)-len(strings.TrimLeft(f.text[open:], " \t")), "\n"+indent)
	}
}
