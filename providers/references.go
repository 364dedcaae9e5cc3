package providers

import (
	"strings"

	"mcpctl/spec"
)

// Place is a set of the kinds of string in an entry.
type Place uint8

// The places.
const (
	InArgs Place = 1 << iota // and in the command
	InEnv
	InCwd
	InURL
	InHeaders
	// InBearer is the token of an "Authorization: Bearer" header. It holds no dollar sign,
	// quote or backslash (RFC 6750), so it survives clients that spoil other values.
	InBearer

	Everywhere = InArgs | InEnv | InCwd | InURL | InHeaders | InBearer
)

const bearerPrefix = "Bearer "

// References is a client's syntax for the value of an environment variable.
type References struct {
	// Open starts a reference, which "}" ends. It is empty if the client has none.
	Open string
	// Defaults is set if NAME:-default works.
	Defaults bool
	// Only is where the client expands anything, if that is not everywhere.
	Only Place
	// Listed is set if a reference counts only when Shape.ByName.Env lists its variable.
	Listed bool
	// Intact is where the client passes every value unharmed, and where an unset variable
	// harms no other server.
	Intact Place
	// Flaw says what goes wrong elsewhere, after the client's id.
	Flaw string
	// Blanked matches the variables that the client will not put into a URL or a header.
	Blanked Names
	// UpperCaseOnly is set if the client leaves other names unexpanded.
	UpperCaseOnly bool
	// Bare is set if $NAME is expanded too.
	Bare bool
	// Special lists text that the client would not pass on literally. Open need not be listed.
	Special []string
}

func (r *References) expands(place Place) bool { return r.Only == 0 || r.Only&place != 0 }

// alters reports whether the client would change literal text.
func (r *References) alters(literal string) bool {
	return r.holdsSyntax(literal) || r.Bare && strings.Contains(strings.TrimSuffix(literal, "$"), "$")
}

func (r *References) holdsSyntax(s string) bool {
	for _, special := range r.Special {
		if strings.Contains(s, special) {
			return true
		}
	}
	return r.Open != "" && strings.Contains(s, r.Open)
}

// escapes reports whether the client may take the end of literal for an escape of a reference after it.
func (r *References) escapes(literal string) bool {
	return strings.HasSuffix(literal, "$") || r.Bare && strings.HasSuffix(literal, `\`)
}

// bearerVariable returns X if header is exactly "Authorization: Bearer ${X}".
func bearerVariable(header spec.Pair) string {
	if text := header.Value; len(text) == 2 && text[0].Literal == bearerPrefix && strings.EqualFold(header.Name, "Authorization") {
		return text[1].Env
	}
	return ""
}

// wholeVariable returns X if text is exactly ${X}, without a default.
func wholeVariable(text spec.Text) string {
	if len(text) == 1 && text[0].Default == nil {
		return text[0].Env
	}
	return ""
}

// Parse reads a string of an entry as the client does. known is false if it holds something
// else that the client would expand, such as ${input:x}; that stays in the text as a literal.
func (r *References) Parse(s string) (text spec.Text, known bool) {
	known = true
	for start, i := 0, 0; ; i++ {
		part, length := r.referenceAt(s[i:])
		if length == 0 && i < len(s) {
			continue
		}
		known = known && !r.holdsSyntax(s[start:i])
		if text = text.Append(spec.Part{Literal: s[start:i]}, part); i == len(s) {
			return text, known
		}
		start = i + length
		i = start - 1
	}
}

// referenceAt returns the reference that s starts with and its length, or 0.
func (r *References) referenceAt(s string) (spec.Part, int) {
	if r.Open == "" || s == "" || s[0] != r.Open[0] {
		return spec.Part{}, 0
	}
	if rest, found := strings.CutPrefix(s, r.Open); found {
		inside, _, closed := strings.Cut(rest, "}")
		name, fallback, hasDefault := strings.Cut(inside, ":-")
		if !closed || !r.canName(name) || hasDefault && !r.Defaults {
			return spec.Part{}, 0
		}
		part := spec.Part{Env: name}
		if hasDefault {
			part.Default = &fallback
		}
		return part, len(r.Open) + len(inside) + 1
	}
	end := 1
	for r.Bare && end < len(s) && spec.IsVariableName(s[1:end+1]) {
		end++
	}
	if end == 1 {
		return spec.Part{}, 0
	}
	return spec.Part{Env: s[1:end]}, end
}

func (r *References) canName(name string) bool {
	return spec.IsVariableName(name) && (!r.UpperCaseOnly || name == strings.ToUpper(name))
}
