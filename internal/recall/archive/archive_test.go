package archive_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"mcpctl/internal/fault"
	"mcpctl/internal/recall"
	"mcpctl/internal/recall/archive"
	rt "mcpctl/internal/recall/recalltest"
	"mcpctl/internal/recall/server"
)

func sample(t *testing.T) (file string, items []recall.Item) {
	replica := rt.Serve(t, rt.Open(t, rt.SQLite(t)), server.Options{})
	replica.Client(t, "team", "p", recall.Write).Remember(t, "", rt.Numbered("note %d", 200)...)
	var out strings.Builder
	_, err := archive.Export(t.Context(), replica.Store, &out)
	rt.Must(t, err)
	return out.String(), rt.Everything(t, replica.Store)
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	file, want := sample(t)
	saved := "\ufeff" + strings.ReplaceAll(strings.TrimSpace(file), "\n", " \r\n\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(saved)
	rt.Must(t, err)
	for _, text := range []string{saved, wide} {
		store := rt.Open(t, rt.SQLite(t))
		_, _, err := archive.Import(t.Context(), store, strings.NewReader(text))
		rt.Must(t, err)
		rt.Equal(t, "items", rt.Everything(t, store), want)
	}
}

func TestBadFileChangesNothing(t *testing.T) {
	file, _ := sample(t)
	store := rt.Open(t, rt.SQLite(t))
	edit := func(old, with string) string { return strings.Replace(file, old, with, 1) }
	lines := strings.SplitAfter(file, "\n")
	for bad, want := range map[string]string{
		"":                                       "cut short",
		strings.Join(lines[:190], ""):            "cut short after line 190",
		file[:len(file)-4]:                       "unexpected EOF",
		file + file:                              "more after the end",
		edit(lines[5], ""):                       "says that it has",
		edit(lines[0], ""):                       "not an export",
		edit(lines[5], "{}\n"):                   "line 6: expected exactly one",
		edit("}\n{\"obs", "}{\"obs"):             "line 2: expected exactly one",
		edit(`version":1`, `version":2`):         "upgrade mcpctl-recall",
		edit("note 199", ""):                     "line 202: content is missing",
		edit("note 199", "\xff"):                 "not UTF-8",
		edit("memories:write", "*"):              "a scope is either",
		edit(`"projectId":"p"`, `"project":"p"`): "unknown field",
		edit(`"via":"cli"`, `"via":"\u0000"`):    "NUL",
		lines[0] + strings.Repeat("x", 17<<20):   "too long",
	} {
		_, _, err := archive.Import(t.Context(), store, strings.NewReader(bad))
		rt.Equal(t, want, fault.From(err).Code, recall.BadArchive)
		rt.Contains(t, err.Error(), want)
		rt.Equal(t, "items", rt.Everything(t, store), nil)
	}
}
