package spec

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"mcpctl/internal/value"
)

// decoder turns attributes into Go values. It collects problems instead of stopping at one,
// and returns a zero value for whatever is wrong.
type decoder struct {
	*scope
	problems hcl.Diagnostics
}

func (d *decoder) errorf(where hcl.Range, summary, format string, args ...any) {
	d.problems = append(d.problems, &hcl.Diagnostic{
		Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: &where,
	})
}

// schema lists what a body may hold. Blocks are mapped to whether they take a label.
type schema struct {
	attributes []string
	blocks     []blockSchema
}

type blockSchema struct {
	name     string
	labelled bool
}

// check reports what body holds against s, and returns the blocks that are in order.
func (d *decoder) check(body *hclsyntax.Body, s schema) []*hclsyntax.Block {
	blockNamed := func(name string) int {
		return slices.IndexFunc(s.blocks, func(b blockSchema) bool { return b.name == name })
	}
	for name, attribute := range body.Attributes {
		if blockNamed(name) >= 0 {
			d.errorf(attribute.NameRange, "Unsupported attribute", "%s is a block: write it without the equals sign.", name)
		} else if !slices.Contains(s.attributes, name) {
			d.errorf(attribute.NameRange, "Unsupported attribute", "There is no attribute %q here.%s", name, offer(name, s.attributes))
		}
	}
	var valid []*hclsyntax.Block
	for _, block := range body.Blocks {
		switch i := blockNamed(block.Type); {
		case i < 0 && slices.Contains(s.attributes, block.Type):
			d.errorf(block.TypeRange, "Unsupported block", "%[1]s is an attribute: write %[1]s = { ... }.", block.Type)
		case i < 0:
			var names []string
			for _, b := range s.blocks {
				names = append(names, b.name)
			}
			d.errorf(block.TypeRange, "Unsupported block", "There is no block %q here.%s", block.Type, offer(block.Type, names))
		case s.blocks[i].labelled && len(block.Labels) != 1:
			d.errorf(block.DefRange(), "Wrong labels", `This block takes one name: %s "NAME" { ... }.`, block.Type)
		case !s.blocks[i].labelled && len(block.Labels) != 0:
			d.errorf(block.DefRange(), "Wrong labels", "A %s block takes no name.", block.Type)
		default:
			valid = append(valid, block)
		}
	}
	return d.distinct(valid)
}

// distinct drops, and reports, each block that repeats an earlier one's type and name.
func (d *decoder) distinct(blocks []*hclsyntax.Block) []*hclsyntax.Block {
	if len(blocks) < 2 {
		return blocks
	}
	seen := make(map[[2]string]*hclsyntax.Block, len(blocks))
	return slices.DeleteFunc(blocks, func(block *hclsyntax.Block) bool {
		key := [2]string{block.Type, strings.Join(block.Labels, "")}
		first := seen[key]
		if first == nil || block.Type == "locals" {
			seen[key] = block
			return false
		}
		d.errorf(block.DefRange(), "Duplicate block", "The same %s is already declared at %s:%d.",
			block.Type, first.TypeRange.Filename, first.TypeRange.Start.Line)
		return true
	})
}

// setting is an evaluated attribute, or an item of one. The zero setting is one that is not
// set: it is missing, null, or failed to evaluate.
type setting struct {
	name  string
	value cty.Value
	where hcl.Range
	isSet bool
}

type settings map[string]setting

func (d *decoder) evaluate(attributes hclsyntax.Attributes) settings {
	all := make(settings, len(attributes))
	for name, attribute := range attributes {
		v, problems := attribute.Expr.Value(d.context)
		d.problems = append(d.problems, problems...)
		if failed := problems.HasErrors() || !v.IsWhollyKnown(); failed || !v.IsNull() {
			all[name] = setting{name: name, value: v, where: attribute.Expr.Range(), isSet: !failed}
		}
	}
	return all
}

// flat checks and evaluates a block that holds only attributes.
func (d *decoder) flat(block *hclsyntax.Block, attributes ...string) settings {
	d.check(block.Body, schema{attributes: attributes})
	return d.evaluate(block.Body.Attributes)
}

// oneOf returns which of names is present, and reports none or several.
func (d *decoder) oneOf(block *hclsyntax.Block, all settings, names ...string) string {
	chosen := ""
	for _, name := range names {
		if s, present := all[name]; present && chosen != "" {
			d.errorf(s.where, "Conflicting attributes", "A %s has %s or %s, not both.", block.Type, chosen, name)
		} else if present {
			chosen = name
		}
	}
	if chosen == "" {
		d.errorf(block.DefRange(), "Missing attribute", "A %s needs one of: %s.", block.Type, strings.Join(names, ", "))
	}
	return chosen
}

func (d *decoder) invalid(s setting, format string, args ...any) {
	d.errorf(s.where, "Invalid "+s.name, format, args...)
}

