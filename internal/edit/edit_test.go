package edit

import (
	"fmt"
	"strings"
	"testing"
)

type editCase struct {
	name     string
	syntax   Syntax
	path     string
	from, to string
	changes  []Change
}

func (c editCase) file(t testing.TB) *file {
	return &file{t: t, syntax: c.syntax, path: strings.FieldsFunc(c.path, func(r rune) bool { return r == '/' }), text: c.from}
}

// additions get the entry x = {"k": ["v", 1]}.
var additions = []editCase{
	{name: "new file", syntax: JSON, path: "a/b", to: "{\n  \"a\": {\n    \"b\": {\n      \"x\": {\n        \"k\": [\"v\", 1]\n      }\n    }\n  }\n}\n"},
	{name: "blank file", syntax: JSON, from: " \n", to: " \n{\n  \"x\": {\n    \"k\": [\"v\", 1]\n  }\n}\n"},
	{name: "only a comment", syntax: JSONC, from: "// c", to: "// c\n{\n  \"x\": {\n    \"k\": [\"v\", 1]\n  }\n}"},
	{name: "padded root", syntax: JSON, from: "{ }", to: "{\n  \"x\": {\n    \"k\": [\"v\", 1]\n  }\n}"},
	{name: "minified", syntax: JSON, path: "m", from: `{"z":1,"a":"x&&y"}`, to: `{"z":1,"a":"x&&y","m":{"x":{"k":["v",1]}}}`},
	{name: "one line", syntax: JSON, path: "m", from: `{ "m": { "a": 1 } }`, to: `{ "m": { "a": 1, "x": {"k": ["v", 1]} } }`},
	{name: "tabs and CRLF", syntax: JSON, path: "m", from: "{\r\n\t\"m\": {}\r\n}", to: "{\r\n\t\"m\": {\r\n\t\t\"x\": {\r\n\t\t\t\"k\": [\"v\", 1]\r\n\t\t}\r\n\t}\r\n}"},
	{name: "null map, four spaces", syntax: JSON, path: "m", from: "{\n    \"m\": null\n}\n", to: "{\n    \"m\": {\n        \"x\": {\n            \"k\": [\"v\", 1]\n        }\n    }\n}\n"},
	{name: "dotted key", syntax: JSON, path: "a.b", from: `{"a":{"b":{}}}`, to: `{"a":{"b":{}},"a.b":{"x":{"k":["v",1]}}}`},
	{name: "repeated map", syntax: JSON, path: "m", from: `{"m":1,"m":{"a":1},"\u006d":{}}`, to: `{"m":1,"m":{"a":1},"\u006d":{"x":{"k":["v",1]}}}`},
	{name: "trailing commas", syntax: JSONC, from: "{\n  \"a\": 1,\n}\n", to: "{\n  \"a\": 1,\n  \"x\": {\n    \"k\": [\"v\", 1],\n  },\n}\n"},
	{name: "comments last", syntax: JSONC, from: "{\n  \"a\": 1 // why\n  /* \"x\": 2\n  */\n\n}", to: "{\n  \"a\": 1, // why\n  /* \"x\": 2\n  */\n  \"x\": {\n    \"k\": [\"v\", 1]\n  }\n\n}"},
	{name: "map of comments", syntax: JSONC, path: "m", from: "{\n  \"m\": {\n    // \"x\": {}\n  }\n}", to: "{\n  \"m\": {\n    // \"x\": {}\n    \"x\": {\n      \"k\": [\"v\", 1]\n    }\n  }\n}"},
	{name: "bare keys", syntax: JSON5, from: "{\n  a: 'b'\n}", to: "{\n  a: 'b',\n  x: {\n    k: [\"v\", 1]\n  }\n}"},

	{name: "new file", syntax: TOML, path: "m", to: "[m.x]\nk = [\"v\", 1]\n"},
	{name: "no final newline", syntax: TOML, path: "m", from: "a = 1", to: "a = 1\n\n[m.x]\nk = [\"v\", 1]"},
	{name: "after the last entry", syntax: TOML, path: "m", from: "[m.a]\n# b = 1\n\n# about z\n[z]\n", to: "[m.a]\n# b = 1\n\n[m.x]\nk = [\"v\", 1]\n\n# about z\n[z]\n"},
	{name: "indented", syntax: TOML, path: "m", from: "[m]\n  [m.a]\n    b = 1\n", to: "[m]\n  [m.a]\n    b = 1\n\n  [m.x]\n    k = [\"v\", 1]\n"},
	{name: "inline entries", syntax: TOML, path: "m", from: "[m]\na = {}\n[z]\n", to: "[m]\na = {}\nx = { k = [\"v\", 1] }\n[z]\n"},
	{name: "dotted keys", syntax: TOML, path: "m", from: "m.a.b = 1\nz = 1\n", to: "m.a.b = 1\nm.x = { k = [\"v\", 1] }\nz = 1\n"},
	{name: "inline parent", syntax: TOML, path: "m", from: "m = {} # c\n", to: "m = { x = { k = [\"v\", 1] } } # c\n"},
	{name: "inline grandparent", syntax: TOML, path: "m/s", from: "m = { z = 1 }\n", to: "m = { z = 1, s.x = { k = [\"v\", 1] } }\n"},
	{name: "header in a string", syntax: TOML, path: "m", from: "a = '''\n[m.x]\n'''\n", to: "a = '''\n[m.x]\n'''\n\n[m.x]\nk = [\"v\", 1]\n"},

	{name: "new file", syntax: YAML, path: "m", to: "m:\n  x:\n    k: [\"v\", 1]\n"},
	{name: "markers only", syntax: YAML, path: "m", from: "---\n# c\n...\n", to: "---\n# c\nm:\n  x:\n    k: [\"v\", 1]\n...\n"},
	{name: "null document", syntax: YAML, path: "m", from: "null\n...\n", to: "m:\n  x:\n    k: [\"v\", 1]\n...\n"},
	{name: "no value", syntax: YAML, path: "m", from: "m:\n  # a: 1\nz: 1\n", to: "m:\n  # a: 1\n  x:\n    k: [\"v\", 1]\nz: 1\n"},
	{name: "empty braces", syntax: YAML, path: "m", from: "m:  {} # c\nz: 1\n", to: "m:  # c\n  x:\n    k: [\"v\", 1]\nz: 1\n"},
	{name: "null grandparent", syntax: YAML, path: "m/s", from: "m: ~\n", to: "m:\n  s:\n    x:\n      k: [\"v\", 1]\n"},
	{name: "four spaces", syntax: YAML, path: "m", from: "m:\n    a:\n        b:\n        - 1\n\n# z\nz: 1\n", to: "m:\n    a:\n        b:\n        - 1\n    x:\n        k: [\"v\", 1]\n\n# z\nz: 1\n"},
	{name: "flow parent", syntax: YAML, path: "m", from: "m: {é: it's, 'b,}': [1]} # c\n", to: "m: {é: it's, 'b,}': [1], \"x\": {\"k\": [\"v\", 1]}} # c\n"},
	{name: "JSON", syntax: YAML, from: "{\n  \"a\":1\n}\n", to: "{\n  \"a\":1,\n  \"x\": {\n    \"k\": [\"v\", 1]\n  }\n}\n"},
	{name: "kept line ends", syntax: YAML, from: "a: |+\n  t\n\n  # t\n\n", to: "a: |+\n  t\n\n  # t\n\nx:\n  k: [\"v\", 1]\n"},
	{name: "spaces after a block scalar", syntax: YAML, from: "a: |\n  t\n   \n", to: "a: |\n  t\n   \nx:\n  k: [\"v\", 1]\n"},
	{name: "heading in a quoted scalar", syntax: YAML, from: "a: 't\n\n  # t'\n", to: "a: 't\n\n  # t'\nx:\n  k: [\"v\", 1]\n"},
	{name: "unended block scalar", syntax: YAML, from: "z: 1\na: |\n  t", to: "z: 1\nx:\n  k: [\"v\", 1]\na: |\n  t"},
	{name: "line separator", syntax: YAML, path: "m", from: "a: \"1\u2028 2\"\nm:\n  b: 1\nz: 1\n", to: "a: \"1\u2028 2\"\nm:\n  b: 1\n  x:\n    k: [\"v\", 1]\nz: 1\n"},
	{name: "beside anchors", syntax: YAML, path: "m", from: "d: &d {a: 1}\nm:\n  <<: *d\n", to: "d: &d {a: 1}\nm:\n  <<: *d\n  x:\n    k: [\"v\", 1]\n"},
}

