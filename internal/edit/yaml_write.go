package edit

import (
	"strings"

	"mcpctl/internal/value"
)

// yamlWriter writes block YAML that reads the same in versions 1.1 and 1.2.
type yamlWriter struct{ newline, unit string }

func encodeYAML(root value.Map) []byte {
	if len(root) == 0 {
		return []byte("{}\n")
	}
	var out []byte
	for _, f := range root {
		out = yamlWriter{"\n", defaultIndent}.appendMember(out, "", f.Key, f.Value)
	}
	return out
}

func (w yamlWriter) appendKey(out []byte, indent, key string) []byte {
	return append(appendYAMLString(append(out, indent...), key), ':')
}

func (w yamlWriter) appendMember(out []byte, indent, key string, v value.Value) []byte {
	out = w.appendKey(out, indent, key)
	if !needsBlock(v) {
		return w.appendLine(append(out, ' '), v)
	}
	return w.appendBlock(append(out, w.newline...), indent+w.unit, v)
}

func needsBlock(v value.Value) bool { return len(v.Fields) > 0 || !isShortList(v.Items) }

func (w yamlWriter) appendLine(out []byte, v value.Value) []byte {
	if v.Kind == value.KindString {
		out = appendYAMLString(out, v.Text)
	} else {
		out = flowStyle{syntax: YAML, spaced: true}.appendValue(out, v, "")
	}
	return append(out, w.newline...)
}

func (w yamlWriter) appendBlock(out []byte, indent string, v value.Value) []byte {
	for _, f := range v.Fields {
		out = w.appendMember(out, indent, f.Key, f.Value)
	}
	for _, item := range v.Items {
		dash := len(out) + len(indent)
		if needsBlock(item) {
			out = w.appendBlock(out, indent+"  ", item)
		} else {
			out = w.appendLine(append(out, indent+"  "...), item)
		}
		out[dash] = '-'
	}
	return out
}

func appendYAMLString(out []byte, s string) []byte {
	if isPlainYAML(s) {
		return append(out, s...)
	}
	return value.AppendQuoted(out, s)
}

// isPlainYAML reports whether every version of YAML takes s, unquoted, for that string.
func isPlainYAML(s string) bool {
	if !isWord(s, " _-./:@=+,${}") || strings.Contains(s, ": ") || strings.HasSuffix(s, ":") || strings.HasSuffix(s, " ") {
		return false
	}
	switch strings.ToLower(s) {
	case "y", "n", "yes", "no", "on", "off", "true", "false", "null":
		return false
	}
	word := strings.TrimPrefix(strings.TrimPrefix(s, "-"), "-")
	return word != "" && (isLetter(word[0]) || word[0] == '/' || word[0] == '$')
}

// spellYAMLNumber gives an exponent the point and the sign that YAML 1.1 demands.
func spellYAMLNumber(text string) string {
	if strings.Contains(text, "n") {
		return strings.Replace(strings.Replace(text, "inf", ".inf", 1), "nan", ".nan", 1)
	}
	mantissa, exponent, ok := strings.Cut(strings.ToLower(text), "e")
	if !ok {
		return text
	}
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	if exponent != "" && isDigit(exponent[0]) {
		exponent = "+" + exponent
	}
	return mantissa + "e" + exponent
}
