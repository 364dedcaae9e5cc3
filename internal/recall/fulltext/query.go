package fulltext

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits of a query.
const (
	MaxQueryBytes = 4096
	MaxPhrases    = 128
)

// Phrase is one or more terms that stand next to each other.
type Phrase []string

// Clause matches a text that has every phrase of Want and none of Without.
type Clause struct {
	Want, Without []Phrase
}

// Query matches a text that any of its clauses matches. An empty one matches nothing.
type Query []Clause

// Parse reads words, "phrases", or and -word. All else is text, so only size is an error.
// As in PostgreSQL's websearch_to_tsquery, `a b or c` means (a and b) or c.
func Parse(text string) (Query, error) {
	if len(text) > MaxQueryBytes {
		return nil, fmt.Errorf("the query is longer than %d bytes", MaxQueryBytes)
	}
	tokens := scan(text)
	// Stop words count only when nothing else is asked for.
	skipFiller := slices.ContainsFunc(tokens, func(t token) bool { return !t.negated && !t.isFiller() })
	var query Query
	var clause Clause
	endClause := func() {
		if len(clause.Want)+len(clause.Without) > 0 {
			query = append(query, clause)
		}
		clause = Clause{}
	}
	phrases := 0
	for i, t := range tokens {
		switch {
		case t.isOr() && i > 0 && i < len(tokens)-1:
			endClause()
		case t.negated:
			clause.Without = append(clause.Without, stems(t.words))
			phrases++
		case !skipFiller || !t.isFiller():
			clause.Want = append(clause.Want, stems(t.words))
			phrases++
		}
	}
	if phrases > MaxPhrases {
		return nil, fmt.Errorf("the query has more than %d words and phrases", MaxPhrases)
	}
	endClause()
	return query, nil
}

// Selective returns a few terms that every match of c has, for looking it up in an index.
func (c Clause) Selective() []string {
	terms := slices.Concat(c.Want...)
	if rare := slices.DeleteFunc(slices.Clone(terms), isStopWord); len(rare) > 0 {
		terms = rare
	}
	return terms[:min(len(terms), 16)]
}

type token struct {
	text            string
	words           []string
	quoted, negated bool
}

func (t token) isOr() bool { return !t.quoted && !t.negated && strings.EqualFold(t.text, "or") }

func (t token) isFiller() bool { return !t.quoted && len(t.words) == 1 && isStopWord(t.words[0]) }

func scan(text string) []token {
	var tokens []token
	for text = strings.TrimLeftFunc(text, isGap); text != ""; text = strings.TrimLeftFunc(text, isGap) {
		var t token
		// Two dashes start a command's flag, which people search for.
		if !strings.HasPrefix(text, "--") {
			text, t.negated = strings.CutPrefix(text, "-")
		}
		if first, size := utf8.DecodeRuneInString(text); isQuote(first) {
			t.quoted = true
			t.text, text = cutBefore(text[size:], isQuote)
			_, size = utf8.DecodeRuneInString(text)
			text = text[size:]
		} else {
			t.text, text = cutBefore(text, func(r rune) bool { return isGap(r) || isQuote(r) })
		}
		if t.words = words(t.text); len(t.words) > 0 {
			tokens = append(tokens, t)
		}
	}
	return tokens
}

func cutBefore(text string, stop func(rune) bool) (before, rest string) {
	if i := strings.IndexFunc(text, stop); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

func isGap(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(",;，、。", r)
}

func isQuote(r rune) bool { return strings.ContainsRune(`"“”„`, r) }