func TestAddFollowsTheFileAndCanBeUndone(t *testing.T) {
	for _, c := range additions {
		t.Run(fmt.Sprint(c.syntax, " ", c.name), func(t *testing.T) {
			f := c.file(t)
			f.edit(set("x", `{"k": ["v", 1]}`))
			f.want(c.to)
			f.edit(remove("x"))
			f.want(c.from)
			for _, f.text = range savedVariants(c.from) {
				f.checkRoundTrip()
			}
		})
	}
}

var (
	dropA    = []Change{remove("a")}
	replaceA = []Change{set("a", `{"k": 2}`)}
)

var changes = []editCase{
	{"first", JSONC, "", "{\n  // about a\n  \"a\": 1,\n  // \"c\": 3,\n  \"b\": 2\n}", "{\n  // about a\n  // \"c\": 3,\n  \"b\": 2\n}", dropA},
	{"last", JSONC, "", "{\n  \"b\": 2, // b\n  \"a\": 1 // a\n}", "{\n  \"b\": 2 // b\n  // a\n}", dropA},
	{"before the brace", JSONC, "", "{\"b\": 2, // b\n\"a\": 1}", "{\"b\": 2 // b\n}", dropA},
	{"only", JSON, "m", "{\n  \"m\": {\n    \"a\": 1\n  }\n}", "{\n  \"m\": {}\n}", dropA},
	{"shadowed", JSON, "", `{"a":1,"b":2,"a":3}`, `{"b":2}`, dropA},
	{"replace shadowed", JSON5, "", `{a:1,b:2,'a':3}`, `{b:2,'a':{k:2}}`, replaceA},
	{"missing", JSON, "m", `{}`, `{}`, dropA},
	{"last change counts", JSON, "", `{"a":1}`, `{"b":2}`, []Change{set("b", "1"), remove("a"), set("b", "2")}},

	{"scattered", TOML, "m", "# a\n[m.a]\nb = 1\n\n[z]\n\n[m.\"a\".env]\nc = 1\n\n[[m.a.l]]\n\n# end\n", "# a\n\n[z]\n\n# end\n", dropA},
	{"replace scattered", TOML, "m", "[m.a]\nb = 1\n\n[m.b]\n\n[ m . 'a' . env ]\n", "[m.a]\nk = 2\n\n[m.b]\n", replaceA},
	{"first table", TOML, "m", "[m.a]\nb = [\n 1,\n]\n\n[m.b]\n", "[m.b]\n", dropA},
	{"commented-out neighbour", TOML, "m", "[m.a]\nb = 1\n# [m.c]\n# b = 1\n", "# [m.c]\n# b = 1\n", dropA},
	{"replace dotted", TOML, "m", "[m]\na.b = 1\nz = {}\na.c = 1\n", "[m]\na = { k = 2 }\nz = {}\n", replaceA},
	{"in an inline parent", TOML, "m", "m = { a.b = 1, z = {}, a.c = 1 }\n", "m = { z = {} }\n", dropA},
	{"table to scalar", TOML, "m", "[m.a]\n", "[m]\na = 1\n", []Change{set("a", "1")}},
	{"root scalar", TOML, "", "[t]\n", "a = 1\n[t]\n", []Change{set("a", "1")}},

	{"middle", YAML, "m", "m:\n  z: 1\n\n  a:\n    b: 1\n    # own\n\n  # c: 1\n  y: 1\n", "m:\n  z: 1\n\n  # c: 1\n  y: 1\n", dropA},
	{"only", YAML, "m", "m: # c\n  a: 1\nz: 1\n", "m: {} # c\nz: 1\n", dropA},
	{"shadowed", YAML, "m", "m:\n  a: 1\n  b: 1\n  a: 2\n", "m:\n  b: 1\n  a:\n    k: 2\n", replaceA},
	{"block scalar", YAML, "", "a: >\n  t\n\n  # t\n\n# c\nb: 1\n", "\n# c\nb: 1\n", dropA},
	{"after a block scalar", YAML, "", "b: |\n  t\na: 1", "b: |\n  t\n", dropA},
	{"after kept line ends", YAML, "", "b: |+\n  t\na: 1\n\nc: 1\n", "b: |+\n  t\nc: 1\n", dropA},
	{"flow", YAML, "m", "m: {a: {b: \"}\"}, c: 1}\n", "m: {c: 1}\n", dropA},
	{"override a merged entry", YAML, "m", "d: &d {a: 1}\nm:\n  <<: *d\n", "d: &d {a: 1}\nm:\n  <<: *d\n  a:\n    k: 2\n", replaceA},
}

