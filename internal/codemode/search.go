package codemode

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"

	"mcpctl/internal/parallel"
)

// Match is a tool that a search found.
type Match struct {
	Server  string `json:"server"`
	Tool    string `json:"tool"`
	Summary string `json:"summary"`
	// File is the tool's file from the tree's top.
	File  string `json:"file,omitempty"`
	score float64
}

// How much a word counts by where it stands, beside 1 for the description.
const (
	nameWeight      = 4
	serverWeight    = 2
	parameterWeight = 0.5
	prefixWeight    = 0.5
)

// Search ranks the tools that hold any of the query's words, by BM25 over weighted fields.
func Search(servers []Server, query string) []Match {
	var tools []*tool
	for _, s := range readServers(servers) {
		tools = append(tools, s.tools...)
	}
	terms := slices.Compact(slices.Sorted(slices.Values(stems(words(query)))))
	matches, counts := make([]Match, len(tools)), make([][]float64, len(tools))
	parallel.Compute(len(tools), func(i int) { matches[i], counts[i] = tools[i].match(terms) })
	for n := range terms {
		holders := 0.0
		for _, count := range counts {
			holders += math.Ceil(min(count[n], 1))
		}
		rarity := math.Log(1 + (float64(len(tools))-holders+0.5)/(holders+0.5))
		const saturation = 1.2
		for i, count := range counts {
			matches[i].score += rarity * count[n] / (count[n] + saturation)
		}
	}
	for i, match := range matches {
		if strings.EqualFold(match.Tool, strings.TrimSpace(query)) {
			matches[i].score = math.Inf(1)
		}
	}
	matches = slices.DeleteFunc(matches, func(m Match) bool { return m.score == 0 })
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.score, a.score) })
	return matches
}

// match counts each term in the tool. A word counts for less in a field that is longer than usual.
func (t *tool) match(terms []string) (Match, []float64) {
	definition, counts := decode(t.Item), make([]float64, len(terms))
	count := func(text string, weight, usualWords float64) {
		all := words(text)
		weight /= 0.25 + 0.75*max(float64(len(all))/usualWords, 0.5)
		for _, word := range all {
			for i, term := range terms {
				counts[i] += weight * likeness(word, term)
			}
		}
	}
	count(t.Name, nameWeight, 3)
	count(t.server.Name, serverWeight, 1)
	count(definition.At("title").Text+" "+descriptionOf(definition), 1, 25)
	var parameters []string
	for _, f := range definition.At("inputSchema", "properties").Fields {
		parameters = append(parameters, f.Key, f.Value.At("description").Text)
	}
	count(strings.Join(parameters, " "), parameterWeight, 40)
	return Match{Server: t.server.Name, Tool: t.Name, Summary: summarize(definition), File: t.path()}, counts
}

func likeness(word, term string) float64 {
	const shortestPrefix = 3
	switch {
	case word == term, term[0] >= utf8.RuneSelf && strings.Contains(word, term): // Some languages have no spaces.
		return 1
	case !strings.HasPrefix(word, term[:max(len(term)-1, 1)]): // Stemming is slow, and changes only the end.
		return 0
	case stem(word) == term:
		return 1
	case len(term) >= shortestPrefix && strings.HasPrefix(word, term):
		return prefixWeight
	default:
		return 0
	}
}

// words splits text at punctuation and in camelCase, and lowers the case.
func words(text string) []string {
	var all []string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start, previous := 0, ' '
		for i, r := range word {
			if unicode.IsUpper(r) && unicode.IsLower(previous) {
				all, start = append(all, strings.ToLower(word[start:i])), i
			}
			previous = r
		}
		if all = append(all, strings.ToLower(word[start:])); start > 0 { // "GitHub" is a word too.
			all = append(all, strings.ToLower(word))
		}
	}
	return all
}

func stems(words []string) []string {
	for i, word := range words {
		words[i] = stem(word)
	}
	return words
}

func stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}
