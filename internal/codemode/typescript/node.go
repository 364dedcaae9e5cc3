// Package typescript turns JSON Schemas into TypeScript declarations that pass tsc --strict,
// whatever the schemas hold.
package typescript

import (
	"slices"

	"mcpctl/internal/value"
)

type kind uint8

const (
	// word is a keyword or a literal, in text.
	word kind = iota
	object
	// array has its element in rest.
	array
	tuple
	union
	intersection
	reference
)

// node is a type.
type node struct {
	kind kind
	text string
	// members are those of a union or an intersection.
	members []*node
	// fields are an object's properties or a tuple's elements, and rest is the type of any
	// others. It is nil if there are none.
	fields []field
	rest   *node
	// open is set if the schema itself allows an object's other properties.
	open  bool
	alias *alias
}

type field struct {
	name     string
	optional bool
	// schema is where the doc comment comes from.
	schema value.Value
	*node
}

// alias is a named type.
type alias struct {
	name, path string
	schema     value.Value
	// body is nil until the schema has been read.
	body *node

	measuring bool
	// width is 0 until it is measured.
	width int
}

func keyword(text string) *node { return &node{text: text} }

func unknown() *node { return keyword("unknown") }

func never() *node { return keyword("never") }

func (n *node) is(text string) bool { return n.kind == word && n.text == text }

// isAnyObject reports whether n's schema says no more than "an object".
func (n *node) isAnyObject() bool {
	return n.kind == object && !n.open && len(n.fields) == 0 && n.rest != nil && n.rest.is("unknown")
}

// refers reports whether n holds a reference outside any object.
func (n *node) refers() bool {
	if n.kind == object {
		return false
	}
	return n.kind == reference || n.rest != nil && n.rest.refers() || slices.ContainsFunc(n.members, (*node).refers) ||
		slices.ContainsFunc(n.fields, func(f field) bool { return f.refers() })
}

func anyOf(members ...*node) *node { return combine(union, "never", "unknown", members) }

func allOf(members ...*node) *node {
	// Beside a known shape, an index signature would only let misspelt properties through.
	if slices.ContainsFunc(members, func(n *node) bool { return n.kind != word && !n.isAnyObject() }) {
		members = slices.DeleteFunc(members, (*node).isAnyObject)
	}
	return combine(intersection, "unknown", "never", members)
}

// combine joins members without repeats. neutral adds nothing to the result, and absorbing decides it.
func combine(as kind, neutral, absorbing string, members []*node) *node {
	var flat []*node
	for _, member := range members {
		if member.kind == as {
			flat = append(flat, member.members...)
		} else {
			flat = append(flat, member)
		}
	}
	words := map[string]bool{neutral: true}
	flat = slices.DeleteFunc(flat, func(n *node) bool {
		if n.kind != word {
			return false
		}
		repeated := words[n.text]
		words[n.text] = true
		return repeated
	})
	switch {
	case words[absorbing]:
		return keyword(absorbing)
	case len(flat) == 0:
		return keyword(neutral)
	case len(flat) == 1:
		return flat[0]
	default:
		return &node{kind: as, members: flat}
	}
}

// literal is the type that holds only v.
func literal(v value.Value) *node {
	switch v.Kind {
	case value.KindList:
		n := &node{kind: tuple}
		for _, item := range v.Items {
			n.fields = append(n.fields, field{node: literal(item)})
		}
		return n
	case value.KindMap:
		n := &node{kind: object}
		for _, f := range v.Fields {
			n.fields = append(n.fields, field{name: f.Key, node: literal(f.Value)})
		}
		return n
	case value.KindString:
		return keyword(Quote(v.Text))
	default:
		return keyword(string(v.AppendJSON(nil)))
	}
}
