package typescript

import (
	"net/url"
	"strconv"
	"strings"

	"mcpctl/internal/value"
)

// maxWidth bounds the choices that an intersection of unions multiplies out to. tsc slows down
// long before it gives up, at 100,000.
const maxWidth = 5000

// refer returns a reference to the alias of a $ref. Its schema is read later, so cycles end.
func (r *reader) refer(ref string, at place) *node {
	pointer, ok := r.pointerOf(ref)
	if ok && r.targets[pointer] == nil {
		var target value.Value
		var name string
		if target, name, ok = follow(r.root, pointer); ok {
			r.targets[pointer] = r.addAlias(&alias{name: r.unusedName(name), path: ref, schema: target})
		}
	}
	if !ok {
		return r.giveUp(at.path, "its $ref "+strconv.Quote(ref)+" leads to nothing in the schema")
	}
	return &node{kind: reference, alias: r.targets[pointer]}
}

func (r *reader) pointerOf(ref string) (string, bool) {
	if ref == "#" || strings.HasPrefix(ref, "#/") {
		if pointer, err := url.PathUnescape(ref[1:]); err == nil {
			return pointer, true
		}
		return ref[1:], true
	}
	if r.anchors == nil {
		r.anchors = map[string]string{}
		r.findAnchors(r.root, "")
	}
	if pointer, ok := r.anchors[ref]; ok {
		return pointer, true
	}
	id, below, _ := strings.Cut(ref, "#")
	pointer, ok := r.anchors[id]
	return pointer + below, ok && strings.HasPrefix(below, "/")
}

func (r *reader) findAnchors(v value.Value, pointer string) {
	for i, item := range v.Items {
		r.findAnchors(item, pointer+"/"+strconv.Itoa(i))
	}
	for _, f := range v.Fields {
		switch {
		case f.Value.Kind != value.KindString:
			r.findAnchors(f.Value, pointer+"/"+strings.ReplaceAll(strings.ReplaceAll(f.Key, "~", "~0"), "/", "~1"))
		case f.Key == "$id":
			r.anchors[f.Value.Text] = pointer
		case f.Key == "$anchor":
			r.anchors["#"+f.Value.Text] = pointer
		}
	}
}

// follow returns what a JSON pointer leads to, and the last key on the way that says what that is.
func follow(v value.Value, pointer string) (target value.Value, name string, ok bool) {
	for _, step := range strings.Split(pointer, "/")[1:] {
		step = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v.Items) {
			v = v.Items[i]
			continue
		}
		if v, ok = v.Fields.Get(step); !ok {
			return v, "", false
		}
		switch step {
		case "items", "additionalProperties":
			name += " item"
		case "allOf", "anyOf", "oneOf":
		default:
			name = step
		}
	}
	return v, name, true
}

// measure returns how many choices a type has. It also removes what tsc would refuse: an alias
// that stands for itself with no object or array in between, and an intersection that is too wide.
func (m *Module) measure(n *node, in *alias, depth int) int {
	width := 1
	switch n.kind {
	case reference:
		if n.alias.measuring || depth > MaxDepth {
			*n = *m.giveUp(in.path, "its $ref never reaches a type")
			break
		}
		width = m.measureAlias(n.alias, depth+1)
	case union:
		width = 0
		for _, member := range n.members {
			width = min(width+m.measure(member, in, depth), maxWidth+1)
		}
	case intersection:
		for i, member := range n.members {
			if factor := m.measure(member, in, depth); width == 1 || factor == 1 || width*factor <= maxWidth {
				width *= factor
			} else {
				m.giveUp(in.path, "it combines too many choices")
				n.members[i] = &node{kind: object, rest: unknown()}
			}
		}
	}
	return width
}

func (m *Module) measureAlias(a *alias, depth int) int {
	if a.width == 0 {
		a.measuring = true
		a.width = m.measure(a.body, a, depth)
		a.measuring = false
	}
	return a.width
}

// measureInside measures the types within objects and arrays, where an alias may recur.
func (m *Module) measureInside(n *node, in *alias) {
	for _, member := range n.members {
		m.measureInside(member, in)
	}
	for _, f := range n.fields {
		m.measure(f.node, in, 0)
		m.measureInside(f.node, in)
	}
	if n.rest != nil {
		m.measure(n.rest, in, 0)
		m.measureInside(n.rest, in)
	}
}
