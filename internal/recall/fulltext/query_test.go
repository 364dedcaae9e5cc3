package fulltext

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// Terms are stored, so a change here, also one from a new stemmer, needs a migration.
func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"Running ponies generously deployed": "run poni generous deploy",
		"the team's O’Brien 's'":             "the team o brien s",
		"Café cafe\u0301 ÉTÉ Straße Łódź":    "cafe cafe ete strass lodz",
		"user_id v1.2 ＡＢＣ ﬁle Go™":           "user id v1 2 abc file go",
		"ΟΔΌΣ Ёлка май":                      "οδοσ елка май",
		"東京タワーが2つ":                           "東 京 タ ワ ー が 2 つ",
		"서울에 हिन्दी":                         "서 울 에 हिन्दी",
		"a\x00b\xffc soft\u00adware":         "a b c softwar",
		"ship🔥it ❤\ufe0f":                    "ship 🔥 it ❤",
		strings.Repeat("a", 65):              "635361c48bb9eab14198e76ea8ab7f1a",
	} {
		if got := strings.Join(Terms(text), " "); got != want {
			t.Errorf("Terms(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		`red cats`:              "[{[[red] [cat]] []}]",
		`"red cats" -dog`:       "[{[[red cat]] [[dog]]}]",
		`x y OR z`:              "[{[[x] [y]] []} {[[z]] []}]",
		`or x or or y or`:       "[{[[x]] []} {[[y]] []}]",
		`x "or" y`:              "[{[[x] [or] [y]] []}]",
		`-"red cat" “big dog”`:  "[{[[big dog]] [[red cat]]}]",
		`"never closed`:         "[{[[never close]] []}]",
		`how do we deploy?`:     "[{[[deploy]] []}]",
		`the who`:               "[{[[the] [who]] []}]",
		`push --force - pre-x`:  "[{[[push] [forc] [pre x]] []}]",
		`x,y` + "\x00z":         "[{[[x] [y] [z]] []}]",
		`NEAR(x*) ^col:{y} & !`: "[{[[near x] [col y]] []}]",
		`"" - ' \ :*`:           "[]",
	} {
		if query, err := Parse(text); err != nil || fmt.Sprint(query) != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, query, err, want)
		}
	}
	for _, text := range []string{strings.Repeat("x", MaxQueryBytes+1), strings.Repeat("x ", MaxPhrases+1)} {
		if _, err := Parse(text); err == nil {
			t.Errorf("a query of %d bytes passed", len(text))
		}
	}
}

// FuzzParse checks what the stores rely on: no term can be read as syntax, and a text's own
// terms are those that a search for it asks for.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`a "b c" or -d`, "'; DROP--\x00\xff", "東京 é ﷺ \u0301", `-"“`, "x's ǅ ㈱"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		query, err := Parse(text)
		if err != nil && len(text) <= MaxPhrases {
			t.Fatal(err)
		}
		phrases := []Phrase{append(Terms(text), "x")}
		for _, clause := range query {
			if len(clause.Want)+len(clause.Without) == 0 || (len(clause.Selective()) == 0) != (len(clause.Want) == 0) {
				t.Fatalf("bad clause %v", clause)
			}
			phrases = slices.Concat(phrases, clause.Want, clause.Without)
		}
		isSyntax := func(r rune) bool { return r < utf8.RuneSelf && (r < 'a' || r > 'z') && (r < '0' || r > '9') }
		for _, phrase := range phrases {
			if len(phrase) == 0 || slices.ContainsFunc(phrase, func(term string) bool {
				return term == "" || len(term) > MaxTerm || !utf8.ValidString(term) || strings.ContainsFunc(term, isSyntax)
			}) {
				t.Fatalf("bad phrase %q", phrase)
			}
		}
		if quoted, err := Parse(`"` + text + `"`); err == nil && !strings.ContainsFunc(text, isQuote) {
			var asked []string
			if len(quoted) > 0 {
				asked = quoted[0].Want[0]
			}
			if !slices.Equal(asked, Terms(text)) {
				t.Fatalf("the phrase asks for %q, and the text has %q", asked, Terms(text))
			}
		}
	})
}
