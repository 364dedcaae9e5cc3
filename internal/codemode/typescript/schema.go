package typescript

import (
	"slices"
	"strconv"

	"mcpctl/internal/value"
)

// MaxDepth is how many schemas may lie inside one another. What is deeper becomes unknown.
const MaxDepth = 32

// reader reads one schema document.
type reader struct {
	*Module
	root value.Value
	// targets holds the alias of each JSON pointer that has been referred to.
	targets map[string]*alias
	// anchors maps each $id and "#" + $anchor to its pointer. It is filled on first use.
	anchors map[string]string
}

// place is where a schema stands, for warnings and the depth limit.
type place struct {
	path  string
	depth int
}

func (p place) inside(step string) place { return place{p.path + step, p.depth + 1} }

func (r *reader) read(schema value.Value, at place) *node {
	switch {
	case schema.Kind == value.KindBool && schema.Text == "false":
		return never()
	case schema.Kind == value.KindBool:
		return unknown()
	case at.depth > MaxDepth:
		return r.giveUp(at.path, "it is nested too deeply")
	case schema.Kind != value.KindMap:
		return r.giveUp(at.path, "it is not a schema")
	}
	// Any other "not" narrows in a way that types cannot say.
	if not := schema.At("not"); not.Kind == value.KindMap && len(not.Fields) == 0 {
		return never()
	}
	parts := []*node{r.own(schema, at)}
	if ref, ok := schema.Fields.Get("$ref"); ok {
		parts = append(parts, r.refer(ref.Text, at))
	}
	parts = append(parts, r.each(schema, "allOf", at)...)
	for _, key := range []string{"anyOf", "oneOf"} {
		if choices := r.each(schema, key, at); len(choices) > 0 {
			parts = append(parts, anyOf(choices...))
		}
	}
	if schema.At("nullable").Text == "true" {
		return anyOf(allOf(parts...), keyword("null"))
	}
	return allOf(parts...)
}

// each reads the list of schemas under key.
func (r *reader) each(schema value.Value, key string, at place) []*node {
	list := schema.At(key)
	if list.Kind != value.KindList && list.Kind != value.KindNull {
		return []*node{r.giveUp(at.path, "its "+key+" is not a list")}
	}
	nodes := make([]*node, len(list.Items))
	for i, item := range list.Items {
		nodes[i] = r.read(item, at.inside(""))
	}
	return nodes
}

// own is the type that a schema gives without those that it refers to or combines.
func (r *reader) own(schema value.Value, at place) *node {
	if constant, ok := schema.Fields.Get("const"); ok {
		return literal(constant)
	}
	types := typesOf(schema)
	var members []*node
	for _, choice := range schema.At("enum").Items {
		if schema.At("type").Kind == value.KindNull || slices.Contains(types, typeOf(choice)) {
			members = append(members, literal(choice))
		}
	}
	if len(members) > 0 {
		return anyOf(members...)
	}
	for _, name := range types {
		switch name {
		case "string", "number", "boolean", "null":
			members = append(members, keyword(name))
			// The runtime gives and takes a bigint for what a number cannot hold.
			if format := schema.At("format").Text; name == "number" && (format == "int64" || format == "uint64") {
				members = append(members, keyword("bigint"))
			}
		case "object":
			members = append(members, r.object(schema, at))
		case "array":
			members = append(members, r.array(schema, at))
		default:
			return r.giveUp(at.path, "JSON Schema has no type "+strconv.Quote(name))
		}
	}
	if len(members) == 0 {
		return unknown()
	}
	return anyOf(members...)
}

// typesOf returns the types that a schema names, each once, or else the one that its keywords imply.
func typesOf(schema value.Value) []string {
	named := schema.At("type")
	switch {
	case named.Kind == value.KindList:
	case named.Kind != value.KindNull:
		named = value.List(named)
	case has(schema, "properties", "additionalProperties", "patternProperties") || len(schema.At("required").Items) > 0:
		return []string{"object"}
	case has(schema, "items", "prefixItems"):
		return []string{"array"}
	}
	const kindsOfJSON = 6
	var types []string
	for _, item := range named.Items {
		if item.Text == "integer" {
			item.Text = "number"
		}
		if len(types) <= kindsOfJSON && !slices.Contains(types, item.Text) {
			types = append(types, item.Text)
		}
	}
	return types
}

func typeOf(v value.Value) string {
	return [...]string{
		value.KindNull: "null", value.KindBool: "boolean", value.KindNumber: "number",
		value.KindString: "string", value.KindList: "array", value.KindMap: "object",
	}[v.Kind]
}

func has(schema value.Value, keys ...string) bool {
	return slices.ContainsFunc(schema.Fields, func(f value.Field) bool { return slices.Contains(keys, f.Key) })
}

func (r *reader) array(schema value.Value, at place) *node {
	leading, rest := schema.At("prefixItems"), schema.At("items")
	if rest.Kind == value.KindList { // The form before draft 2020-12.
		leading, rest = rest, schema.At("additionalItems")
	}
	n := &node{kind: array, rest: unknown()}
	if rest.Kind != value.KindNull {
		n.rest = r.read(rest, at.inside("[]"))
	}
	if leading.Kind != value.KindList {
		return n
	}
	n.kind = tuple
	least, _ := strconv.Atoi(schema.At("minItems").Text)
	if most, err := strconv.Atoi(schema.At("maxItems").Text); err == nil && most >= 0 && most <= len(leading.Items) {
		leading.Items, n.rest = leading.Items[:most], never()
	}
	for i, item := range leading.Items {
		n.fields = append(n.fields, field{optional: i >= least, node: r.element(r.read(item, at.inside("["+strconv.Itoa(i)+"]")))})
	}
	if n.rest = r.element(n.rest); n.rest.is("never") {
		n.rest = nil
	}
	return n
}

// element names a tuple's element if it may lead back to the tuple. After "?" or "...", tsc
// resolves an array at once, and would find the tuple's alias unfinished.
func (r *reader) element(n *node) *node {
	if n.refers() {
		return r.share(n, "Element")
	}
	return n
}
