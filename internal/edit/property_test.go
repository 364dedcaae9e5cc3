package edit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mcpctl/internal/value"
)

type generator struct {
	*rand.Rand
	syntax Syntax
}

func pick[T any](g generator, options ...T) T { return options[g.IntN(len(options))] }

func (g generator) text() string {
	var s string
	for range g.IntN(4) {
		s += pick(g, "a", "npx", "-", " ", "\n", "\r\n", "\t", `"`, "'", `\`, "#", "//", "/*", ": ", ",", ".", "=", "{", "}", "[", "]",
			"${X}", "yes", "null", "1", "1e3", "<<", "é", "😀", "\x00", "\x7f", "\u0085", "\u2028", "\ufeff", strings.Repeat("long", 20))
	}
	return s
}

func (g generator) value(depth int) value.Value {
	switch kind := g.IntN(7); {
	case kind == 0:
		return value.Number(pick(g, "0", "-7", "1.5", "2e10", "1.5E-3", "9007199254740993"))
	case kind == 1:
		return value.Bool(g.IntN(2) == 0)
	case kind == 2 && g.syntax != TOML:
		return value.Value{}
	case kind == 3 && depth > 0:
		items := make([]value.Value, g.IntN(4))
		for i := range items {
			items[i] = g.value(depth - 1)
		}
		return value.List(items...)
	case kind >= 4 && depth > 0:
		return g.fields(depth - 1).Value()
	}
	return value.String(g.text())
}

func (g generator) fields(depth int) value.Map {
	var m value.Map
	for range g.IntN(4) {
		m.Set(g.text(), g.value(depth))
	}
	return m
}

// file returns a random document with blank lines and numbered comments strewn in, or a hand-written one.
func (g generator) file(t *testing.T) *file {
	if c := pick(g, slices.Concat(additions, changes)...); c.syntax == g.syntax {
		f := c.file(t)
		f.text = pick(g, savedVariants(f.text)...)
		return f
	}
	f := &file{t: t, syntax: g.syntax, path: []string{"m", "s"}[:g.IntN(3)]}
	root := g.fields(2)
	for level := g.IntN(len(f.path) + 1); level > 0; level-- {
		root = slices.Concat(value.Map{{Key: "z", Value: g.value(1)}}[:g.IntN(2)], value.Map{{Key: f.path[level-1], Value: root.Value()}}, g.fields(1))
	}
	encoded, err := Encode(g.syntax, root)
	if err != nil {
		t.Fatalf("%v: %s", err, root.Value().AppendJSON(nil))
	}
	marker := [...]string{JSONC: "//", JSON5: "//", TOML: "#", YAML: "#"}[g.syntax]
	for line := range strings.Lines(string(encoded)) {
		comment := fmt.Sprintf("%s note%d;\n", marker, len(f.text))
		switch roll := g.IntN(12); {
		case roll == 0:
			f.text += "\n"
		case roll == 1 && marker != "":
			f.text += pick(g, "", "  ", "      ") + comment
		case roll == 2 && marker != "":
			line = trimNewline(line) + " " + comment
		}
		f.text += line
	}
	f.text = pick(g, savedVariants(f.text)...)
	return f
}

func forRandomFiles(t *testing.T, check func(generator, *file)) {
	for syntax := JSON; syntax <= YAML; syntax++ {
		t.Run(syntax.String(), func(t *testing.T) {
			for seed := range uint64(seeds) {
				g := generator{rand.New(rand.NewPCG(seed, uint64(syntax))), syntax}
				check(g, g.file(t))
			}
		})
	}
}

const seeds = 400

func TestAddedEntriesLeaveNoTrace(t *testing.T) {
	forRandomFiles(t, func(g generator, f *file) {
		original := f.text
		var names []string
		for range 1 + g.IntN(4) {
			var batch []Change
			for range 1 + g.IntN(3) {
				name, v := "new"+g.text(), g.value(3)
				if len(names) > 0 && g.IntN(3) == 0 {
					name = pick(g, names...)
				}
				names, batch = append(names, name), append(batch, Change{Name: name, Value: pick(g, &v, &v, &v, nil)})
			}
			f.edit(batch...)
		}
		g.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		for some := range slices.Chunk(names, 1+g.IntN(3)) {
			var batch []Change
			for _, name := range some {
				batch = append(batch, remove(name))
			}
			f.edit(batch...)
		}
		f.want(original)
	})
}

func TestBatchesChangeOnlyTheirEntries(t *testing.T) {
	forRandomFiles(t, func(g generator, f *file) {
		if strings.Contains(f.text, "<<: *") {
			return
		}
		before, original := f.open(), f.text
		want := slices.Clone(before.Entries())
		var batch []Change
		var touched string
		for _, entry := range append(before.Entries(), value.Field{Key: "new"}) {
			switch v := g.fields(2).Value(); g.IntN(3) {
			case 0:
				batch, want = append(batch, remove(entry.Key)), want.Without(entry.Key)
			case 1:
				batch = append(batch, Change{Name: entry.Key, Value: &v})
				want.Set(entry.Key, v)
			default:
				continue
			}
			touched += before.Source(entry.Key)
		}
		f.edit(batch...)
		if got := oracleAt(f.t, f.syntax, f.text, f.path); !sameData(want.Value(), got) {
			f.t.Fatalf("%q became %q", original, f.text)
		}
		for _, note := range strings.Split(original, " note")[1:] {
			if note = "note" + note[:strings.Index(note, ";")+1]; !strings.Contains(f.text+touched, note) {
				f.t.Fatalf("%s was lost when %q became %q", note, original, f.text)
			}
		}
	})
}
