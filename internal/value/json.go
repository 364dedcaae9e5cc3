package value

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// MarshalJSON writes v as compact JSON, in its own key order.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

// MarshalJSON writes m as a compact JSON object, in its own key order.
func (m Map) MarshalJSON() ([]byte, error) { return m.Value().MarshalJSON() }

// AppendJSON appends v as compact JSON. Times, infinities and NaN become strings.
func (v Value) AppendJSON(out []byte) []byte { return v.appendJSON(out, false) }

// AppendCanonical appends the same bytes for values that are Equal. They are for hashing.
func (v Value) AppendCanonical(out []byte) []byte { return v.appendJSON(out, true) }

func (v Value) appendJSON(out []byte, canonical bool) []byte {
	switch v.Kind {
	case KindNull:
		return append(out, "null"...)
	case KindBool:
		return append(out, v.Text...)
	case KindNumber:
		if canonical {
			return append(out, canonicalNumber(v.Text)...)
		}
		if strings.Contains(v.Text, "n") {
			return AppendQuoted(out, v.Text)
		}
		return append(out, v.Text...)
	case KindList:
		out = append(out, '[')
		for i := range v.Items {
			if i > 0 {
				out = append(out, ',')
			}
			out = v.Items[i].appendJSON(out, canonical)
		}
		return append(out, ']')
	case KindMap:
		return v.Fields.appendJSON(out, canonical)
	default:
		return AppendQuoted(out, v.Text)
	}
}

func (m Map) appendJSON(out []byte, canonical bool) []byte {
	order := make([]int, 0, 16)
	for i := range m {
		order = append(order, i)
	}
	if canonical {
		slices.SortFunc(order, func(a, b int) int { return strings.Compare(m[a].Key, m[b].Key) })
	}
	out = append(out, '{')
	for n, i := range order {
		if n > 0 {
			out = append(out, ',')
		}
		out = append(AppendQuoted(out, m[i].Key), ':')
		out = m[i].Value.appendJSON(out, canonical)
	}
	return append(out, '}')
}

// AppendQuoted appends s in double quotes, in a form that JSON, TOML and YAML all read
// back unchanged and that holds no control character.
func AppendQuoted(out []byte, s string) []byte {
	const hex = "0123456789abcdef"
	plain := 0
	for plain < len(s) && s[plain] >= ' ' && s[plain] < 0x7f && s[plain] != '"' && s[plain] != '\\' {
		plain++
	}
	out = append(append(out, '"'), s[:plain]...)
	for _, r := range s[plain:] {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r >= ' ' && r < 0x7f:
			out = append(out, byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\r':
			out = append(out, `\r`...)
		case r == '\t':
			out = append(out, `\t`...)
		case r < 0xa0 || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff:
			out = append(out, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}