func TestReplaceAndRemove(t *testing.T) {
	for _, c := range changes {
		t.Run(fmt.Sprint(c.syntax, " ", c.name), func(t *testing.T) {
			f := c.file(t)
			f.edit(c.changes...)
			f.want(c.to)
		})
	}
}

func TestSourceBringsCommentsBack(t *testing.T) {
	for _, c := range []editCase{
		{syntax: JSONC, from: "{\n  \"m\": {\n    \"a\": { // why\n      \"k\" : 1.0 }\n  }\n}"},
		{syntax: TOML, from: "z = 1\n\n[m.a] # why\nk = 0x1\n\n# env\n[m.a.env]\n"},
		{syntax: TOML, from: "[m]\na.k = 1 # why\n"},
		{syntax: TOML, from: "m = { a.k = 1, a.j = 'x' }\n"},
		{syntax: YAML, from: "m:\n   a: # why\n      k: 'v'\n"},
	} {
		c.path = "m"
		for _, first := range [][]Change{replaceA, dropA} {
			f := c.file(t)
			old, _ := f.open().Entry("a")
			source := f.open().Source("a")
			f.edit(first...)
			f.edit(Change{Name: "a", Value: &old, Source: source})
			f.want(c.from)
		}
	}
}

func TestSourceThatDoesNotFitIsIgnored(t *testing.T) {
	for syntax, sources := range map[Syntax][]string{
		JSON: {`"a": {"k": 3}`, `"a": {"k": 2}, "b": 1`, `"a": {/* c */"k": 2}`, `"a": {"k": 2}} {`},
		TOML: {"[m.a]\nk = 2\n[z]\n", "[m.b]\nk = 2\n", "[m.a]\nk = 2", "# c\n[m.a]\nk = 2\n"},
		YAML: {"  a: {k: 2}\nz: 1\n", "  a: *x\n", "  a: {k: 2}\n...\n"},
	} {
		rendered := &file{t: t, syntax: syntax, path: []string{"m"}}
		rendered.edit(replaceA...)
		for _, source := range sources {
			f := &file{t: t, syntax: syntax, path: []string{"m"}}
			f.edit(Change{Name: "a", Value: replaceA[0].Value, Source: source})
			f.want(rendered.text)
		}
	}
}

