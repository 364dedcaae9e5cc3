package spec

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"os/user"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"mcpctl/internal/host"
)

// scope is what the blocks of a spec can refer to. It is complete before any server is decoded.
type scope struct {
	context  *hcl.EvalContext
	catalog  Catalog
	host     host.Host
	dir      string
	envFiles []string
	secrets  map[string]*Secret
	gateways map[string]gateway
	// labels are the names of the client blocks.
	labels []string
	// spellings pairs each word that cty changed, by composing its accents, with the real one.
	spellings [][2]string
}

func newScope(dir string, h host.Host, catalog Catalog) *scope {
	s := &scope{catalog: catalog, host: h, dir: dir, secrets: map[string]*Secret{}, gateways: map[string]gateway{}}
	guardComparisons()
	s.keepSpelling(dir)
	s.keepSpelling(h.Home)
	runningDir, _ := h.InImage(dir)
	s.context = &hcl.EvalContext{
		Functions: map[string]function.Function{},
		Variables: map[string]cty.Value{
			"host": cty.DynamicVal,
			"path": cty.ObjectVal(map[string]cty.Value{"home": cty.StringVal(h.Home), "spec": cty.StringVal(runningDir)}),
		},
	}
	return s
}

// parse is how all text enters the scope. Only one that mentions host or calls a function pays for those.
func (s *scope) parse(source Source, name string) ([]*hclsyntax.Body, []byte, hcl.Diagnostics) {
	bodies, text, problems := parse(source, name)
	if !s.context.Variables["host"].IsKnown() && bytes.Contains(text, []byte("host")) {
		s.context.Variables["host"] = describeHost(s.host)
	}
	if _, known := s.context.Functions["env"]; !known && bytes.ContainsRune(text, '(') {
		maps.Copy(s.context.Functions, functions())
	}
	return bodies, text, problems
}

