// Package fulltext turns text into search terms and parses queries. Every store indexes
// these terms and none of its own, so that all of them find the same things.
//
// The terms are stored. A change to how they are made needs a migration that makes them again.
package fulltext

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// MaxTerm is the most bytes in a term. A longer word is replaced by its digest.
const MaxTerm = 64

// Terms returns the stems of text's words, in order and without case or accents. The only
// ASCII in a term is lower-case letters and digits.
func Terms(text string) []string { return stems(words(text)) }

func stems(words []string) []string {
	terms := make([]string, len(words))
	stemmer := snowballstem.NewEnv("")
	for i, word := range words {
		switch {
		case len(word) > MaxTerm:
			sum := sha256.Sum256([]byte(word))
			word = hex.EncodeToString(sum[:16])
		case !strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }):
			stemmer.SetCurrent(word)
			english.Stem(stemmer)
			word = stemmer.Current()
		}
		terms[i] = word
	}
	return terms
}

// words splits text at everything but letters, digits and their marks.
func words(text string) []string {
	text = fold(text)
	var found []string
	start, single := -1, false
	end := func(at int) {
		if start >= 0 && !isPossessive(text[:start], text[start:at]) {
			found = append(found, text[start:at])
		}
		start = -1
	}
	for i, r := range text {
		switch {
		case r >= utf8.RuneSelf && unicode.IsMark(r):
		case standsAlone(r):
			end(i)
			start, single = i, true
		case !unicode.IsLetter(r) && !unicode.IsNumber(r):
			end(i)
		case start < 0 || single:
			end(i)
			start, single = i, false
		}
	}
	end(len(text))
	return found
}

func isPossessive(before, word string) bool {
	if word != "s" {
		return false
	}
	before, found := strings.CutSuffix(before, "'")
	last, _ := utf8.DecodeLastRuneInString(before)
	return found && (unicode.IsLetter(last) || unicode.IsNumber(last))
}

// standsAlone reports whether r is a word by itself: an emoji, or a letter of a script that
// puts no spaces around words. A run of those is searched for as a phrase.
func standsAlone(r rune) bool {
	if r < utf8.RuneSelf || r == utf8.RuneError {
		return false
	}
	return r == 'ー' || unicode.Is(unicode.So, r) || unicode.IsLetter(r) && unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
}

// fold removes the differences that a reader looks past: case, width, ligatures, invisible
// characters, and accents in the scripts where people leave them out.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	// "™" would decompose into letters and join the word before it.
	text = strings.ReplaceAll(strings.ToValidUTF8(text, " "), "™", " ")
	var out strings.Builder
	var base rune
	for _, r := range norm.NFKD.String(cases.Fold().String(norm.NFKD.String(text))) {
		switch {
		case r == '\u200b':
			base = ' '
			out.WriteRune(base)
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		case !unicode.Is(unicode.Mn, r):
			base = r
			out.WriteString(plain(r))
		case !unicode.In(base, unicode.Latin, unicode.Greek, unicode.Arabic, unicode.Hebrew) && base != 'е':
			out.WriteRune(r)
		}
	}
	return norm.NFC.String(out.String())
}

// plain spells out the characters that Unicode does not decompose.
func plain(r rune) string {
	switch r {
	case 'ø':
		return "o"
	case 'ł':
		return "l"
	case 'đ':
		return "d"
	case 'ı':
		return "i"
	case 'æ':
		return "ae"
	case 'œ':
		return "oe"
	case '’':
		return "'"
	}
	return string(r)
}

func isStopWord(word string) bool {
	const list = " a about am an and any are as at be been being but by can could did do does for from had has have" +
		" he her his how i if in into is it its me my of on or our she should so than that the their them then there" +
		" these they this those to us was we were what when where which who whom why will with would you your "
	return strings.Contains(list, " "+word+" ")
}
