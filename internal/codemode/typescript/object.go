package typescript

import (
	"slices"

	"mcpctl/internal/value"
)

// object takes the listed properties to be all there are unless the schema speaks of others.
// JSON Schema would allow any, but then a misspelt optional argument would compile.
func (r *reader) object(schema value.Value, at place) *node {
	properties := schema.At("properties")
	if properties.Kind != value.KindMap && !properties.IsEmpty() {
		return r.giveUp(at.path, "its properties are not an object")
	}
	required := map[string]bool{}
	for _, name := range schema.At("required").Items {
		required[name.Text] = true
	}
	n := &node{kind: object, fields: make([]field, 0, len(properties.Fields))}
	listed := make(map[string]bool, len(properties.Fields))
	for _, p := range properties.Fields {
		listed[p.Key] = true
		n.fields = append(n.fields, field{p.Key, !required[p.Key], p.Value, r.read(p.Value, at.inside("."+p.Key))})
	}

	others := r.otherProperties(schema, at)
	keys := schema.At("propertyNames", "enum").Items
	for _, name := range slices.Concat(schema.At("required").Items, keys) {
		if name.Kind != value.KindString || listed[name.Text] {
			continue
		}
		listed[name.Text] = true
		f := field{name: name.Text, optional: !required[name.Text], node: unknown()}
		if others != nil && !others.is("never") {
			others = r.share(others, "Value")
			f.node = others
		}
		n.fields = append(n.fields, f)
	}

	takesNoArguments := at.depth == 0 && at.path == inputPath && properties.Kind == value.KindMap
	switch {
	case len(keys) > 0, others != nil && others.is("never"):
	case others != nil:
		n.rest, n.open = r.indexSignature(n.fields, others), true
	case addsProperties(schema), len(properties.Fields) == 0 && !takesNoArguments && !combines(schema) && (len(n.fields) == 0 || has(schema, "type")):
		n.rest = unknown()
	}
	if len(n.fields) == 0 && n.rest == nil && combines(schema) {
		n.rest = unknown() // allOf drops it, unless the rest says nothing either.
	}
	return n
}

func combines(schema value.Value) bool { return has(schema, "$ref", "allOf", "anyOf", "oneOf") }

// addsProperties reports whether a schema may have properties that depend on its values.
func addsProperties(schema value.Value) bool {
	conditional := []value.Value{schema.At("then"), schema.At("else")}
	for _, f := range slices.Concat(schema.At("dependentSchemas").Fields, schema.At("dependencies").Fields) {
		conditional = append(conditional, f.Value)
	}
	return slices.ContainsFunc(conditional, func(c value.Value) bool {
		return combines(c) || slices.ContainsFunc(c.At("properties").Fields, func(f value.Field) bool { return !has(schema.At("properties"), f.Key) })
	})
}

// otherProperties is the type of the properties that are not listed, or nil if the schema is silent.
func (r *reader) otherProperties(schema value.Value, at place) *node {
	var members []*node
	for _, pattern := range schema.At("patternProperties").Fields {
		members = append(members, r.read(pattern.Value, at.inside(".*")))
	}
	if others := schema.At("additionalProperties"); others.Kind != value.KindNull {
		members = append(members, r.read(others, at.inside(".*")))
	} else if others := schema.At("unevaluatedProperties"); others.Kind != value.KindNull {
		rest := r.read(others, at.inside(".*"))
		if combines(schema) && !rest.is("never") {
			rest = unknown() // TypeScript would hold the other parts' properties to it.
		}
		members = append(members, rest)
	}
	if len(members) == 0 {
		return nil
	}
	return anyOf(members...)
}

// indexSignature widens others, because TypeScript holds the listed properties to it as well.
func (r *reader) indexSignature(fields []field, others *node) *node {
	if others.is("unknown") || slices.ContainsFunc(fields, func(f field) bool { return f.optional && inherited(f.name) }) {
		return unknown()
	}
	members := []*node{others}
	for i, f := range fields {
		if f.node != others {
			fields[i].node = r.share(f.node, f.name)
			members = append(members, fields[i].node)
		}
	}
	if slices.ContainsFunc(fields, func(f field) bool { return f.optional }) {
		members = append(members, keyword("undefined"))
	}
	return anyOf(members...)
}

// inherited reports whether every object has a property of that name.
func inherited(name string) bool {
	switch name {
	case "constructor", "toString", "toLocaleString", "valueOf", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable":
		return true
	}
	return false
}
