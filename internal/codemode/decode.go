package codemode

import (
	"bytes"
	"encoding/json/jsontext"

	"mcpctl/bridge"
	"mcpctl/internal/codemode/typescript"
	"mcpctl/internal/value"
)

// maxNesting leaves room for the deepest schema that is read, at two levels of JSON for each of its own.
const maxNesting = 4 * typescript.MaxDepth

// decode reads a snapshot's item, which is valid JSON. Unlike a config file, one that nests too
// deeply is still of use: what lies beyond the limit becomes null.
func decode(item bridge.Item) value.Value {
	// A snapshot has no duplicate names, and looking for them takes time.
	return decodeNext(jsontext.NewDecoder(bytes.NewBuffer(item.JSON), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)))
}

func decodeNext(decoder *jsontext.Decoder) value.Value {
	if decoder.StackDepth() > maxNesting {
		_ = decoder.SkipValue()
		return value.Value{}
	}
	more := func(end jsontext.Kind) bool { next := decoder.PeekKind(); return next != end && next != 0 }
	token, _ := decoder.ReadToken()
	var v value.Value
	switch token.Kind() {
	case '"':
		return value.String(token.String())
	case '0':
		return value.Number(token.String())
	case 't', 'f':
		return value.Bool(token.Bool())
	case '[':
		for v.Kind = value.KindList; more(']'); {
			v.Items = append(v.Items, decodeNext(decoder))
		}
	case '{':
		for v.Kind, v.Fields = value.KindMap, make(value.Map, 0, 2); more('}'); {
			key, _ := decoder.ReadToken()
			name := key.String()
			v.Fields = append(v.Fields, value.Field{Key: name, Value: decodeNext(decoder)})
		}
	default:
		return v
	}
	_, _ = decoder.ReadToken()
	return v
}
