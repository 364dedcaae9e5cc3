package typescript

import (
	"fmt"
	"strings"
	"testing"

	"mcpctl/internal/edit"
	"mcpctl/internal/value"
)

// declare returns on one line the output types of a schema, which is written with single quotes.
func declare(t *testing.T, schema string) (text string, warnings []string) {
	t.Helper()
	decoded, err := edit.Decode(edit.JSON, []byte(strings.ReplaceAll(schema, "'", `"`)))
	if err != nil {
		t.Fatal(err)
	}
	m := ForTool("T", value.Value{}, decoded)
	_, text, _ = strings.Cut(string(m.AppendDeclarations(nil)), "export type TOutput = ")
	text = strings.NewReplacer("export type ", "", `"`, "'").Replace(text)
	return strings.TrimSuffix(strings.Join(strings.Fields(text), " "), ";"), m.Warnings
}

func TestTypes(t *testing.T) {
	for _, c := range [][2]string{
		{`{}`, `unknown`},
		{`{'type':['integer','number','string','null']}`, `number | string | null`},
		{`{'type':'string','nullable':true}`, `string | null`},
		{`{'enum':['a',1,-2.5,null,true]}`, `'a' | 1 | -2.5 | null | true`},
		{`{'type':'string','enum':['a',1]}`, `'a'`},
		{`{'type':'array','enum':['a'],'items':{'type':'string'}}`, `string[]`},
		{`{'const':null}`, `null`},
		{`{'const':{'a':[1,'b']}}`, `{ a: [1, 'b']; }`},
		{`{'items':{'enum':['a','b']}}`, `('a' | 'b')[]`},
		{`{'anyOf':[{'not':{}},{'type':'string'}]}`, `string`},
		{`{'type':'string','anyOf':[{'format':'uri'},{'const':''}]}`, `string`},
		{`{'properties':{'a':{'type':'string'},'x-y':true,'2':false},'required':['a','b']}`, `{ a: string; 'x-y'?: unknown; '2'?: never; b: unknown; }`},
		{`{'type':'object'}`, `{ [key: string]: unknown }`},
		{`{'type':'object','required':['a']}`, `{ a: unknown; [key: string]: unknown; }`},
		{`{'type':'object','additionalProperties':false}`, `{ [key: string]: never }`},
		{`{'additionalProperties':{'type':'number'}}`, `{ [key: string]: number }`},
		{`{'patternProperties':{'^x':{'type':'number'}},'additionalProperties':false}`, `{ [key: string]: number }`},
		{`{'properties':{'a':{'type':'string'}},'additionalProperties':{'type':'number'}}`, `{ a?: string; [key: string]: number | string | undefined; }`},
		{`{'propertyNames':{'enum':['a','b']},'required':['a'],'additionalProperties':{'type':'number'}}`, `{ a: number; b?: number; }`},
		{`{'properties':{'valueOf':{'type':'string'}}}`, `{ valueOf?: string | Object['valueOf']; }`},
		{`{'properties':{'a':true},'if':{},'then':{'properties':{'b':true}}}`, `{ a?: unknown; [key: string]: unknown; }`},
		{`{'properties':{'a':true,'b':true},'oneOf':[{'required':['a']},{'required':['b']}]}`, `{ a?: unknown; b?: unknown; } & ({ a: unknown; } | { b: unknown; })`},
		{`{'type':'object','allOf':[{'properties':{'a':true}},{'properties':{'b':true}}]}`, `{ a?: unknown; } & { b?: unknown; }`},
		{`{'prefixItems':[{'type':'string'},{'enum':[1,2]}],'minItems':1,'items':false}`, `[string, (1 | 2)?]`},
		{`{'items':[{'type':'string'}],'minItems':1,'additionalItems':{'type':'number'}}`, `[string, ...number[]]`},
		{`{'items':[{'type':'number'},{'type':'number'}],'minItems':2,'maxItems':2}`, `[number, number]`},
		{`{'prefixItems':[{'items':{'$ref':'#'}}],'items':false}`, `[Element?]; Element = TOutput[]`},
		{`{'type':'integer','format':'int64'}`, `number | bigint`},
		{`{'type':'string','format':'int64'}`, `string`},
		{`{'additionalProperties':true,'allOf':[{'properties':{'a':true}}]}`, `{ [key: string]: unknown } & { a?: unknown; }`},
		{`{'properties':{'a':{'type':'null'}},'required':['a'],'unevaluatedProperties':{'type':'number'}}`, `{ a: null; [key: string]: number | null; }`},
		{`{'type':'object','unevaluatedProperties':false,'allOf':[{'properties':{'a':true}}]}`, `{ a?: unknown; }`},
		{`{'items':{'$ref':'#'}}`, `TOutput[]`},
		{`{'$ref':'#/$defs/tree','$defs':{'tree':{'items':{'$ref':'#/$defs/tree'}},'unused':{}}}`, `Tree; Tree = Tree[]`},
		{`{'$ref':'#/definitions/a~1b%20c','definitions':{'a/b c':{'type':'null'}}}`, `ABC; ABC = null`},
		{`{'anyOf':[{'$ref':'#/$defs/a'},{'$ref':'#/$defs/A'},{'$ref':'#/$defs/Promise'}],'$defs':{'a':true,'A':true,'Promise':true}}`,
			`A | A_2 | Promise_2; A = unknown; A_2 = unknown; Promise_2 = unknown`},
		{`{'properties':{'a':{'$id':'T0','items':{'$ref':'T0'}}}}`, `{ a?: A[]; }; A = A[]`},
		{`{'items':{'$ref':'#x'},'$defs':{'b':{'$anchor':'x','type':'null'}}}`, `B[]; B = null`},
	} {
		if got, warnings := declare(t, c[0]); got != c[1] || warnings != nil {
			t.Errorf("%s\n got %s %q\nwant %s", c[0], got, warnings, c[1])
		}
	}
}

