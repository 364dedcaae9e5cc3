package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpctl/internal/value"
)

// Change sets or removes one entry.
type Change struct {
	Name string
	// Value is nil to remove the entry.
	Value *value.Value
	// Source, from Document.Source, is written instead of rendering Value, provided that it
	// fits the place and decodes to Value.
	Source string
}

// Options adjust an Edit.
type Options struct {
	// Scaffold is the one that the previous Edit of this map returned.
	Scaffold Scaffold
	DropBOM  bool
}

// Result is an edited file.
type Result struct {
	Bytes []byte
	// Scaffold is to be kept for the next Edit of this map.
	Scaffold Scaffold
}

// batch is the work of one Edit, with one change for each name.
type batch struct {
	existing map[string]Change // replacements and removals
	added    []Change
	// remaining is the number of entries afterwards.
	remaining int
	newline   string
	// scaffold is updated by the layout that splices.
	scaffold scaffold
}

// usualEntrySize is room enough for most entries, in bytes.
const usualEntrySize = 256

var errUnsafe = errors.New("the file's layout does not allow this edit without changing other data")

// Edit returns the file with the changes made: a replacement in the entry's place, a new
// entry last. Of several changes to one name, the last counts.
func (d *Document) Edit(changes []Change, opts Options) (Result, error) {
	for _, c := range changes {
		// A source may hold bytes that could not be written anew. The result is checked either way.
		if c.Value == nil || !utf8.ValidString(c.Source) {
			continue
		}
		if err := checkWritable(d.syntax, *c.Value, len(d.path)+2); err != nil {
			return Result{}, fmt.Errorf("entry %q: %w", c.Name, err)
		}
	}
	// Scaffolds and sources are only hints: go without them rather than fail.
	var err error
	for _, try := range [...]struct{ scaffold, sources bool }{{true, true}, {true, false}, {false, false}} {
		b := d.newBatch(changes, try.sources)
		if try.scaffold {
			b.scaffold = parseScaffold(opts.Scaffold, len(d.path))
		}
		var out []byte
		if out, err = d.apply(b, d.bom && !opts.DropBOM); err == nil {
			if b.remaining == 0 {
				b.scaffold = scaffold{}
			}
			return Result{Bytes: out, Scaffold: b.scaffold.encode()}, nil
		}
	}
	return Result{}, err
}

func (d *Document) newBatch(changes []Change, useSources bool) *batch {
	b := &batch{existing: map[string]Change{}, remaining: len(d.entries), newline: newlineOf(d.text)}
	last := make(map[string]int, len(changes))
	for i, c := range changes {
		last[c.Name] = i
	}
	// A source takes on the file's line ends, unless these are mixed or unknown.
	uniform := false
	if lines := strings.Count(d.text, "\n"); lines > 0 {
		crlf := strings.Count(d.text, "\r\n")
		uniform = crlf == 0 || crlf == lines
	}
	for i, c := range changes {
		if last[c.Name] != i {
			continue
		}
		if !useSources {
			c.Source = ""
		} else if uniform {
			c.Source = strings.ReplaceAll(strings.ReplaceAll(c.Source, "\r\n", "\n"), "\n", b.newline)
		}
		if _, exists := d.index[c.Name]; exists {
			b.existing[c.Name] = c
			if c.Value == nil {
				b.remaining--
			}
		} else if c.Value != nil {
			b.added = append(slices.Grow(b.added, len(changes)-i), c)
			b.remaining++
		}
	}
	return b
}

func (d *Document) apply(b *batch, bom bool) ([]byte, error) {
	out := make([]byte, 0, len(d.text)+usualEntrySize*(len(b.added)+1))
	if bom {
		out = append(out, byteOrderMark...)
	}
	if len(b.existing)+len(b.added) == 0 {
		return append(out, d.text...), nil
	}
	out, err := d.layout.splice(out, b)
	if err != nil {
		return nil, err
	}
	if after, err := Open(d.syntax, out, d.path); err != nil || !d.becomes(after, b) {
		return nil, d.refusal
	}
	return out, nil
}

// becomes reports whether after is d with the batch's changes and no others.
func (d *Document) becomes(after *Document, b *batch) bool {
	for i := range d.entries {
		name, want := d.entries[i].Key, &d.entries[i].Value
		if c, changed := b.existing[name]; changed {
			want = c.Value
		}
		if want != nil && !after.holds(name, *want) {
			return false
		}
	}
	for _, c := range b.added {
		if !after.holds(c.Name, *c.Value) {
			return false
		}
	}
	return len(after.entries) == b.remaining && d.layout.sameOutside(after.layout)
}

func (d *Document) holds(name string, want value.Value) bool {
	got, ok := d.Entry(name)
	return ok && got.Equal(want)
}

// sourceFits reports whether the change's source, set between two pieces of text that lead
// to path, is exactly the entry that the change wants.
func sourceFits(syntax Syntax, path []string, before string, c Change, after string) bool {
	if c.Source == "" {
		return false
	}
	d, err := open(syntax, before+c.Source+after, path)
	return err == nil && len(d.entries) == 1 && d.holds(c.Name, *c.Value) && d.Source(c.Name) == c.Source
}

// outside returns v without the map at path, and without parents that hold nothing else.
func outside(v value.Value, path []string) value.Map {
	if len(path) == 0 {
		return nil
	}
	rest := v.Fields.Without(path[0])
	if inner := outside(v.At(path[0]), path[1:]); len(inner) > 0 {
		rest = append(rest, value.Field{Key: path[0], Value: inner.Value()})
	}
	return rest
}