func TestCreatedParentsStayOnceTheyHoldMore(t *testing.T) {
	for _, c := range []struct {
		syntax             Syntax
		from, old, new, to string
	}{
		{JSON, `{"z":1}`, `"m":{`, `"m":{"y":1,`, `{"z":1,"m":{"y":1}}`},
		{JSONC, `{"z":1}`, `"s":{`, `"s":{/* c */`, `{"z":1,"m":{"s":{/* c */}}}`},
		{YAML, "", "m:\n", "m:\n  y: 1\n", "m:\n  y: 1\n"},
		{YAML, "", "s:\n", "s: # c\n", "m:\n  s: {} # c\n"},
	} {
		f := &file{t: t, syntax: c.syntax, path: []string{"m", "s"}, text: c.from}
		f.edit(replaceA...)
		f.text = strings.Replace(f.text, c.old, c.new, 1)
		f.edit(dropA...)
		f.want(c.to)
	}
}

func TestForgedScaffoldHarmsNothing(t *testing.T) {
	forged := []Scaffold{"x", "2:1:0:0", "1:-1:0:0", "1:1:99:0", "1:0:0:999999999", `1:1:0:0,"evil":1`}
	for made := range 5 {
		for was := range placeholders {
			forged = append(forged, scaffold{made, was, made - 1}.encode())
		}
	}
	for syntax, texts := range map[Syntax][]string{
		JSONC: {`{"keep":1,"m":{"s":{"a":1}}}`, `{"m":{"s":{"keep":1},"s":{"a":1}}}`, `{"m":/*keep*/{"s":{"a":1}}}`},
		TOML:  {"[m.s] # keep\na = 1\n", "[m]\nkeep = 1\n[m.s.a]\n", "m = { s = { a = 1 }, keep = 1 }"},
		YAML:  {"m:\n  s:\n    a: 1\n  keep: 1\n", "m: {s: {a: 1}} # keep\n", "m: # keep\n  s:\n    a: 1\n"},
	} {
		for _, text := range texts {
			for _, s := range forged {
				f := &file{t: t, syntax: syntax, path: []string{"m", "s"}, text: text, scaffold: s}
				f.edit(dropA...)
				if !strings.Contains(f.text, "keep") || strings.Contains(f.text, "evil") || len(f.open().Entries()) > 0 || f.scaffold != "" {
					t.Errorf("%q turned %q into %q", s, text, f.text)
				}
			}
		}
	}
}

