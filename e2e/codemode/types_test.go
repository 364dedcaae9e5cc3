//go:build e2e

package codemode

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/internal/codemode/codemodetest"
	"mcpctl/internal/testenv"
)

// compile checks the tree with the native tsc and its tsconfig.json, and with the last tsc that
// is written in JavaScript and no option but --strict.
func (p project) compile() {
	p.t.Helper()
	p.run("", testenv.NPMProgram(p.t, "typescript@7.0.2", "tsc"), "-p", "codemode", "--noUnusedLocals", "--exactOptionalPropertyTypes")
	indexes, _ := filepath.Glob(filepath.Join(p.Work, "codemode", "servers", "*", "index.ts"))
	scripts, _ := filepath.Glob(filepath.Join(p.Work, "codemode", "scripts", "*.ts"))
	p.run("", testenv.NPMProgram(p.t, "typescript@6.0.3", "tsc"), append(append(indexes, scripts...), "--strict", "--noEmit")...)
}

func TestRealToolSetsCompile(t *testing.T) {
	sets := codemodetest.Toolsets(t)
	p := newProject(t)
	p.serve(sets)
	p.addScript("real_types.ts")
	p.compile()
}

func TestWrongArgumentsDoNotCompile(t *testing.T) {
	p := newProject(t)
	p.serve(map[string][]byte{"shapes": testdata(t, "shapes.json"), "empty": []byte(`{"tools":[]}`)})
	p.addScript("types.ts")
	p.compile()
}

func TestAnySchemaAndTextCompileAndStayInert(t *testing.T) {
	maker := schemaMaker{rand.New(rand.NewPCG(7, 7))}
	var tools []object
	for i := range 400 {
		name := fmt.Sprint(maker.text(), i)
		if i < len(oddTexts) {
			name = oddTexts[i]
		}
		tools = append(tools, object{"name": name, "description": maker.text() + maker.text(), "inputSchema": maker.root(), "outputSchema": maker.root()})
	}
	lists, err := json.Marshal(object{"tools": tools})
	if err != nil {
		t.Fatal(err)
	}
	p := newProject(t)
	p.serve(map[string][]byte{"odd": lists})
	p.compile()
	p.Write("work/codemode/scripts/count.ts", `console.log(Object.keys(await import("#servers/odd")).length)`)
	if got := strings.TrimSpace(p.run("", node(t), "codemode/scripts/count.ts")); got != "400" {
		t.Errorf("loading the tree printed %q, want its 400 functions counted", got)
	}
}

type object = map[string]any

var oddTexts = []string{
	"a", "A", "b", "get-a", "get_a", "getA", "default", "function", "then", "Promise", "Object", "constructor", "toString",
	"__proto__", "new", "2x", "é", "字", "../../x", `C:\x`, "con", "x.d", "$", " ", "*/ console.log('ran') /*", "`${console.log('ran')}`",
	"\nconsole.log('ran')\n", "\u2028console.log('ran')", "\"'\\", "// @ts-expect-error", "@ts-nocheck", "\u3000@ts-expect-error", "\x00\x1b\u202e",
}

// schemaMaker mixes keywords at random, sensibly or not.
type schemaMaker struct{ *rand.Rand }

func pick[T any](m schemaMaker, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m schemaMaker) text() string { return pick(m, oddTexts...) }

func (m schemaMaker) root() object {
	root := m.schema(3)
	root["$defs"] = object{"a": m.schema(2), "A": m.schema(2), "Promise": m.schema(2)}
	return root
}

func (m schemaMaker) schema(depth int) object {
	kind := func() any { return pick[any](m, "object", "object", "array", "string", "integer", "null") }
	constant := func() any { return pick[any](m, m.text(), -1.5, nil, true, []any{}, object{m.text(): 1}) }
	schema := object{}
	for range 1 + m.IntN(4) {
		inner := func() any {
			if depth == 0 {
				return pick[any](m, true, false, object{"type": kind()}, object{"$ref": "#/$defs/a"})
			}
			return m.schema(depth - 1)
		}
		switch key := pick(m, "type", "type", "$ref", "$ref", "properties", "properties", "required", "additionalProperties", "items",
			"prefixItems", "anyOf", "oneOf", "allOf", "enum", "const", "description", "default", "minItems", "maxItems", "nullable", "propertyNames"); key {
		case "type":
			schema[key] = pick[any](m, kind(), kind(), []any{kind(), kind()})
		case "$ref":
			schema[key] = pick(m, "#", "#/$defs/a", "#/$defs/A", "#/$defs/Promise", "#/properties/a")
		case "properties":
			schema[key] = object{"a": inner(), m.text(): inner()}
		case "required", "enum":
			schema[key] = []any{"a", m.text(), constant()}
		case "additionalProperties", "items":
			schema[key] = inner()
		case "prefixItems", "anyOf", "oneOf", "allOf":
			schema[key] = []any{inner(), inner()}
		case "minItems", "maxItems":
			schema[key] = m.IntN(4) - 1
		case "propertyNames":
			schema[key] = object{"enum": []any{m.text(), m.text()}}
		default:
			schema[key] = constant()
		}
	}
	return schema
}
