package edit

import (
	"slices"

	"mcpctl/internal/value"
)

// tomlWriter writes TOML 1.0.
type tomlWriter struct {
	newline string
	// indent is that of headers, bodyIndent that of the assignments below them.
	indent, bodyIndent string
}

func encodeTOML(root value.Map) []byte {
	return tomlWriter{newline: "\n"}.appendTable(nil, nil, root, false)
}

func appendTOMLKey(out []byte, key string) []byte {
	if isWord(key, "_-") {
		return append(out, key...)
	}
	return value.AppendQuoted(out, key)
}

// appendTOMLPrefix appends each key with a dot after it.
func appendTOMLPrefix(out []byte, keys []string) []byte {
	for _, key := range keys {
		out = append(appendTOMLKey(out, key), '.')
	}
	return out
}

func (w tomlWriter) appendHeader(out []byte, keys []string, inArray bool) []byte {
	if len(out) > 0 {
		out = append(out, w.newline...)
	}
	opening, closing := "[", "]"
	if inArray {
		opening, closing = "[[", "]]"
	}
	out = appendTOMLPrefix(append(append(out, w.indent...), opening...), keys)
	return append(append(out[:len(out)-1], closing...), w.newline...)
}

func (w tomlWriter) appendAssignment(out []byte, indent string, prefix []string, key string, v value.Value) []byte {
	style := flowStyle{syntax: TOML, newline: w.newline, unit: defaultIndent, multiline: true, spaced: true}
	out = style.appendKey(appendTOMLPrefix(append(out, indent...), prefix), key)
	return append(style.appendValue(out, v, indent), w.newline...)
}

// appendTable writes the table at keys, then the tables inside it.
func (w tomlWriter) appendTable(out []byte, keys []string, fields value.Map, inArray bool) []byte {
	var assigned, tables value.Map
	for _, f := range fields {
		if needsHeader(f.Value, len(keys)) {
			tables = append(tables, f)
		} else {
			assigned = append(assigned, f)
		}
	}
	if len(keys) > 0 && (inArray || len(assigned) > 0 || len(tables) == 0) {
		out = w.appendHeader(out, keys, inArray)
	}
	for _, f := range assigned {
		out = w.appendAssignment(out, w.bodyIndent, nil, f.Key, f.Value)
	}
	for _, f := range tables {
		inner := append(slices.Clip(keys), f.Key)
		if f.Value.Kind == value.KindMap {
			out = w.appendTable(out, inner, f.Value.Fields, false)
		}
		for _, item := range f.Value.Items {
			out = w.appendTable(out, inner, item.Fields, true)
		}
	}
	return out
}

// needsHeader reports whether v, in a table depth keys down, reads better as tables than inline.
func needsHeader(v value.Value, depth int) bool {
	if v.Kind == value.KindList {
		return len(v.Items) > 0 && !slices.ContainsFunc(v.Items, func(item value.Value) bool { return item.Kind != value.KindMap })
	}
	width := 0
	for _, f := range v.Fields {
		if width += len(f.Key) + len(f.Value.Text) + len(` = "", `); f.Value.Kind >= value.KindList {
			return true
		}
	}
	return v.Kind == value.KindMap && (depth < 2 || width > maxInlineWidth)
}