func TestUnsafeEditsAreRefused(t *testing.T) {
	for _, c := range []editCase{
		{"anchors", YAML, "m", "m:\n  a: &a {k: 1}\n  b: *a\n", "", replaceA},
		{"anchors", YAML, "m", "d: &d {a: 1}\nm: *d\n", "", replaceA},
		{"anchors", YAML, "m", "m: &m\n  a: 1\nz: *m\n", "", replaceA},
		{"anchors", YAML, "m", "d: &d {a: 1}\nm:\n  <<: *d\n", "", dropA},
		{"carriage return", YAML, "m", "m:\r  a: 1\r  b: 1\r", "", dropA},
		{"null", TOML, "m", "", "", []Change{set("a", `{"k": null}`)}},
		{"64 bits", TOML, "m", "", "", []Change{set("a", `{"k": 9223372036854775808}`)}},
		{"infinity", JSON, "m", "", "", []Change{set("a", `Infinity`)}},
		{"deeper", JSON, "m", "", "", []Change{set("a", strings.Repeat("[", 199)+strings.Repeat("]", 199))}},
	} {
		if _, err := c.file(t).open().Edit(c.changes, Options{}); err == nil || !strings.Contains(err.Error(), c.name) {
			t.Errorf("%q: got %v, want an error about %s", c.from, err, c.name)
		}
	}
}

func TestBOMIsKeptUnlessDropped(t *testing.T) {
	d := (&file{t: t, text: byteOrderMark + "{}"}).open()
	for drop, want := range map[bool]string{false: byteOrderMark + "{}", true: "{}"} {
		if got, err := d.Edit(nil, Options{DropBOM: drop}); err != nil || string(got.Bytes) != want || !d.HasBOM() {
			t.Errorf("DropBOM %v: %q, %v", drop, got.Bytes, err)
		}
	}
}
