package edit

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		syntax     Syntax
		text, want string
	}{
		{JSON, `{"b":1,"a":[1e400,9007199254740993,"\ud83d\ude00\ud83d\/"],"b":null}`, `{"b":null,"a":[1e400,9007199254740993,"😀�/"]}`},
		{JSONC, "[1,/* c */] // c", `[1]`},
		{JSON5, "{é\\u0061:'\\x41\\\n\\'',$:[+1,.5,5.,-0xFF,-Infinity,NaN]}", `{"éa":"A'","$":[1,0.5,5.0,-255,"-inf","nan"]}`},
		{TOML, "a = [1_0, 0o17, +1.5e3, +inf, 1979-05-27 07:32:00Z]\n[[t.u]]\nb.c = 'x'\n[[t.u]]\n[t]\n", `{"a":[10,15,1.5e3,"inf","1979-05-27 07:32:00Z"],"t":{"u":[{"b":{"c":"x"}},{}]}}`},
		{YAML, "a: [0x1F, 1e3, .inf, '1', yes, True, ~, 2001-01-01]\n1: !custom x\n", `{"a":[31,1e3,"inf","1","yes",true,null,"2001-01-01"],"1":"x"}`},
		{YAML, "a: &a {k: 1, j: 1}\nb: {j: 2, <<: [*a, {k: 3}]}\n", `{"a":{"k":1,"j":1},"b":{"k":1,"j":2}}`},
	} {
		got, err := Decode(c.syntax, []byte(c.text))
		if err != nil || string(got.AppendJSON(nil)) != c.want {
			t.Errorf("%s %q: got %s, %v", c.syntax, c.text, got.AppendJSON(nil), err)
		}
	}
}

func TestBrokenFilesAreNamedButNotQuoted(t *testing.T) {
	bomb := "a0: &a0 [canary, canary]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	deep := strings.Repeat("[", 1<<20)
	for _, c := range []struct {
		syntax     Syntax
		text, want string
	}{
		{JSON, "{\n \"é\": canary}", "line 2, column 7: expected a value"},
		{JSON, "// canary", "comments are not allowed"},
		{JSON, `{"canary":1,}`, "trailing comma"},
		{JSON, `{"a":"C:\Users\canary"}`, "invalid escape"},
		{JSON, `{"canary":{`, "ends too early"},
		{JSON, `{} canary`, "after the top-level value"},
		{JSON, `null`, "top level must be a map"},
		{JSONC, `{"m":["canary"]}`, `column 6: "m" must be a map`},
		{JSONC, `{canary:1}`, "double quotes"},
		{JSON, "\xff\xfe{\x00}\x00", "UTF-16"},
		{TOML, "a\x00=\x001\x00", "UTF-16"},
		{YAML, "\xfe\xff\x00a", "UTF-16"},
		{JSON5, deep, tooDeep},
		{TOML, "a = " + deep, tooDeep},
		{TOML, strings.Repeat("a.", 300) + "a = 1", tooDeep},
		{YAML, deep, tooDeep},
		{YAML, strings.Repeat("- ", 1<<19), tooDeep},
		{TOML, "[m.canary]\n[m.'canary']\n", "line 2, column 2: the key is already defined"},
		{TOML, "\na = canary", "line 2, column 5: unexpected character"},
		{TOML, "a = 1\rcanary = 1", loneCR},
		{TOML, "canary =\u00a01", "no-break space"},
		{YAML, "m:\n\tcanary: 1", "not tabs"},
		{TOML, "[[m]]", `"m" must be a map`},
		{TOML, "m = 'canary'", `"m" must be a map`},
		{YAML, "a: 1\nm: [canary]", `line 2, column 4: "m" must be a map`},
		{YAML, "a: *canary", "line 1, column 4: an alias names no anchor"},
		{YAML, "a: 1\nb: 'canary", "line 2"},
		{YAML, "a: 1\nb: canary\x01", "line 2, column 10: the file holds a control character"},
		{YAML, "a: &canary [*canary]", "its own anchor"},
		{YAML, "a: 1\n---\nb: canary\n", "line 2, column 1: the file holds several YAML documents"},
		{YAML, bomb, "aliases expand"},
	} {
		_, err := Open(c.syntax, []byte(c.text), []string{"m"})
		if _, ok := errors.AsType[*SyntaxError](err); !ok || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%s %.40q: got %v, want %s", c.syntax, c.text, err, c.want)
		}
	}
}

func TestDepthLimitIsExact(t *testing.T) {
	for syntax, format := range map[Syntax]string{JSON: `{"a":%s}`, TOML: "a = %s", YAML: "a: %s"} {
		for lists, ok := range map[int]bool{MaxDepth - 1: true, MaxDepth: false} {
			_, err := Open(syntax, fmt.Appendf(nil, format, strings.Repeat("[", lists)+strings.Repeat("]", lists)), nil)
			if (err == nil) != ok {
				t.Errorf("%s with %d lists: %v", syntax, lists, err)
			}
		}
	}
}

func TestEncode(t *testing.T) {
	root := parse(`{"m": {"a b": {"args": ["-y"], "env": {"on": "1:30"}, "l": [{"n": 1e3}], "e": {}}}, "z": "npx"}`)
	for syntax, want := range map[Syntax]string{
		JSON: "{\n  \"m\": {\n    \"a b\": {\n      \"args\": [\"-y\"],\n      \"env\": {\n        \"on\": \"1:30\"\n      },\n" +
			"      \"l\": [\n        {\n          \"n\": 1e3\n        }\n      ],\n      \"e\": {}\n    }\n  },\n  \"z\": \"npx\"\n}\n",
		TOML: "z = \"npx\"\n\n[m.\"a b\"]\nargs = [\"-y\"]\nenv = { on = \"1:30\" }\ne = {}\n\n[[m.\"a b\".l]]\nn = 1e3\n",
		YAML: "m:\n  a b:\n    args: [\"-y\"]\n    env:\n      \"on\": \"1:30\"\n    l:\n      - \"n\": 1.0e+3\n    e: {}\nz: npx\n",
	} {
		if got, err := Encode(syntax, root.Fields); err != nil || string(got) != want {
			t.Errorf("%s: %v\n%s", syntax, err, got)
		}
	}
}

func TestYAMLQuotesWhatEitherVersionWouldMisread(t *testing.T) {
	for s := range strings.SplitSeq("|yes|No|ON|y|~|null|1:30|0777|1_000|1e3|2001-01-01|=|<<|.inf|-.5|-|--|---|a: b|a #b|a:| a|a |*a|@a|{a}", "|") {
		if isPlainYAML(s) {
			t.Errorf("%q is left unquoted", s)
		}
	}
}

func TestLargeJSONOpensWithoutATree(t *testing.T) {
	src := largeJSON(1 << 20)
	if allocations := testing.AllocsPerRun(2, func() { _, _ = Open(JSON, src, []string{"mcpServers"}) }); allocations > 40 {
		t.Errorf("%v allocations", allocations)
	}
}
