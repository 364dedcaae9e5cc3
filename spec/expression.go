package spec

import (
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
)

// Expression is the source of an attribute's value. Lines after its first are indented from
// the attribute's own.
type Expression string

const (
	indentation = "  "
	// listWidth is the longest list that stays on one line.
	listWidth = 84
)

// Quote returns the string that evaluates to s, whatever s holds.
func Quote(s string) Expression { return Expression(`"` + escape(s) + `"`) }

func escape(s string) string {
	var out strings.Builder
	for i, r := range s {
		switch short := strings.IndexRune("\"\\\n\r\t", r); {
		case short >= 0:
			out.WriteString(`\` + `"\nrt`[short:short+1])
		case r != '$' && r != '%' && unicode.IsGraphic(r):
			out.WriteRune(r)
		case r != '$' && r != '%':
			out.WriteString(codePoint(r))
		// HCL reads a longer run of signs before a brace in its own way, so the run is spelt out.
		case strings.HasPrefix(s[i+1:], "{") && (i == 0 || s[i-1] != '$' && s[i-1] != '%'):
			out.WriteString(string(r) + string(r))
		case strings.HasPrefix(strings.TrimLeft(s[i:], "$%"), "{"):
			out.WriteString(codePoint(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func codePoint(r rune) string {
	if r > 0xffff {
		return fmt.Sprintf(`\U%08x`, r)
	}
	return fmt.Sprintf(`\u%04x`, r)
}

// CanHold reports whether a spec can hold s as it is.
func CanHold(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsAny(s, "\x00"+referenceOpen)
}

// SpeltOtherwise reports whether text has a word of s with its accents stored in another way.
// HCL composes accents, so a spec can keep only one of the two spellings.
func SpeltOtherwise(s, text string) bool {
	for word := range accentedWords(s) {
		for other := range accentedWords(text) {
			a, b := cty.NormalizeString(word), cty.NormalizeString(other)
			if word != a && strings.Contains(b, a) && !strings.Contains(other, word) || other != b && strings.Contains(a, b) && !strings.Contains(word, other) {
				return true
			}
		}
	}
	return false
}

func accentedWords(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < utf8.RuneSelf && !isAlphanumeric(r) }) {
			if utf8.RuneCountInString(word) < len(word) && !yield(word) {
				return
			}
		}
	}
}

// List returns a list of strings.
func List(items ...string) Expression {
	quoted := make([]Expression, len(items))
	for i, item := range items {
		quoted[i] = Quote(item)
	}
	return list(quoted)
}

func list(items []Expression) Expression {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	if line := strings.Join(texts, ", "); len(line) <= listWidth || len(items) == 1 {
		return Expression("[" + line + "]")
	}
	return Expression("[\n" + indentation + strings.Join(texts, ",\n"+indentation) + ",\n]")
}

// Writer turns values into source.
type Writer struct {
	// Home is written as path.home, so that the spec also fits another machine.
	Home string
}

// Text returns the expression that evaluates to t.
func (w Writer) Text(t Text) Expression {
	if len(t) == 1 && t[0].IsReference() {
		return Expression(reference(t[0]))
	}
	var out strings.Builder
	for i, part := range t {
		if part.IsReference() {
			out.WriteString("${" + reference(part) + "}")
			continue
		}
		literal := part.Literal
		if rest, inHome := w.cutHome(literal); i == 0 && inHome {
			if rest == "" && len(t) == 1 {
				return "path.home"
			}
			out.WriteString("${path.home}")
			literal = rest
		}
		// A sign before a reference would escape it.
		plain := literal
		if i+1 < len(t) {
			plain = strings.TrimRight(literal, "$%")
		}
		out.WriteString(escape(plain))
		for _, sign := range literal[len(plain):] {
			out.WriteString(codePoint(sign))
		}
	}
	return Expression(`"` + out.String() + `"`)
}

func (w Writer) cutHome(s string) (rest string, found bool) {
	rest, found = strings.CutPrefix(s, w.Home)
	return rest, found && len(w.Home) > 1 && (rest == "" || rest[0] == '/' || rest[0] == '\\')
}

func reference(p Part) string {
	switch {
	case p.Secret != nil && isIdentifier(p.Secret.Name):
		return secretPrefix + p.Secret.Name
	case p.Secret != nil:
		return "secret[" + string(Quote(p.Secret.Name)) + "]"
	case p.Default != nil:
		return "env(" + string(Quote(p.Env)) + ", " + string(Quote(*p.Default)) + ")"
	default:
		return "env(" + string(Quote(p.Env)) + ")"
	}
}

// isIdentifier reports whether name can stand without quotes, as a key or after a dot.
func isIdentifier(name string) bool {
	return IsServerName(name) && !isDigit(rune(name[0])) && name != "for" && name != "null" && name != "true" && name != "false"
}

// Texts returns a list.
func (w Writer) Texts(texts []Text) Expression {
	items := make([]Expression, len(texts))
	for i, text := range texts {
		items[i] = w.Text(text)
	}
	return list(items)
}

// Pairs returns a map.
func (w Writer) Pairs(pairs []Pair) Expression {
	fields := make([]Attribute, len(pairs))
	for i, pair := range pairs {
		if fields[i] = (Attribute{pair.Name, w.Text(pair.Value)}); !isIdentifier(pair.Name) {
			fields[i].Name = string(Quote(pair.Name))
		}
	}
	if len(fields) == 1 {
		return Expression("{ " + fields[0].Name + " = " + string(fields[0].Value) + " }")
	}
	var out strings.Builder
	writeAttributes(&out, fields, indentation)
	return Expression("{\n" + out.String() + "}")
}