func (d *decoder) text(s setting) Text {
	if !s.isSet {
		return nil
	}
	// 1.10 would arrive as "1.1".
	if s.value.Type() == cty.Number && !s.value.AsBigFloat().IsInt() {
		d.invalid(s, "Put a number with a fraction in quotes, so that its digits stay as written.")
		return nil
	}
	v, err := convert.Convert(s.value, cty.String)
	if err != nil {
		d.invalid(s, "Expected a string, not %s.", s.value.Type().FriendlyName())
		return nil
	}
	text, err := splitReferences(d.denormalize(v.AsString()), d.secrets)
	if err != nil {
		d.invalid(s, "%v.", err)
	} else if strings.ContainsRune(v.AsString(), 0) {
		d.invalid(s, "A string cannot hold a NUL character.")
	}
	return text
}

// literal is text where no reference may stand.
func (d *decoder) literal(s setting) string {
	if s.isSet && holdsReference(s.value) {
		d.invalid(s, "This is needed before any server starts, so it cannot be env() or a secret. Use a variable block.")
		return ""
	}
	literal, _ := d.text(s).AsLiteral()
	return literal
}

// word is a literal that may not be empty.
func (d *decoder) word(s setting) string {
	before := len(d.problems)
	word := d.literal(s)
	if s.isSet && word == "" && len(d.problems) == before {
		d.invalid(s, "It cannot be empty.")
	}
	return word
}

func choice[T ~string](d *decoder, s setting, fallback T, options ...T) T {
	chosen := T(d.word(s))
	if chosen == "" {
		return fallback
	}
	if !slices.Contains(options, chosen) {
		names := make([]string, len(options))
		for i, option := range options {
			names[i] = string(option)
		}
		d.invalid(s, "%q is not a choice.%s", chosen, offer(string(chosen), names))
		return fallback
	}
	return chosen
}

func (d *decoder) boolean(s setting, fallback bool) bool {
	if !s.isSet {
		return fallback
	}
	v, err := convert.Convert(s.value, cty.Bool)
	if holdsReference(s.value) {
		d.invalid(s, "%v.", errNeedsValue)
	} else if err != nil {
		d.invalid(s, "Expected true or false.")
	}
	return err == nil && v.True()
}

func (d *decoder) count(s setting, most int64) int {
	if !s.isSet {
		return 0
	}
	if v, err := convert.Convert(s.value, cty.Number); err == nil {
		if n, accuracy := v.AsBigFloat().Int64(); accuracy == big.Exact && n >= 1 && n <= most {
			return int(n)
		}
	}
	d.invalid(s, "Expected a whole number from 1 to %d.", most)
	return 0
}

// listOf decodes each item of a list, leaving out nulls. It is nil only if s is not set.
func listOf[T any](d *decoder, s setting, decode func(setting) T) []T {
	if !s.isSet {
		return nil
	}
	if kind := s.value.Type(); !kind.IsTupleType() && !kind.IsListType() && !kind.IsSetType() {
		d.invalid(s, `Expected a list, such as ["a", "b"].`)
		return nil
	}
	list := make([]T, 0, s.value.LengthInt())
	for _, item := range s.value.AsValueSlice() {
		if s.value = item; !item.IsNull() {
			list = append(list, decode(s))
		}
	}
	return list
}

// eachField visits a map in the order of its keys.
func (d *decoder) eachField(s setting, visit func(key string, field setting)) {
	if !s.isSet {
		return
	}
	if kind := s.value.Type(); !kind.IsObjectType() && !kind.IsMapType() {
		d.invalid(s, `Expected a map, such as { NAME = "value" }.`)
		return
	}
	for it := s.value.ElementIterator(); it.Next(); {
		key, field := s, s
		key.value, field.value = it.Element()
		if !field.value.IsNull() {
			visit(d.literal(key), field)
		}
	}
}

func (d *decoder) pairs(s setting) []Pair {
	var pairs []Pair
	d.eachField(s, func(key string, field setting) { pairs = append(pairs, Pair{key, d.text(field)}) })
	return pairs
}

// data decodes a value of any shape.
func (d *decoder) data(s setting) value.Value {
	switch kind := s.value.Type(); {
	case kind == cty.String:
		return value.String(d.literal(s))
	case kind == cty.Bool:
		return value.Bool(s.value.True())
	case kind == cty.Number:
		return value.Number(s.value.AsBigFloat().Text('f', -1))
	case kind.IsObjectType() || kind.IsMapType():
		return d.dataMap(s).Value()
	default:
		return value.List(listOf(d, s, d.data)...)
	}
}

func (d *decoder) dataMap(s setting) value.Map {
	var fields value.Map
	d.eachField(s, func(key string, field setting) { fields = append(fields, value.Field{Key: key, Value: d.data(field)}) })
	return fields
}
