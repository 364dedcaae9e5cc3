package value

import (
	"bytes"
	"encoding/json"
	"testing"
)

func TestEqualValuesHashAlike(t *testing.T) {
	for name, c := range map[string]struct {
		a, b  Value
		equal bool
	}{
		"key order":         {Map{{"a", Int(1)}, {"b", Bool(true)}}.Value(), Map{{"b", Bool(true)}, {"a", Int(1)}}.Value(), true},
		"number spelling":   {Int(30), Number("3.0e1"), true},
		"big numbers":       {Number("9007199254740993"), Number("9007199254740992"), false},
		"number and string": {Int(1), String("1"), false},
		"list order":        {Strings([]string{"a", "b"}), Strings([]string{"b", "a"}), false},
		"other key":         {Map{{"a", Value{}}}.Value(), Map{{"b", Value{}}}.Value(), false},
	} {
		hashAlike := bytes.Equal(c.a.AppendCanonical(nil), c.b.AppendCanonical(nil))
		if c.a.Equal(c.b) != c.equal || hashAlike != c.equal {
			t.Errorf("%s: Equal = %v, hash alike = %v, want %v", name, c.a.Equal(c.b), hashAlike, c.equal)
		}
	}
}

func TestQuotedTextReadsBack(t *testing.T) {
	const text = "a\"\\\n\r\t\x00\x1b\x7f\u0085\u2028é😀<&>"
	quoted := AppendQuoted(nil, text)
	var got string
	if err := json.Unmarshal(quoted, &got); err != nil || got != text {
		t.Errorf("%s reads back as %q, %v", quoted, got, err)
	}
	if !bytes.HasSuffix(quoted, []byte(`\u007f\u0085\u2028é😀<&>"`)) {
		t.Errorf("wrong escapes in %s", quoted)
	}
}
