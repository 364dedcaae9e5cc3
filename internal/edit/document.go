// Package edit reads and changes one map of a JSON, JSONC, JSON5, TOML or YAML file and
// leaves every other byte as it was. Parsers only locate text; each edit is a splice that
// is parsed again and refused unless it means the old data plus the intended change.
package edit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"mcpctl/internal/value"
)

// Syntax is a file format.
type Syntax uint8

// The formats. JSON is strict; JSONC adds comments and trailing commas.
const (
	JSON Syntax = iota
	JSONC
	JSON5
	TOML
	YAML
)

func (s Syntax) String() string {
	return [...]string{"JSON", "JSONC", "JSON5", "TOML", "YAML"}[s]
}

// MaxDepth is how deeply lists and maps may nest, the root included.
const MaxDepth = 200

const (
	byteOrderMark = "\xef\xbb\xbf"
	tooDeep       = "nesting is deeper than 200 levels"
)

// SyntaxError says where a file is broken. It never quotes the file, which may hold secrets.
type SyntaxError struct {
	Line, Column int
	Reason       string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Reason)
}

func errorAt(text string, offset int, reason string) *SyntaxError {
	before := text[:min(offset, len(text))]
	column := utf8.RuneCountInString(before[lineStart(before, len(before)):]) + 1
	return &SyntaxError{Line: strings.Count(before, "\n") + 1, Column: column, Reason: reason}
}

// notAMap is the reason given when the first keys of a path lead to another kind of value.
func notAMap(keys []string) string {
	if len(keys) == 0 {
		return "the top level must be a map"
	}
	return fmt.Sprintf("%q must be a map", strings.Join(keys, "."))
}

// Document is a parsed file, seen as the entries of one map in it.
type Document struct {
	syntax  Syntax
	path    []string
	text    string // without the byte order mark
	bom     bool
	entries value.Map
	index   map[string]int
	layout  layout
	// refusal is the error for an edit that would change other data.
	refusal error

	sourcesOnce sync.Once
	sources     map[string]string
}

// layout knows where a document's entries lie, in one family of syntaxes.
type layout interface {
	// sources returns the text of each entry. It is not called if there are none.
	sources() map[string]string
	// splice appends the edited text to out. It is not called without a change.
	splice(out []byte, b *batch) ([]byte, error)
	// sameOutside reports whether other holds the same data outside the map.
	sameOutside(other layout) bool
}

// Open validates src and decodes the map that path leads to. A missing or null map has no
// entries. The Document and its values share memory with src, which must not change afterwards.
func Open(syntax Syntax, src []byte, path []string) (*Document, error) {
	return open(syntax, unsafe.String(unsafe.SliceData(src), len(src)), slices.Clone(path))
}

func open(syntax Syntax, text string, path []string) (*Document, error) {
	if err := checkEncoding(text); err != nil {
		return nil, err
	}
	d := &Document{syntax: syntax, path: path, refusal: errUnsafe}
	d.text, d.bom = strings.CutPrefix(text, byteOrderMark)
	var err error
	switch syntax {
	case TOML:
		err = openTOML(d)
	case YAML:
		err = openYAML(d)
	default:
		err = openJSON(d)
	}
	if err != nil {
		return nil, err
	}
	d.index = make(map[string]int, len(d.entries))
	for i := range d.entries {
		d.index[d.entries[i].Key] = i
	}
	return d, nil
}

func checkEncoding(text string) error {
	if len(text) >= 2 && (text[:2] == "\xff\xfe" || text[:2] == "\xfe\xff" || (text[0] == 0) != (text[1] == 0)) {
		return errorAt(text, 0, "the file is saved as UTF-16; save it as UTF-8")
	}
	return nil
}

// Entries returns the map's entries in file order. The caller must not change them.
func (d *Document) Entries() value.Map { return slices.Clip(d.entries) }

// Entry returns one entry of the map.
func (d *Document) Entry(name string) (value.Value, bool) {
	i, ok := d.index[name]
	if !ok {
		return value.Value{}, false
	}
	return d.entries[i].Value, true
}

// Source returns an entry's own text, with the comments inside it, or "" if there is none.
func (d *Document) Source(name string) string {
	if _, ok := d.index[name]; !ok {
		return ""
	}
	d.sourcesOnce.Do(func() { d.sources = d.layout.sources() })
	return d.sources[name]
}

// HasBOM reports whether the file starts with a UTF-8 byte order mark.
func (d *Document) HasBOM() bool { return d.bom }

// Decode returns a whole document. One with no content is null, or an empty map in TOML.
func Decode(syntax Syntax, src []byte) (value.Value, error) {
	text := string(src)
	if err := checkEncoding(text); err != nil {
		return value.Value{}, err
	}
	text = strings.TrimPrefix(text, byteOrderMark)
	switch syntax {
	case TOML:
		return decodeTOML(text)
	case YAML:
		return decodeYAML(text)
	default:
		return decodeJSON(syntax, text)
	}
}

// Encode writes a new document, indented by two spaces and with a final newline.
func Encode(syntax Syntax, root value.Map) ([]byte, error) {
	if err := checkWritable(syntax, root.Value(), 1); err != nil {
		return nil, err
	}
	var out []byte
	switch syntax {
	case TOML:
		out = encodeTOML(root)
	case YAML:
		out = encodeYAML(root)
	default:
		style := flowStyle{syntax: syntax, newline: "\n", unit: defaultIndent, multiline: true, spaced: true}
		out = append(style.appendValue(make([]byte, 0, roughSize(root.Value())), root.Value(), ""), '\n')
	}
	if got, err := Decode(syntax, out); err != nil || !got.Fields.Equal(root) {
		return nil, fmt.Errorf("the data would not read back unchanged from %s", syntax)
	}
	return out, nil
}

// roughSize is about how many bytes v takes when it is indented.
func roughSize(v value.Value) int {
	size := len(v.Text) + 20
	for _, item := range v.Items {
		size += roughSize(item)
	}
	for _, field := range v.Fields {
		size += len(field.Key) + roughSize(field.Value)
	}
	return size
}

// checkWritable names what a syntax has no way to say.
func checkWritable(syntax Syntax, v value.Value, depth int) error {
	switch {
	case v.Kind == value.KindNull && syntax == TOML:
		return errors.New("null cannot be written in TOML")
	case v.Kind == value.KindTime && syntax != TOML:
		return fmt.Errorf("a date or time cannot be written in %s", syntax)
	case v.Kind == value.KindNumber && syntax < JSON5 && strings.Contains(v.Text, "n"):
		return fmt.Errorf("infinity and NaN cannot be written in %s", syntax)
	case v.Kind == value.KindNumber && syntax == TOML && !strings.ContainsAny(v.Text, ".eEn"):
		if _, err := strconv.ParseInt(v.Text, 10, 64); err != nil {
			return errors.New("a whole number beyond 64 bits cannot be written in TOML")
		}
	case v.Kind >= value.KindList && depth > MaxDepth:
		return errors.New(tooDeep)
	case !utf8.ValidString(v.Text):
		return errors.New("text is not valid UTF-8")
	}
	for i := range v.Items {
		if err := checkWritable(syntax, v.Items[i], depth+1); err != nil {
			return err
		}
	}
	for i := range v.Fields {
		if err := checkWritable(syntax, v.Fields[i].Value, depth+1); err != nil {
			return err
		}
	}
	return nil
}
