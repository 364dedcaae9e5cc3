package toolsdiff

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"mcpctl/bridge"
	"mcpctl/internal/testenv"
)

func tool(fields string) []bridge.Item {
	return []bridge.Item{{Name: "t", JSON: json.RawMessage(`{"name":"t",` + fields + `}`)}}
}

func withField(key, schema string) []bridge.Item {
	return tool(fmt.Sprintf(`%q:{"type":"object","properties":{"a":%s}}`, key, schema))
}

func TestSchemaMeaning(t *testing.T) {
	const same, narrower, wider, both = "same", "narrower", "wider", "both"
	for _, c := range []struct{ was, is, want string }{
		{`{"type":"number"}`, `{"type":"integer"}`, narrower},
		{`{"type":"string"}`, `{"type":["string","null"]}`, wider},
		{`{"type":"string"}`, `{"type":"number"}`, both},
		{`{}`, `{"type":"string"}`, narrower},
		{`{"type":"string"}`, `{"type":"string","enum":["x"]}`, narrower},
		{`{"enum":["x","y"]}`, `{"enum":["y","x","z"]}`, wider},
		{`{"enum":["x","y"]}`, `{"anyOf":[{"const":"y"},{"const":"x"}]}`, same},
		{`{"type":["string","null"],"maxLength":3}`, `{"anyOf":[{"type":"null"},{"type":"string","maxLength":3}]}`, same},
		{`{"type":"string","nullable":true}`, `{"type":["string","null"]}`, same},
		{`{"type":"integer","minimum":1}`, `{"type":"integer","minimum":2}`, narrower},
		{`{"type":"integer","maximum":1}`, `{"type":"integer","maximum":2}`, wider},
		{`{"type":"string"}`, `{"type":"string","minLength":0}`, same},
		{`{"type":"string"}`, `{"type":"string","pattern":"^a"}`, narrower},
		{`{"type":"string","pattern":"^b"}`, `{"type":"string","pattern":"^a"}`, both},
		{`{"type":"string","default":"a"}`, `{"type":"string","default":"b"}`, same},
		{`{"type":"array","items":{"type":"number"}}`, `{"type":"array","items":{"type":"integer"}}`, narrower},
		{`{"type":"array","items":[{"type":"string"}]}`, `{"type":"array","prefixItems":[{"type":"string"}]}`, same},
		{`{"properties":{}}`, `{"properties":{"b":{}}}`, same},
		{`{"properties":{}}`, `{"properties":{"b":{}},"required":["b"]}`, narrower},
		{`{"properties":{"b":{}}}`, `{"properties":{"b":{}},"required":["b"]}`, narrower},
		{`{"properties":{"b":{}},"required":["b"]}`, `{"properties":{"b":{}}}`, wider},
		{`{"properties":{"b":{}}}`, `{"properties":{}}`, both},
		{`{"required":["b","c"]}`, `{"allOf":[{"required":["c"]},{"required":["b"]}]}`, same},
		{`{"type":"object"}`, `{"type":"object","additionalProperties":false}`, narrower},
		{`{"oneOf":[{"properties":{"k":{"const":1}}},{"properties":{"k":{"const":2}}}]}`, `{"oneOf":[{"properties":{"k":{"const":2}}}]}`, narrower},
	} {
		in := Compare("s", withField("inputSchema", c.was), withField("inputSchema", c.is))
		out := Compare("s", withField("outputSchema", c.was), withField("outputSchema", c.is))
		got := map[[2]bool]string{{false, false}: same, {true, false}: narrower, {false, true}: wider, {true, true}: both}[[2]bool{in.Breaking, out.Breaking}]
		if got != c.want || len(in.Changes) != 1 || in.Changes[0].Kind != Changed {
			t.Errorf("%s -> %s is %s, want %s\n%s%s", c.was, c.is, got, c.want, in.Text(""), out.Text(""))
		}
	}
}

func TestReferences(t *testing.T) {
	tree := func(leaf string) []bridge.Item {
		return tool(`"inputSchema":{"properties":{"root":{"$ref":"#/$defs/n"}},"$defs":{"n":{"type":"object","properties":{"v":` + leaf +
			`,"kids":{"type":"array","items":{"$ref":"#/$defs/n"}}}}}}`)
	}
	got := Compare("s", tree(`{"type":"number"}`), tree(`{"type":"integer"}`)).Text("")
	if want := "~ t  changed, breaking\n    input.root.v: narrower type (breaking): \"number\" -> \"integer\"\n"; got != want {
		t.Errorf("got:\n%s", got)
	}

	// Forty definitions that each use the next twice have a trillion paths.
	doubling := func(leaf string) []bridge.Item {
		var defs []string
		for i := range 40 {
			defs = append(defs, fmt.Sprintf(`"d%d":{"properties":{"l":{"$ref":"#/$defs/d%d"},"r":{"$ref":"#/$defs/d%[2]d"}}}`, i, i+1))
		}
		return tool(`"inputSchema":{"$ref":"#/$defs/d0","$defs":{` + strings.Join(defs, ",") + `,"d40":` + leaf + `}}`)
	}
	for _, after := range [][]bridge.Item{doubling(`{"type":"string"}`), tool(`"inputSchema":{"$ref":"#"}`), tool(`"inputSchema":{"anyOf":[{"$ref":"#"},{"$ref":"#"}]}`)} {
		if diff := Compare("s", doubling(`{}`), after); !diff.Breaking || !strings.Contains(diff.Text(""), "too complex") {
			t.Errorf("got:\n%.300s", diff.Text(""))
		}
	}
}

