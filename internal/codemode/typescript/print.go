package typescript

import (
	"strings"

	"mcpctl/internal/value"
)

type printer struct{ out []byte }

func (p *printer) write(parts ...string) {
	for _, part := range parts {
		p.out = append(p.out, part...)
	}
}

func margin(depth int) string { return strings.Repeat("  ", depth) }

func (p *printer) node(n *node, depth int) {
	switch n.kind {
	case word:
		p.write(n.text)
	case reference:
		p.write(n.alias.name)
	case object:
		p.object(n, depth)
	case array:
		p.operand(n.rest, depth)
		p.write("[]")
	case tuple:
		p.tuple(n, depth)
	case union:
		p.joined(n.members, " | ", depth)
	case intersection:
		p.joined(n.members, " & ", depth)
	}
}

func (p *printer) joined(members []*node, operator string, depth int) {
	for i, member := range members {
		if i > 0 {
			p.write(operator)
		}
		p.operand(member, depth)
	}
}

// operand writes n where a bare | or & would bind differently.
func (p *printer) operand(n *node, depth int) {
	if n.kind != union && n.kind != intersection {
		p.node(n, depth)
		return
	}
	p.write("(")
	p.node(n, depth)
	p.write(")")
}

func (p *printer) tuple(n *node, depth int) {
	p.write("[")
	separator := ""
	for _, f := range n.fields {
		p.write(separator)
		if p.operand(f.node, depth); f.optional {
			p.write("?")
		}
		separator = ", "
	}
	if n.rest != nil {
		p.write(separator, "...")
		p.operand(n.rest, depth)
		p.write("[]")
	}
	p.write("]")
}

func (p *printer) object(n *node, depth int) {
	if len(n.fields) == 0 {
		p.write("{ [key: string]: ")
		if n.rest == nil {
			p.write("never")
		} else {
			p.node(n.rest, depth)
		}
		p.write(" }")
		return
	}
	inner := margin(depth + 1)
	p.write("{\n")
	for _, f := range n.fields {
		p.doc(f.schema, depth+1)
		if p.write(inner, propertyName(f.name)); f.optional {
			p.write("?")
		}
		p.write(": ")
		p.node(f.node, depth+1)
		if f.optional && inherited(f.name) { // An object that leaves it out has the built-in one.
			p.write(` | Object["`, f.name, `"]`)
		}
		p.write(";\n")
	}
	if n.rest != nil {
		p.write(inner, "[key: string]: ")
		p.node(n.rest, depth+1)
		p.write(";\n")
	}
	p.write(margin(depth), "}")
}

// doc writes a schema's description, and as tags the limits that its type does not show.
func (p *printer) doc(schema value.Value, depth int) {
	const longestTag = 200
	var tags []string
	for _, f := range schema.Fields {
		switch f.Key {
		case "type":
			if f.Value.Text == "integer" {
				tags = append(tags, "@integer")
			}
		case "deprecated":
			if f.Value.Text == "true" {
				tags = append(tags, "@deprecated")
			}
		case "default", "format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems":
			// Zod gives every integer the bounds of JavaScript's.
			if text := string(f.Value.AppendJSON(nil)); len(text) <= longestTag && !strings.HasSuffix(text, "9007199254740991") {
				tags = append(tags, "@"+f.Key+" "+text)
			}
		}
	}
	p.out = AppendDoc(p.out, margin(depth), describe(schema), strings.Join(tags, " "))
}

// describe finds a schema's description, which may be on its items or on one of its choices.
func describe(schema value.Value) string {
	if text := schema.At("description").Text; text != "" {
		return text
	}
	if text := schema.At("items", "description").Text; text != "" {
		return text
	}
	for _, choice := range schema.At("anyOf").Items {
		if text := choice.At("description").Text; text != "" {
			return text
		}
	}
	return ""
}
