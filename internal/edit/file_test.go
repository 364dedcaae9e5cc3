package edit

import (
	"strings"
	"testing"

	"mcpctl/internal/value"
)

// file is a config under test, with the scaffold that a ledger would keep for it.
type file struct {
	t        testing.TB
	syntax   Syntax
	path     []string
	text     string
	scaffold Scaffold
}

func (f *file) open() *Document {
	f.t.Helper()
	d, err := Open(f.syntax, []byte(f.text), f.path)
	if err != nil {
		f.t.Fatalf("%v in %s %q", err, f.syntax, f.text)
	}
	return d
}

func (f *file) edit(changes ...Change) {
	f.t.Helper()
	result, err := f.open().Edit(changes, Options{Scaffold: f.scaffold})
	if err != nil {
		f.t.Fatalf("%v: %+v in %s %q", err, changes, f.syntax, f.text)
	}
	f.text, f.scaffold = string(result.Bytes), result.Scaffold
}

func (f *file) want(text string) {
	f.t.Helper()
	if f.text != text {
		f.t.Fatalf("%s:\n got %q\nwant %q", f.syntax, f.text, text)
	}
}

// checkRoundTrip adds, changes and removes entries, in both orders, and wants the same bytes back.
func (f *file) checkRoundTrip() {
	f.t.Helper()
	original := f.text
	for _, order := range [][2]string{{"new-1", "new 2"}, {"new 2", "new-1"}} {
		f.edit(set("new-1", `{"command": "npx", "args": ["-y", "a b"], "env": {"K": "v"}}`))
		f.edit(set("new 2", `{"url": "https://example.com/?a=1&b=2#c"}`), set("new-1", `{"command": "uvx"}`))
		f.edit(remove(order[0]))
		f.edit(remove(order[1]))
		f.want(original)
	}
}

// checkEachEntry replaces, restores and removes each entry that the file has.
func (f *file) checkEachEntry() {
	f.t.Helper()
	d := f.open()
	for _, entry := range d.Entries() {
		restore := Change{Name: entry.Key, Value: &entry.Value, Source: d.Source(entry.Key)}
		for _, first := range []Change{set(entry.Key, `{"url": "x"}`), remove(entry.Key)} {
			g := *f
			g.edit(first)
			g.edit(restore)
			if got := g.open().Source(entry.Key); strings.TrimSpace(got) != strings.TrimSpace(restore.Source) {
				f.t.Fatalf("restored %q as %q in %q", restore.Source, got, f.text)
			}
		}
	}
}

func parse(json string) value.Value {
	v, err := Decode(JSON5, []byte(json))
	if err != nil {
		panic(err)
	}
	return v
}

func set(name, json string) Change {
	v := parse(json)
	return Change{Name: name, Value: &v}
}

func remove(name string) Change { return Change{Name: name} }

// savedVariants returns text as editors of different habits save it.
func savedVariants(text string) []string {
	crlf := strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
	return []string{text, crlf, byteOrderMark + strings.TrimPrefix(text, byteOrderMark), strings.TrimRight(text, "\r\n"), text + "\n\n"}
}
