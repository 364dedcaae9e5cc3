package rawjson

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"mcpctl/internal/value"
)

// Member is a decoded key with its raw value.
type Member struct {
	Key   string
	Value []byte
}

// Object is the members of a JSON object in their order, duplicates included.
type Object []Member

// ParseObject returns nil unless data is a valid JSON object. The values point into data.
func ParseObject(data []byte) Object {
	start := skipSpace(data, 0)
	if at(data, start) != '{' {
		return nil
	}
	object := make(Object, 0, 4)
	end := skipContainer(data, start, 0, func(key, value []byte) {
		object = append(object, Member{String(key), value})
	})
	if !ends(data, end) {
		return nil
	}
	return object
}

// ParseArray returns nil unless data is a valid JSON array. The items point into data.
func ParseArray(data []byte) [][]byte {
	start := skipSpace(data, 0)
	if at(data, start) != '[' {
		return nil
	}
	items := [][]byte{}
	if !ends(data, skipContainer(data, start, 0, func(_, item []byte) { items = append(items, item) })) {
		return nil
	}
	return items
}

// IsString reports whether a raw value is a string.
func IsString(raw []byte) bool { return at(raw, 0) == '"' }

// IsNumber reports whether a raw value is a number.
func IsNumber(raw []byte) bool { return at(raw, 0) == '-' || at(raw, 0)-'0' < 10 }

// String decodes a raw value, or returns "" if it is not a string.
func String(raw []byte) string {
	if !IsString(raw) {
		return ""
	}
	if bytes.IndexByte(raw, '\\') < 0 {
		return string(raw[1 : len(raw)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, raw) // Half a surrogate pair decodes as U+FFFD.
	return string(text)
}

// Quote encodes a string.
func Quote(text string) []byte { return value.AppendQuoted(nil, text) }

// Array encodes raw items as an array.
func Array(items [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))
}

// Get returns the last value of key, or nil if that is missing or null.
func (o Object) Get(key string) []byte {
	for _, member := range slices.Backward(o) {
		if member.Key == key {
			if member.Value[0] == 'n' {
				return nil
			}
			return member.Value
		}
	}
	return nil
}

// Text returns the string at key, or "".
func (o Object) Text(key string) string { return String(o.Get(key)) }

// Object returns the object at key, or nil.
func (o Object) Object(key string) Object { return ParseObject(o.Get(key)) }

// IsTrue reports whether the value at key is true.
func (o Object) IsTrue(key string) bool { return string(o.Get(key)) == "true" }

// Ambiguous reports whether parsers could disagree on the value of key: some take the first
// of two members and some the last, and some ignore case.
func (o Object) Ambiguous(key string) bool {
	seen := false
	for _, member := range o {
		if strings.EqualFold(member.Key, key) {
			if seen || member.Key != key {
				return true
			}
			seen = true
		}
	}
	return false
}

// With returns a copy in which key, in any spelling, has only this value. Nil removes it.
func (o Object) With(key string, value []byte) Object {
	changed := make(Object, 0, len(o)+1)
	for _, member := range o {
		if !strings.EqualFold(member.Key, key) {
			changed = append(changed, member)
		} else if value != nil {
			changed, value = append(changed, Member{key, value}), nil
		}
	}
	if value != nil {
		changed = append(changed, Member{key, value})
	}
	return changed
}

// JSON encodes the object.
func (o Object) JSON() []byte {
	size := 2
	for _, member := range o {
		size += len(member.Key) + len(member.Value) + 4
	}
	out := append(make([]byte, 0, size), '{')
	for i, member := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(value.AppendQuoted(out, member.Key), ':'), member.Value...)
	}
	return append(out, '}')
}