func TestOnlyTheFieldThatIsNotUnderstoodIsUnknown(t *testing.T) {
	for schema, why := range map[string]string{
		`{'type':'file'}`:                    `no type "file"`,
		`{'type':7}`:                         `no type "7"`,
		`'string'`:                           "not a schema",
		`{'$ref':'#/$defs/gone'}`:            "leads to nothing",
		`{'$ref':'https://example.com/a#b'}`: "leads to nothing",
		`{'anyOf':{}}`:                       "not a list",
		`{'properties':['a']}`:               "not an object",
	} {
		got, warnings := declare(t, `{'properties':{'bad':`+schema+`,'good':{'type':'null'}}}`)
		if got != "{ bad?: unknown; good?: null; }" || len(warnings) != 1 || !strings.HasPrefix(warnings[0], "output.bad ") || !strings.Contains(warnings[0], why) {
			t.Errorf("%s: got %s %q", schema, got, warnings)
		}
	}
}

func TestCyclesAreCut(t *testing.T) {
	got, warnings := declare(t, `{'$ref':'#/$defs/a','$defs':{'a':{'anyOf':[{'type':'null'},{'$ref':'#/$defs/b'}]},'b':{'$ref':'#/$defs/a'}}}`)
	if got != "A; A = null | B; B = unknown" || len(warnings) != 1 {
		t.Errorf("got %s %q", got, warnings)
	}
}

func TestTheTextGrowsNoFasterThanTheSchema(t *testing.T) {
	nested, doubling := `{'type':'string'}`, `'d40':{'type':'string'}`
	for i := range 40 {
		nested = `{'type':['object','object'],'required':['a','b'],'additionalProperties':` + nested + `}`
		doubling += fmt.Sprintf(`,'d%d':{'allOf':[{'$ref':'#/$defs/d%[2]d'},{'anyOf':[{'$ref':'#/$defs/d%[2]d'},{'type':'null'}]}]}`, i, i+1)
	}
	for _, schema := range []string{nested, `{'$ref':'#/$defs/d0','$defs':{` + doubling + `}}`} {
		if got, warnings := declare(t, schema); len(got) > 2*len(schema) || len(warnings) == 0 {
			t.Errorf("%d bytes for a schema of %d, with the warnings %q", len(got), len(schema), warnings)
		}
	}
}

func TestDocCommentsHoldOnlyText(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "",
		"match **/*.js":             "/** match **\\/*.js */\n",
		"a\r\n\r\n/b `c` ${d}":      "/**\n * a\n *\n * /b `c` ${d}\n */\n",
		"// @ts-expect-error":       "/** // \\@ts-expect-error */\n",
		"assign to @me":             "/** assign to @me */\n",
		"a\u2028b\x1b[2J\u202e\x00": "/** a\\u2028b\\x1b[2J\\u202e\\x00 */\n",
	} {
		if got := string(AppendDoc(nil, "", text, "")); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