func describeHost(h host.Host) cty.Value {
	hostname, _ := os.Hostname() // A machine without a name, or a user without one, has "".
	username := ""
	if current, err := user.Current(); err == nil {
		username = current.Username[strings.LastIndex(current.Username, `\`)+1:]
	}
	return cty.ObjectVal(map[string]cty.Value{
		"os": cty.StringVal(h.OS), "arch": cty.StringVal(h.Arch), "name": cty.StringVal(hostname), "user": cty.StringVal(cmp.Or(h.User, username)),
	})
}

// keepSpelling notes the words of text that cty will change.
func (s *scope) keepSpelling(text string) {
	if cty.NormalizeString(text) == text {
		return
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < utf8.RuneSelf && !isAlphanumeric(r) }) {
		if pair := [2]string{cty.NormalizeString(word), word}; pair[0] != word && !slices.Contains(s.spellings, pair) && len(s.spellings) < maxSpellings {
			s.spellings = append(s.spellings, pair)
		}
	}
}

const maxSpellings = 1000

// denormalize restores such words to the bytes that were written, which a file system tells apart.
func (s *scope) denormalize(text string) string {
	for _, spelling := range s.spellings {
		text = strings.ReplaceAll(text, spelling[0], spelling[1])
	}
	return text
}

// given is a value for a variable from outside the spec: text, or a value from a variables file.
type given struct {
	origin string
	text   string
	value  *cty.Value
}

// declareVariables binds var.*. A flag beats a file, which beats the environment.
func (d *decoder) declareVariables(blocks []*hclsyntax.Block, options Options) {
	inputs := d.readInputs(options)
	variables := map[string]cty.Value{}
	for _, block := range blocks {
		name := block.Labels[0]
		input, isGiven := inputs[name]
		if !isGiven {
			input.origin = "MCPCTL_VAR_" + name
			input.text, isGiven = options.Host.LookupEnv(input.origin)
		}
		variables[name] = d.variable(block, input, isGiven)
	}
	for name, input := range inputs {
		if _, declared := variables[name]; !declared && !options.IgnoreUnknownVars {
			d.problems = append(d.problems, &hcl.Diagnostic{
				Severity: hcl.DiagError, Summary: "Unknown variable",
				Detail: input.origin + " sets " + name + ", which has no variable block." + offer(name, slices.Sorted(maps.Keys(variables))),
			})
		}
	}
	d.context.Variables["var"] = cty.ObjectVal(variables)
}

func (d *decoder) readInputs(options Options) map[string]given {
	inputs := map[string]given{}
	for _, file := range options.VarFiles {
		bodies, _, problems := d.parse(file, file.Path)
		if d.problems = append(d.problems, problems...); problems.HasErrors() {
			continue
		}
		for _, body := range bodies {
			d.check(body, schema{attributes: slices.Collect(maps.Keys(body.Attributes))})
			for name, s := range d.evaluate(body.Attributes) {
				inputs[name] = given{origin: file.Path, value: &s.value}
			}
		}
	}
	for name, text := range options.Vars {
		inputs[name] = given{origin: "--var", text: text}
	}
	return inputs
}

func (d *decoder) variable(block *hclsyntax.Block, input given, isGiven bool) cty.Value {
	d.check(block.Body, schema{attributes: []string{"default", "type", "description"}})
	name, attributes := block.Labels[0], block.Body.Attributes
	var problems hcl.Diagnostics
	kind, v := cty.DynamicPseudoType, cty.DynamicVal
	if attribute := attributes["type"]; attribute != nil {
		kind, problems = typeexpr.TypeConstraint(attribute.Expr)
		d.problems = append(d.problems, problems...)
	}
	if attribute := attributes["default"]; attribute != nil {
		v, problems = attribute.Expr.Value(d.context)
		d.problems = append(d.problems, problems...)
	} else if !isGiven {
		d.errorf(block.DefRange(), "Variable not set", "It has no default: pass --var %[1]s=VALUE or set MCPCTL_VAR_%[1]s.", name)
	}
	if kind == cty.DynamicPseudoType && v.Type().IsPrimitiveType() && input.value == nil {
		kind = v.Type()
	}
	origin := "The default"
	if isGiven {
		isText := kind.IsPrimitiveType() || kind == cty.DynamicPseudoType && v.Type() == cty.DynamicPseudoType
		origin, v = "The value from "+input.origin, d.inputValue(input, isText)
	}
	converted, err := convert.Convert(v, kind)
	if err != nil {
		d.errorf(block.DefRange(), "Invalid variable", "%s does not fit: %v.", origin, err)
		return cty.DynamicVal
	}
	return converted
}

// inputValue takes text as it is, and reads a list or a map as an HCL expression.
func (d *decoder) inputValue(input given, isText bool) cty.Value {
	if input.value != nil {
		return *input.value
	}
	if isText {
		return cty.StringVal(input.text)
	}
	bodies, _, problems := d.parse(Source{Content: []byte("value = " + input.text)}, input.origin)
	if d.problems = append(d.problems, problems...); problems.HasErrors() {
		return cty.DynamicVal
	}
	v, problems := bodies[0].Attributes["value"].Expr.Value(d.context)
	d.problems = append(d.problems, problems...)
	return v
}

// declareLocals binds local.*, each after the locals that it uses.
func (d *decoder) declareLocals(blocks []*hclsyntax.Block) {
	declared := hclsyntax.Attributes{}
	for _, block := range blocks {
		d.check(block.Body, schema{attributes: slices.Collect(maps.Keys(block.Body.Attributes))})
		d.mergeAttributes(declared, block.Body.Attributes)
	}
	values, started := map[string]cty.Value{}, map[string]bool{}
	var bind func(attribute *hclsyntax.Attribute) cty.Value
	bind = func(attribute *hclsyntax.Attribute) cty.Value {
		if v, done := values[attribute.Name]; done {
			return v
		}
		if started[attribute.Name] {
			d.errorf(attribute.NameRange, "Circular local", "local.%s depends on itself.", attribute.Name)
			return cty.DynamicVal
		}
		started[attribute.Name] = true
		used := map[string]cty.Value{}
		for _, traversal := range attribute.Expr.Variables() {
			if other := declared[stepAfter("local", traversal)]; other != nil {
				used[other.Name] = bind(other)
			}
		}
		context := d.context.NewChild()
		context.Variables = map[string]cty.Value{"local": cty.ObjectVal(used)}
		v, problems := attribute.Expr.Value(context)
		d.problems = append(d.problems, problems...)
		values[attribute.Name] = v
		return v
	}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		bind(declared[name])
	}
	d.context.Variables["local"] = cty.ObjectVal(values)
}

// stepAfter returns x for root.x and root["x"], or "".
func stepAfter(root string, traversal hcl.Traversal) string {
	if len(traversal) < 2 || traversal.RootName() != root {
		return ""
	}
	switch step := traversal[1].(type) {
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString()
		}
	}
	return ""
}

// explainMissingName rewrites hcl's "this object does not have an attribute" for var.x,
// local.x and the like, to say which names there are.
func (s *scope) explainMissingName(problem *hcl.Diagnostic) {
	expression, ok := problem.Expression.(*hclsyntax.ScopeTraversalExpr)
	if !ok || problem.Summary != "Unsupported attribute" {
		return
	}
	root := expression.Traversal.RootName()
	name, names := stepAfter(root, expression.Traversal), s.context.Variables[root]
	if names.Type().IsObjectType() && !names.Type().HasAttribute(name) {
		problem.Summary = "Unknown name"
		problem.Detail = "There is no " + root + "." + name + "." + offer(name, slices.Sorted(maps.Keys(names.Type().AttributeTypes())))
	}
}

func (d *decoder) mergeAttributes(into, more hclsyntax.Attributes) {
	for name, attribute := range more {
		if first := into[name]; first != nil {
			d.errorf(attribute.NameRange, "Duplicate attribute", "%s is already set at %s:%d.", name, first.NameRange.Filename, first.NameRange.Start.Line)
		} else {
			into[name] = attribute
		}
	}
}
