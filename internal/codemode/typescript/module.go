package typescript

import (
	"cmp"
	"slices"
	"strconv"

	"mcpctl/internal/value"
)

// The paths by which warnings name a tool's two schemas.
const (
	inputPath  = "input"
	outputPath = "output"
)

// Module is the types of one tool.
type Module struct {
	// InputName and OutputName are the two exported types.
	InputName, OutputName string
	// InputOptional is set if the empty object is a valid input.
	InputOptional bool
	// Warnings name the fields that became unknown, and say why.
	Warnings []string

	aliases []*alias
	// uses counts the aliases that wanted each name.
	uses map[string]int
}

// ForTool reads a tool's schemas. A null one is missing. The types' names start with prefix.
func ForTool(prefix string, input, output value.Value) *Module {
	m := &Module{InputName: prefix + "Input", OutputName: prefix + "Output"}
	m.uses = map[string]int{m.InputName: 1, m.OutputName: 1, "Promise": 1, "Object": 1}
	arguments := m.document(&alias{name: m.InputName, path: inputPath, schema: input})
	m.document(&alias{name: m.OutputName, path: outputPath, schema: output})
	for _, a := range m.aliases {
		m.measureAlias(a, 0)
	}
	for _, a := range m.aliases {
		m.measureInside(a.body, a)
	}
	if arguments.body.kind == word { // Arguments are an object, whatever the schema says.
		arguments.body = &node{kind: object, rest: unknown()}
	}
	m.InputOptional = arguments.body.kind == object && !slices.ContainsFunc(arguments.body.fields, func(f field) bool { return !f.optional })
	return m
}

// document reads a root schema, and then whatever that refers to.
func (m *Module) document(root *alias) *alias {
	r := &reader{Module: m, root: root.schema, targets: map[string]*alias{"": root}}
	first := len(m.aliases)
	if m.addAlias(root); root.schema.Kind == value.KindNull {
		root.body = unknown()
	}
	for i := first; i < len(m.aliases); i++ {
		if a := m.aliases[i]; a.body == nil {
			a.body = r.read(a.schema, place{path: a.path})
		}
	}
	return root
}

func (m *Module) addAlias(a *alias) *alias {
	m.aliases = append(m.aliases, a)
	return a
}

// unusedName relies on Pascal never giving an underscore before a digit, except at the start.
func (m *Module) unusedName(wanted string) string {
	name := cmp.Or(Pascal(wanted), "Type")
	if m.uses[name]++; m.uses[name] > 1 {
		return name + "_" + strconv.Itoa(m.uses[name])
	}
	return name
}

// share names a type that is written more than once, so that nesting cannot multiply the text.
func (m *Module) share(n *node, name string) *node {
	if n.kind == word || n.kind == reference {
		return n
	}
	return &node{kind: reference, alias: m.addAlias(&alias{name: m.unusedName(name), path: name, body: n})}
}

func (m *Module) giveUp(path, why string) *node {
	if warning := path + " is typed as unknown: " + why; len(m.Warnings) == 0 || m.Warnings[len(m.Warnings)-1] != warning {
		m.Warnings = append(m.Warnings, warning)
	}
	return unknown()
}

// AppendDeclarations appends the types, each followed by a blank line.
func (m *Module) AppendDeclarations(out []byte) []byte {
	p := printer{out}
	for _, a := range m.aliases {
		p.doc(a.schema, 0)
		p.write("export type ", a.name, " = ")
		p.node(a.body, 0)
		p.write(";\n\n")
	}
	return p.out
}
