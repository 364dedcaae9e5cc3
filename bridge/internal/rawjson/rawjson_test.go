package rawjson

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,null],"b\u0041":"x\"y\\","a":{}}`, ` [ ] `, `{"a":1,}`, `[1 2]`, `01`, `1.`, `-`, `1e`, `"\x"`, `"\u12g4"`,
		`"a long string with a tab	in it"`, `"naïve 世界 and more text \ud83d"`, "\"12345678\x7f\xff\x80\xa2\xdc\"", `{"a"}`, `{1:2}`, `nul`, `{}x`, "",
		strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth), strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		valid := json.Valid(data)
		if Valid(data) != valid {
			t.Fatalf("Valid = %v, encoding/json says %v", !valid, valid)
		}
		sum := Sum(data)
		var want map[string]json.RawMessage
		object := ParseObject(data)
		if isObject := json.Unmarshal(data, &want) == nil && want != nil; isObject != (object != nil) {
			t.Fatalf("ParseObject = %v, encoding/json says %v", object, want)
		}
		if !valid || !utf8.Valid(data) {
			return
		}
		for key, value := range want {
			if got := object.Get(key); !bytes.Equal(got, value) && string(value) != "null" {
				t.Errorf("Get(%q) = %s, want %s", key, got, value)
			}
		}
		var compact bytes.Buffer
		if err := json.Compact(&compact, data); err != nil || Sum(compact.Bytes()) != sum {
			t.Errorf("spacing changes the sum (%v)", err)
		}
	})
}

func TestSumTellsMeaningsApart(t *testing.T) {
	groups := [][]string{
		{`{"a":1,"b":["x","<"]}`, ` { "b" : [ "\u0078", "\u003c" ] , "\u0061" : 1.0 } `, `{"a":10e-1,"b":["x","<"]}`},
		{`{"a":1,"b":["<","x"]}`},
		{`9007199254740993`, `9.007199254740993E+15`}, {`9007199254740992`},
		{"1" + strings.Repeat("0", 400), `1e400`}, {"1" + strings.Repeat("0", 399) + "1"},
		{`0`, `-0`, `0.00e7`}, {`0.05`, `5e-2`}, {`-0.05`}, {`"0.05"`},
		{`{"a":1,"a":2}`}, {`{"a":2,"a":1}`}, {`{"a":2}`},
		{`"\ud83d"`}, {`"\ud83e"`}, {`"\ufffd"`}, {`"😀"`, `"\ud83d\ude00"`},
		{`["a","b"]`}, {`["a,b"]`}, {`[["a"],"b"]`}, {`[]`}, {`{}`}, {`null`}, {`{"a":null}`}, {`{`},
	}
	owner := map[[32]byte]string{}
	for _, group := range groups {
		sum := Sum([]byte(group[0]))
		if other, taken := owner[sum]; taken {
			t.Errorf("%s and %s have the same sum", group[0], other)
		}
		owner[sum] = group[0]
		for _, spelling := range group[1:] {
			if Sum([]byte(spelling)) != sum {
				t.Errorf("%s and %s have different sums", group[0], spelling)
			}
		}
	}
}

// Lock files hold sums, so a change here would hide every pinned tool.
func TestSumIsStable(t *testing.T) {
	sum := Sum([]byte(`{"name":"é","n":[1.50,true,null],"o":{}}`))
	if got := hex.EncodeToString(sum[:]); got != "2febddb2d907c0dfc70b47bffbca4d5bd929718923a199fec59e8aa432d24b84" {
		t.Errorf("sum = %s", got)
	}
}

func TestWithAndAmbiguous(t *testing.T) {
	object := ParseObject([]byte(`{"n\u0061me":1, "big":12345678901234567890, "NAME":2}`))
	if !object.Ambiguous("name") || object.Ambiguous("big") || !object.Ambiguous("Big") {
		t.Error("wrong ambiguity")
	}
	if got := string(object.With("name", []byte("3")).JSON()); got != `{"name":3,"big":12345678901234567890}` {
		t.Errorf("With = %s", got)
	}
}
