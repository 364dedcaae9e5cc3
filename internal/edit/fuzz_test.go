package edit

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"github.com/titanous/json5"
	"go.yaml.in/yaml/v4"

	"mcpctl/internal/value"
)

// oracle decodes text with an established library.
func oracle(syntax Syntax, text string) (data any, err error) {
	src := []byte(strings.TrimPrefix(text, byteOrderMark))
	switch syntax {
	case JSON5:
		err = json5.Unmarshal(append(src, '\n'), &data)
		return data, err
	case TOML:
		err = toml.Unmarshal(src, &data)
		return data, err
	case YAML:
		err = yaml.Load(src, &data, yaml.WithUniqueKeys(false))
		return data, err
	case JSONC:
		if src, err = hujson.Standardize(append(src, '\n')); err != nil {
			return nil, err
		}
	}
	if !jsontext.Value(src).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
		return nil, strconv.ErrSyntax
	}
	decoder := json.NewDecoder(bytes.NewReader(src))
	decoder.UseNumber()
	err = decoder.Decode(&data)
	return data, err
}

func oracleAt(t testing.TB, syntax Syntax, text string, path []string) any {
	data, err := oracle(syntax, text)
	if v, _ := Decode(syntax, []byte(text)); err != nil && v.Kind != value.KindNull {
		t.Fatalf("%v in %q", err, text)
	}
	for _, key := range path {
		data = asMap(data)[key]
	}
	return asMap(data)
}

func asMap(data any) map[string]any {
	m, _ := data.(map[string]any)
	if loose, ok := data.(map[any]any); ok {
		m = map[string]any{}
		for key, v := range loose {
			m[fmt.Sprint(key)] = v
		}
	}
	return m
}

func sameData(v value.Value, data any) bool {
	switch data := data.(type) {
	case nil:
		return v.Kind == value.KindNull
	case string:
		return v.Equal(value.String(data))
	case bool:
		return v.Equal(value.Bool(data))
	case json.Number, int, int64, uint64:
		return v.Equal(value.Number(fmt.Sprint(data)))
	case float64:
		n, _ := strconv.ParseFloat(v.Text, 64)
		return v.Kind == value.KindNumber && (n == data || math.IsNaN(n) && math.IsNaN(data))
	case []any:
		return v.Kind == value.KindList && slices.EqualFunc(v.Items, data, sameData)
	case map[string]any, map[any]any:
		m := asMap(data)
		return v.Kind == value.KindMap && len(m) == len(v.Fields) && !slices.ContainsFunc(v.Fields, func(f value.Field) bool {
			inner, ok := m[f.Key]
			return !ok || !sameData(f.Value, inner)
		})
	default: // a date or time
		return v.Kind == value.KindTime || v.Kind == value.KindString
	}
}

// fuzzSyntax compares decoding with the oracle's, except where differs says that the two
// are known to, and checks that an edit of whatever opens is right or refused.
func fuzzSyntax(f *testing.F, syntax Syntax, differs func(text string, ours, theirs error) bool) {
	for _, c := range slices.Concat(additions, changes) {
		if c.syntax == syntax || c.syntax < syntax && syntax < TOML {
			f.Add(c.from)
			f.Add(c.to)
		}
	}
	f.Add("{\"m\":\nnull}")
	f.Fuzz(func(t *testing.T, text string) {
		v, ours := Decode(syntax, []byte(text))
		data, theirs := oracle(syntax, text)
		switch {
		case !utf8.ValidString(text), ours == nil && v.IsEmpty(), mentions(ours, tooDeep, "UTF-16"), differs(text, ours, theirs):
		case (ours == nil) != (theirs == nil):
			t.Fatalf("we say %v, the oracle says %v", ours, theirs)
		case ours == nil && !sameData(v, data):
			t.Fatalf("we read %s, the oracle reads %#v", v.AppendJSON(nil), data)
		}
		for _, path := range [][]string{nil, {"m"}, {"m", "s"}} {
			d, err := Open(syntax, []byte(text), path)
			if err != nil {
				continue
			}
			if ours != nil || !d.Entries().Equal(v.At(path...).Fields) {
				t.Fatalf("Open and Decode differ at %v: %v", path, ours)
			}
			if syntax != YAML && !strings.Contains(text, "new") && !hasLoneCR(text) {
				(&file{t: t, syntax: syntax, path: path, text: text}).checkRoundTrip()
			}
			batches := [][]Change{{set("x", `{"k": [1]}`)}}
			for _, e := range d.Entries()[:min(3, len(d.Entries()))] {
				batches = append(batches, []Change{remove(e.Key)}, []Change{{Name: e.Key, Value: &e.Value, Source: d.Source(e.Key)}})
			}
			for _, batch := range batches {
				result, err := d.Edit(batch, Options{Scaffold: scaffold{len(text) % 4, len(text) % 7, len(text) % 3}.encode()})
				if err != nil && (syntax == YAML || !utf8.ValidString(text)) {
					continue
				}
				if err != nil {
					t.Fatalf("%+v at %v: %v", batch, path, err)
				}
				if after, err := Decode(syntax, result.Bytes); err != nil || !outside(after, path).Equal(outside(v, path)) {
					t.Fatalf("the edit changed other data: %q, %v", result.Bytes, err)
				}
			}
		}
	})
}

func mentions(err error, words ...string) bool {
	return err != nil && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(err.Error(), word) })
}

func FuzzJSON(f *testing.F) { fuzzSyntax(f, JSON, func(string, error, error) bool { return false }) }

func FuzzJSONC(f *testing.F) {
	// Editors end a line comment at a lone carriage return; hujson does not.
	fuzzSyntax(f, JSONC, func(text string, _, _ error) bool { return hasLoneCR(text) })
}

func FuzzJSON5(f *testing.F) {
	// The library lacks parts of the grammar, so only what it accepts can be compared. It lets a broken last comment pass.
	fuzzSyntax(f, JSON5, func(_ string, ours, theirs error) bool {
		return theirs != nil || mentions(ours, "comment is never closed", "unexpected slash")
	})
}

func FuzzTOML(f *testing.F) {
	fuzzSyntax(f, TOML, func(_ string, _, theirs error) bool { return mentions(theirs, "out of range") })
}

func FuzzYAML(f *testing.F) {
	// We keep keys as they are written, ignore tags, and refuse more than the library does.
	fuzzSyntax(f, YAML, func(text string, ours, theirs error) bool {
		v, _ := Decode(YAML, []byte(text))
		return theirs != nil || mentions(ours, "a key is", "several") || strings.Contains(text, "!") || readsDifferently(v)
	})
}

// readsDifferently finds keys that are not strings to the library, a stray merge key, and numbers too long for it.
func readsDifferently(v value.Value) bool {
	return v.Text == "<<" || v.Kind == value.KindNumber && len(v.Text) > 18 || slices.ContainsFunc(v.Items, readsDifferently) ||
		slices.ContainsFunc(v.Fields, func(f value.Field) bool { return !isPlainYAML(f.Key) || readsDifferently(f.Value) })
}
