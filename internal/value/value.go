// Package value is the decoded form of a config file, the same for JSON, TOML and YAML.
// It keeps key order and the exact digits of numbers.
package value

import (
	"math/big"
	"slices"
	"strconv"
)

// Kind says which fields of a Value are in use.
type Kind uint8

// The kinds of Value. Time is a TOML date or time.
const (
	KindNull Kind = iota
	KindBool
	KindNumber
	KindString
	KindTime
	KindList
	KindMap
)

// Value is one node of a document. The zero Value is null.
type Value struct {
	Kind Kind
	// Text is a string's content, "true" or "false", a time as written, or a number in
	// JSON's notation ("inf", "-inf" and "nan" aside).
	Text   string
	Items  []Value
	Fields Map
}

// Field is one key of a Map.
type Field struct {
	Key   string
	Value Value
}

// Map is an ordered map with distinct keys.
type Map []Field

// String returns a string Value.
func String(s string) Value { return Value{Kind: KindString, Text: s} }

// Bool returns a boolean Value.
func Bool(b bool) Value { return Value{Kind: KindBool, Text: strconv.FormatBool(b)} }

// Int returns a whole number.
func Int(n int64) Value { return Number(strconv.FormatInt(n, 10)) }

// Number returns the number that digits spells in JSON's notation.
func Number(digits string) Value { return Value{Kind: KindNumber, Text: digits} }

// List returns a list Value.
func List(items ...Value) Value { return Value{Kind: KindList, Items: items} }

// Strings returns a list of strings.
func Strings(items []string) Value {
	list := make([]Value, len(items))
	for i, s := range items {
		list[i] = String(s)
	}
	return List(list...)
}

// Value wraps m as a Value.
func (m Map) Value() Value { return Value{Kind: KindMap, Fields: m} }

func (m Map) index(key string) int {
	for i := range m {
		if m[i].Key == key {
			return i
		}
	}
	return -1
}

// Get returns the value under key.
func (m Map) Get(key string) (Value, bool) {
	if i := m.index(key); i >= 0 {
		return m[i].Value, true
	}
	return Value{}, false
}

// Set replaces the value under key in its place, or appends it.
func (m *Map) Set(key string, v Value) {
	if i := m.index(key); i >= 0 {
		(*m)[i].Value = v
		return
	}
	*m = append(*m, Field{key, v})
}

// Without returns a copy of m that lacks the keys.
func (m Map) Without(keys ...string) Map {
	return slices.DeleteFunc(slices.Clone(m), func(f Field) bool { return slices.Contains(keys, f.Key) })
}

// Overlay returns m with the fields of top laid over it. Maps under the same key are merged.
func (m Map) Overlay(top Map) Map {
	merged := slices.Clone(m)
	for _, field := range top {
		if below, _ := m.Get(field.Key); below.Kind == KindMap && field.Value.Kind == KindMap {
			field.Value = below.Fields.Overlay(field.Value.Fields).Value()
		}
		merged.Set(field.Key, field.Value)
	}
	return merged
}

// At follows keys through nested maps. It returns null where they lead nowhere.
func (v Value) At(keys ...string) Value {
	for _, key := range keys {
		v, _ = v.Fields.Get(key)
	}
	return v
}

// IsEmpty reports whether v is null, an empty list or an empty map.
func (v Value) IsEmpty() bool {
	return v.Kind == KindNull || v.Kind >= KindList && len(v.Items) == 0 && len(v.Fields) == 0
}

// Equal compares by meaning: key order does not count, and 30 equals 30.0.
func (v Value) Equal(other Value) bool {
	if v.Kind != other.Kind {
		return false
	}
	switch v.Kind {
	case KindList:
		return slices.EqualFunc(v.Items, other.Items, Value.Equal)
	case KindMap:
		return v.Fields.Equal(other.Fields)
	case KindNumber:
		return v.Text == other.Text || canonicalNumber(v.Text) == canonicalNumber(other.Text)
	default:
		return v.Text == other.Text
	}
}

// Equal reports whether both maps hold equal values under the same keys.
func (m Map) Equal(other Map) bool {
	if len(m) != len(other) {
		return false
	}
	for i := range m {
		j := i // Most maps that are compared have the same order.
		if other[j].Key != m[i].Key {
			j = other.index(m[i].Key)
		}
		if j < 0 || !m[i].Value.Equal(other[j].Value) {
			return false
		}
	}
	return true
}

// canonicalNumber gives one spelling to every way of writing a number.
func canonicalNumber(digits string) string {
	n, _, err := big.ParseFloat(digits, 10, 512, big.ToNearestEven)
	if err != nil {
		return digits
	}
	return n.Text('p', 0)
}
