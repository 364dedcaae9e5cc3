package spec

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Format lays every file out in HCL's usual style. It changes only the spaces between tokens.
//
// The hclwrite package does the same, but its imports would add a sixth to the time that every
// command takes to start.
func (d *Draft) Format() {
	for _, f := range d.files {
		if text := format(f.text); text != f.text {
			f.text, f.edited, f.parsed = text, true, nil
		}
	}
}

// word is a token, or a whole string or heredoc.
type word struct {
	kind hclsyntax.TokenType
	text string
}

// row is a line in the parts that are aligned with those of its neighbours.
type row struct {
	lead, value, comment, end string
}

func format(text string) string {
	var rows []row
	var levels []int // how many brackets each level of indentation still has open
	for _, line := range lines(text) {
		last := len(line) - 1
		r := row{end: line[last].text}
		if line = line[:last]; len(line) == 0 {
			rows = append(rows, r)
			continue
		}
		if last := len(line) - 1; last > 0 && line[last].kind == hclsyntax.TokenComment {
			r.comment, line = line[last].text, line[:last]
		}
		opened := openBrackets(line)
		for closed := -opened; closed > 0 && len(levels) > 0; {
			top := &levels[len(levels)-1]
			if *top, closed = *top-closed, closed-*top; *top <= 0 {
				levels = levels[:len(levels)-1]
			}
		}
		r.lead = strings.Repeat(indentation, len(levels))
		if opened > 0 {
			levels = append(levels, opened)
		}
		if i := slices.IndexFunc(line, func(w word) bool { return w.kind == hclsyntax.TokenEqual }); i > 0 && openBrackets(line[i:]) == 0 {
			r.value, line = join(line[i:]), line[:i]
		}
		r.lead += join(line)
		rows = append(rows, r)
	}
	align(rows, func(r row) string { return r.value })
	align(rows, func(r row) string { return r.comment })
	var out strings.Builder
	for _, r := range rows {
		out.WriteString(r.lead + r.end)
	}
	return out.String()
}

// lines splits source into words. The last word of each line is its line end, which may be empty.
func lines(text string) [][]word {
	tokens, _ := hclsyntax.LexConfig([]byte(text+"\n"), "", hcl.InitialPos) // It has parsed.
	var all [][]word
	var line []word
	depth, start := 0, 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOQuote, hclsyntax.TokenOHeredoc:
			if depth++; depth == 1 {
				start = token.Range.Start.Byte
			}
		case hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc:
			if depth--; depth == 0 {
				line = append(line, word{hclsyntax.TokenCQuote, text[start:token.Range.End.Byte]})
			}
		default:
			if depth > 0 || token.Type == hclsyntax.TokenEOF {
				continue
			}
			own := text[token.Range.Start.Byte:min(token.Range.End.Byte, len(text))]
			content := strings.TrimRight(own, "\r\n")
			if content != "" {
				line = append(line, word{token.Type, strings.TrimRight(content, " \t")})
			}
			if token.Bytes[len(token.Bytes)-1] == '\n' {
				all, line = append(all, append(line, word{hclsyntax.TokenNewline, own[len(content):]})), nil
			}
		}
	}
	return all
}

// bracket is 1 for a word that opens, and -1 for one that closes.
func (w word) bracket() int {
	switch w.kind {
	case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen:
		return 1
	case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen:
		return -1
	default:
		return 0
	}
}

func (w word) endsValue() bool {
	isKeyword := w.text == "in" || w.text == "if"
	return w.kind == hclsyntax.TokenIdent && !isKeyword || w.kind == hclsyntax.TokenNumberLit || w.kind == hclsyntax.TokenCQuote || w.bracket() < 0
}

func openBrackets(words []word) (count int) {
	for _, w := range words {
		count += w.bracket()
	}
	return count
}

func join(words []word) string {
	var out strings.Builder
	for i, w := range words {
		isSign := i > 0 && words[i-1].kind == hclsyntax.TokenMinus && (i == 1 || !words[i-2].endsValue())
		if i > 0 && !isSign && spaced(words[i-1], w) {
			out.WriteByte(' ')
		}
		out.WriteString(w.text)
	}
	return out.String()
}

func spaced(left, right word) bool {
	switch {
	case left.text == "." || left.text == "!" || right.text == "." || right.text == "," || right.text == "...":
		return false
	case left.text == "{" || right.text == "}":
		return left.text != "{" || right.text != "}"
	case right.text == "(" || right.text == "[":
		return !left.endsValue() && left.bracket() == 0
	default:
		return left.bracket() <= 0 && right.bracket() >= 0
	}
}

// align moves a part of each row into its lead, at the same column in neighbours that have one.
func align(rows []row, part func(row) string) {
	for start := 0; start < len(rows); start++ {
		end, width := start, 0
		for ; end < len(rows) && part(rows[end]) != ""; end++ {
			width = max(width, utf8.RuneCountInString(rows[end].lead))
		}
		for ; start < end; start++ {
			r := &rows[start]
			r.lead += strings.Repeat(" ", width+1-utf8.RuneCountInString(r.lead)) + part(*r)
		}
	}
}
