package recalltest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mcpctl/internal/recall"
	"mcpctl/internal/recall/fulltext"
)

var corpus = []string{
	0:  "We deployed the services on Friday",
	1:  "Deploying a service needs approval",
	2:  "The state of the art in caching",
	3:  "State an art form",
	4:  "Le café est fermé à Zürich",
	5:  "東京都のデータベース移行について",
	6:  "京都と東北",
	7:  "before\x00after",
	8:  "Call user_id via https://example.com/api, never with --force",
	9:  "The Who",
	10: "Не удалять базу 🔥",
	11: "?!",
	// Past PostgreSQL's 255 positions for a word and 16,383 for a text, and its 2 KB for a word.
	12: strings.Repeat("la x ", 9000) + "la finale " + strings.Repeat("z", 3000),
	13: "데이터베이스를 옮겼다",
}

func testMatches(t *testing.T, a, b *Replica) {
	c := a.Client(t, "team", "p", recall.Read, recall.Write)
	ids := IDs(c.Remember(t, "", corpus...))
	for query, want := range map[string][]int{
		"deploys":                     {0, 1},
		"SERVICE friday":              {0},
		"how do we deploy a service?": {0, 1},
		"the who":                     {9},
		"state of the art":            {2, 3},
		`"state of the art"`:          {2},
		`"art state"`:                 nil,
		`"deploy the service"`:        {0},
		"friday or approval":          {0, 1},
		"deploy friday OR caches":     {0, 2},
		"deploy -friday":              {1},
		`state -"of the art"`:         {3},
		"-deploy -state -the -la":     {4, 5, 6, 7, 8, 10, 11, 13},
		"friday or -deploy -the -la":  {0, 3, 4, 5, 6, 7, 8, 10, 11, 13},
		"cafe zurich":                 {4},
		"CAFE\u0301 fermé":            {4},
		"東京":                          {5},
		"京都":                          {5, 6},
		"京都 -東京":                      {6},
		"ﾃﾞｰﾀﾍﾞｰｽ":                    {5},
		"데이터베이스":                      {13},
		"УДАЛЯТЬ":                     {10},
		"🔥":                           {10},
		"after":                       {7},
		"before\x00after":             {7},
		"\x00":                        nil,
		"user_id example.com --force": {8},
		"serv":                        nil,
		"serv*":                       nil,
		"deploy:* & !(friday)":        {0},
		"NOT deploy":                  nil,
		`"friday`:                     {0},
		"'); DROP TABLE x; --":        nil,
		`" ' \ % _ $1 ?`:              nil,
		`"la finale"`:                 {12},
		`"x finale"`:                  nil,
		strings.Repeat("z", 3000):     {12},
		strings.Repeat("z", 2999):     nil,
		strings.Repeat("東", 1300):     nil,

		strings.Repeat("friday ", fulltext.MaxPhrases):                               {0},
		strings.Join(Numbered("%d.x", fulltext.MaxPhrases-1), " or ") + " or friday": {0},
	} {
		answer := c.At(b).Do(t, 200, "POST", "/v1/search", Object{"query": query})
		var got []int
		for _, o := range answer.Observations {
			got = append(got, slices.Index(ids, o.ID))
		}
		slices.Sort(got)
		Equal(t, fmt.Sprintf("%.60q", query), got, want)
	}
}

func testRank(t *testing.T, a, _ *Replica) {
	c := a.Client(t, "team", "p", recall.Read, recall.Write)
	long := "cache" + strings.Repeat(" filler", 100)
	c.Remember(t, "", "redis cache here", "cache caches cached", "cache is old", "cache is new", long)
	Equal(t, "by use, length and age", Contents(c.Call(t, "rest", "search", Object{"query": "cache"}).Observations),
		[]string{"cache caches cached", "cache is new", "cache is old", "redis cache here", long})
	Equal(t, "more alternatives first", Contents(c.Call(t, "rest", "search", Object{"query": "cache or redis", "limit": 1}).Observations), []string{"redis cache here"})
}

// testRandomQueries compares the store, order included, with a plain search of every text.
// Stores that pass it therefore agree with each other.
func testRandomQueries(t *testing.T, a, _ *Replica) {
	random := rand.New(rand.NewPCG(8, 8))
	pieces := []string{"cat", "cats", "dog", "the", "café", "CAFE", "東", "京", "x_y", "run", "running", "\x00", "'", "*", "🔥", "ß", "or", "or", `"`, `"`, " -", " -"}
	text := func(most int) string {
		var out strings.Builder
		for range 1 + random.IntN(most) {
			out.WriteString(pieces[random.IntN(len(pieces))] + []string{" ", " ", " ", ""}[random.IntN(4)])
		}
		return out.String()
	}
	texts := make([]string, 150)
	for i := range texts {
		texts[i] = text(20)
	}
	newest := a.Client(t, "team", "p", recall.Write).Remember(t, "", texts...)
	slices.Reverse(newest)
	terms := map[string][]string{}
	for _, o := range newest {
		terms[o.ID] = fulltext.Terms(o.Content)
	}
	for range 400 {
		asked := text(6)
		query, err := fulltext.Parse(asked)
		Must(t, err)
		costs := map[string]int{}
		want := slices.DeleteFunc(slices.Clone(newest), func(o recall.Observation) bool {
			matches, cost := judge(query, terms[o.ID])
			costs[o.ID] = cost
			return !matches
		})
		slices.SortStableFunc(want, func(x, y recall.Observation) int { return costs[x.ID] - costs[y.ID] })
		got, err := a.Store.Search(t.Context(), recall.Bounds{Team: "team", Project: "p"}, query, len(texts))
		Must(t, err)
		if !slices.Equal(IDs(got), IDs(want)) {
			t.Fatalf("%q found %q, want %q", asked, Contents(got), Contents(want))
		}
	}
}

func judge(query fulltext.Query, terms []string) (matches bool, cost int) {
	uses := func(phrase fulltext.Phrase) (count int) {
		for i := 0; i+len(phrase) <= len(terms); i++ {
			if slices.Equal(terms[i:i+len(phrase)], phrase) {
				count, i = count+1, i+len(phrase)-1
			}
		}
		return count
	}
	for _, clause := range query {
		fits := !slices.ContainsFunc(clause.Without, func(p fulltext.Phrase) bool { return uses(p) > 0 })
		for _, phrase := range clause.Want {
			fits = fits && uses(phrase) > 0
			cost += 1000000 * (len(terms) + 50) / (len(terms) + 50 + 100*uses(phrase))
		}
		matches = matches || fits
	}
	return matches, cost
}
