package edit

import (
	"slices"
	"testing"
)

func TestComments(t *testing.T) {
	for _, c := range []struct {
		syntax Syntax
		text   string
		want   []string
	}{
		{JSON, `{"url": "https://h/\"//", "glob": "/*"}`, nil},
		{JSONC, "// it's one\r\n{/* two\n   lines */\"a\": \"#\"} // end", []string{"// it's one", "/* two lines", "// end"}},
		{JSON5, "{a: 'x\\'//'} // y", []string{"// y"}},
		{TOML, "# top\na = 'C:\\' # path\nb = \"#no\"#yes", []string{"# top", "# path", "#yes"}},
		{YAML, "a: it's # one, isn't it\nb: https://h/#no\nc: '#no'", []string{"# one, isn't it"}},
	} {
		if got := Comments(c.syntax, []byte(c.text)); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}