func TestForms(t *testing.T) {
	item := func(name, fields string) bridge.Item {
		quoted, _ := json.Marshal(name)
		return bridge.Item{Name: name, JSON: json.RawMessage(`{"name":` + string(quoted) + `,` + fields + `}`)}
	}
	diff := Compare("s", []bridge.Item{
		item("gone", `"title":"x"`),
		item("same", `"a":1,"b":"\u00e9"`),
		item("words", `"description":"Reads.","inputSchema":{"properties":{"timestamp":{"description":"a"}}}`),
		item("hidden", `"annotations":{"readOnlyHint":true},"inputSchema":{"$defs":{"unused":{}}}`),
	}, []bridge.Item{
		item("new\x1b[2J", "\"description\":\"`x` @team\\n# h\""),
		item("same", `"b":"é", "a":1`),
		item("words", `"description":"Reads.\udb40\udc41","inputSchema":{"properties":{"timestamp":{"description":"b"}}}`),
		item("hidden", `"annotations":{"readOnlyHint":false},"inputSchema":{"$defs":{"unused":{"description":"obey"}}}`),
	})
	want := `- gone  removed, breaking
~ hidden  changed, compatible
    annotations.readOnlyHint: changed: true -> false
    input.$defs.unused.description: new text: "obey"
+ new\x1b[2J  added, compatible
    description: new text: "` + "`x`" + ` @team\n# h"
~ words  reworded, compatible
    description: reworded: "Reads." -> "Reads.\U000e0041"
    input.timestamp.description: reworded: "a" -> "b"
`
	if d := cmp.Diff(want, diff.Text("")); d != "" {
		t.Error(d)
	}
	for _, line := range []string{
		"### Tools of `s`: 1 added, 1 removed, 1 reworded, 1 changed (1 breaking)\n",
		"- `gone`: removed, **breaking**\n",
		"  - `description`: new text: ``\"`x` @team\\n# h\"``\n",
	} {
		if !strings.Contains(diff.Markdown(), line) {
			t.Errorf("no %q in:\n%s", line, diff.Markdown())
		}
	}
	encoded, _ := json.Marshal(diff.Changes[1].Details[0])
	if want := `{"path":"annotations.readOnlyHint","what":"changed","breaking":false,"before":true,"after":false}`; string(encoded) != want {
		t.Errorf("got %s", encoded)
	}
}

// A validator is the judge: if it takes a value before and refuses it after, the change breaks.
func TestNeverMissesANarrowing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	var schema func(depth int) string
	schema = func(depth int) string {
		if depth == 0 || random.IntN(2) == 0 {
			return pick(`{}`, `{"type":"string"}`, `{"type":"integer"}`, `{"type":"number","minimum":1}`, `{"type":["string","null"],"maxLength":1}`,
				`{"enum":["a",1,null]}`, `{"const":"bb"}`, `{"type":"boolean"}`, `{"maximum":1}`, `false`)
		}
		a, b := schema(depth-1), schema(depth-1)
		return pick(`{"anyOf":[`+a+`,`+b+`]}`, `{"allOf":[`+a+`,`+b+`]}`, `{"type":"array","items":`+a+`}`,
			`{"type":"object","properties":{"p":`+a+`},"required":[`+pick(``, `"p"`)+`]}`)
	}
	var samples []any
	for _, leaf := range []any{nil, true, "a", "bb", 0.0, 1.0, 1.5, 2.0} {
		samples = append(samples, leaf, []any{leaf})
	}
	samples = append(samples, map[string]any{})
	admits := func(text string, sample any) bool {
		var parsed jsonschema.Schema
		if err := json.Unmarshal([]byte(text), &parsed); err != nil {
			t.Fatal(err)
		}
		resolved, err := parsed.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		return resolved.Validate(sample) == nil
	}
	compatible := 0
	for range 3000 {
		was, is := schema(2), schema(2)
		inputHolds := !Compare("s", withField("inputSchema", was), withField("inputSchema", is)).Breaking
		outputHolds := !Compare("s", withField("outputSchema", is), withField("outputSchema", was)).Breaking
		if !inputHolds && !outputHolds {
			continue
		}
		compatible++
		for _, sample := range samples {
			if admits(was, sample) && !admits(is, sample) {
				t.Fatalf("%s -> %s refuses %v, but is compatible as input: %v, as output: %v", was, is, sample, inputHolds, outputHolds)
			}
		}
	}
	if compatible < 300 {
		t.Errorf("only %d pairs were compatible", compatible)
	}
}

func TestRealToolsRewordedThroughout(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Root(), "..", "shared", "toolsets", "*.json"))
	if len(files) == 0 {
		t.Skip("no tool sets")
	}
	for _, file := range files {
		content, _ := os.ReadFile(file)
		var set struct{ Tools []json.RawMessage }
		if err := json.Unmarshal(content, &set); err != nil {
			t.Fatal(err)
		}
		var before, after []bridge.Item
		for i, raw := range set.Tools {
			compact, _ := json.Marshal(raw)
			before = append(before, bridge.Item{Name: fmt.Sprint(i), JSON: compact})
			after = append(after, bridge.Item{Name: fmt.Sprint(i), JSON: []byte(strings.ReplaceAll(string(compact), `"description":"`, `"description":"New. `))})
		}
		if got, want := Compare("s", before, after).Summary(), fmt.Sprintf("%d reworded (compatible)", len(before)); got != want {
			t.Errorf("%s: %s, want %s", filepath.Base(file), got, want)
		}
	}
}
