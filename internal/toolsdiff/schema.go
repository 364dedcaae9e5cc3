package toolsdiff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcpctl/internal/value"
)

// direction says which way values flow. An input breaks callers when it admits less, and an
// output when it admits more.
type direction int

const (
	input direction = iota
	output
)

const (
	maxDepth = 100
	maxSteps = 200_000
)

type comparison struct {
	old, current side
	direction    direction
	// sameDefinitions is set if a reference means the same on both sides.
	sameDefinitions bool
	// open holds the pairs of references that are being compared, so that recursion ends.
	open  map[string]bool
	steps int
	depth int
}

func compareSchemas(path string, was, is value.Value, flow direction) []Detail {
	c := &comparison{direction: flow, open: map[string]bool{}, steps: maxSteps}
	c.old, c.current = side{asObject(was), &c.steps}, side{asObject(is), &c.steps}
	c.sameDefinitions = was.At("$defs").Equal(is.At("$defs")) && was.At("definitions").Equal(is.At("definitions"))
	details := c.schemas(path, c.old.root, c.current.root)
	if c.steps < 0 {
		return []Detail{{Path: path, What: "changed, and is too complex to compare", Breaking: true}}
	}
	// The branches of a union each repeat what they have in common.
	seen := map[string]bool{}
	return slices.DeleteFunc(details, func(d Detail) bool {
		key := string(d.After.AppendJSON(d.Before.AppendJSON([]byte(d.Path + d.What))))
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// asObject spells out that a tool's arguments and structured result are objects.
func asObject(schema value.Value) value.Value {
	if schema.At("type").Kind != value.KindNull {
		return schema
	}
	return append(schema.Fields.Without("type"), value.Field{Key: "type", Value: value.String("object")}).Value()
}

func (c *comparison) narrowed(path, what string, was, is value.Value) Detail {
	return Detail{path, what, c.direction == input, was, is}
}

func (c *comparison) widened(path, what string, was, is value.Value) Detail {
	return Detail{path, what, c.direction == output, was, is}
}

func (c *comparison) schemas(path string, was, is value.Value) []Detail {
	if c.depth++; c.depth > maxDepth {
		c.steps = -1
	}
	defer func() { c.depth-- }()
	if c.steps < 0 || was.Equal(is) && (c.sameDefinitions || was.Kind != value.KindMap) {
		return nil
	}
	old, current := c.old.shapeOf(was), c.current.shapeOf(is)
	var details []Detail
	for _, key := range keysOf(old.notes, current.notes) {
		details = append(details, c.keyword(path, key, old.notes, current.notes)...)
	}
	if len(old.refs) > 0 && len(current.refs) > 0 {
		pair := string(is.AppendCanonical(was.AppendCanonical(nil)))
		if c.open[pair] {
			return details
		}
		c.open[pair] = true
		defer delete(c.open, pair)
	}
	for _, v := range uncovered(old.values, current) {
		details = append(details, c.narrowed(path, "value no longer allowed", v, value.Value{}))
	}
	for _, v := range uncovered(current.values, old) {
		details = append(details, c.widened(path, "value now allowed", value.Value{}, v))
	}
	return append(details, c.unions(path, old, current)...)
}

// uncovered returns the values that the other shape does not surely admit.
func uncovered(values []value.Value, other shape) []value.Value {
	listed := map[string]bool{}
	for _, v := range other.values {
		listed[string(v.AppendCanonical(nil))] = true
	}
	return slices.DeleteFunc(slices.Clone(values), func(v value.Value) bool {
		return listed[string(v.AppendCanonical(nil))] || slices.ContainsFunc(other.branches, func(b branch) bool {
			return covers(b.kind, typeOf(v)) && !slices.ContainsFunc(b.keywords, func(f value.Field) bool { return isRule(f.Key) })
		})
	})
}

// unions finds, for each branch that a caller relies on, the closest one on the other side. A
// caller relies on every old input being taken, and on every new output being an old one.
func (c *comparison) unions(path string, old, current shape) (details []Detail) {
	relied, offered := old.branches, current.branches
	if c.direction == output {
		relied, offered = offered, relied
	}
	report := func(b branch, isOld bool) {
		what := "type"
		if other := map[bool]shape{true: current, false: old}[isOld]; slices.ContainsFunc(other.branches, func(o branch) bool { return o.kind == b.kind }) {
			what = "another form of type"
		}
		if isOld {
			details = append(details, c.narrowed(path, what+" no longer allowed", value.String(b.kind), value.Value{}))
		} else {
			details = append(details, c.widened(path, what+" now allowed", value.Value{}, value.String(b.kind)))
		}
	}
	matched := make([]bool, len(offered))
	for _, needed := range relied {
		best, closest := -1, []Detail(nil)
		for i, candidate := range offered {
			if c.steps--; c.steps < 0 || !covers(candidate.kind, needed.kind) && !covers(needed.kind, candidate.kind) {
				continue
			}
			was, is := needed, candidate
			if c.direction == output {
				was, is = is, was
			}
			found := c.branches(path, was, is)
			if best < 0 || cmp.Or(countBreaking(found)-countBreaking(closest), len(found)-len(closest)) < 0 {
				best, closest = i, found
			}
		}
		if best < 0 {
			report(needed, c.direction == input)
			continue
		}
		matched[best], details = true, append(details, closest...)
	}
	for i, spare := range offered {
		if !matched[i] {
			report(spare, c.direction == output)
		}
	}
	return details
}

func (c *comparison) branches(path string, old, current branch) (details []Detail) {
	if was, is := value.String(old.kind), value.String(current.kind); !covers(current.kind, old.kind) {
		details = append(details, c.narrowed(path, "narrower type", was, is))
	} else if old.kind != current.kind {
		details = append(details, c.widened(path, "wider type", was, is))
	}
	was, is := old.keywords.Value(), current.keywords.Value()
	details = append(details, c.properties(path, was, is)...)
	details = append(details, c.items(path, was, is)...)
	for _, key := range keysOf(old.keywords, current.keywords) {
		details = append(details, c.keyword(path, key, old.keywords, current.keywords)...)
	}
	return details
}

func index(fields value.Map) map[string]value.Value {
	indexed := make(map[string]value.Value, len(fields))
	for _, field := range fields {
		indexed[field.Key] = field.Value
	}
	return indexed
}

func requiredOf(schema value.Value) map[string]bool {
	required := map[string]bool{}
	for _, name := range schema.At("required").Items {
		required[name.Text] = true
	}
	return required
}

func (c *comparison) properties(path string, was, is value.Value) (details []Detail) {
	old, current := index(was.At("properties").Fields), index(is.At("properties").Fields)
	wasRequired, isRequired := requiredOf(was), requiredOf(is)
	names := keysOf(was.At("properties").Fields, is.At("properties").Fields)
	for _, name := range slices.Concat(was.At("required").Items, is.At("required").Items) {
		names = append(names, name.Text)
	}
	var none value.Value
	for _, name := range sortedUnion(names, nil) {
		place := path + "." + name
		before, had := old[name]
		after, has := current[name]
		switch {
		case had && !has:
			details = append(details, Detail{Path: place, What: "field removed", Breaking: true})
			continue
		case has && !had && isRequired[name] && !wasRequired[name]:
			details = append(details, c.narrowed(place, "new required field", none, after))
			continue
		case has && !had:
			details = append(details, Detail{Path: place, What: "new optional field", After: after})
		default:
			details = append(details, c.schemas(place, before, after)...)
		}
		if isRequired[name] && !wasRequired[name] {
			details = append(details, c.narrowed(place, "now required", none, none))
		} else if wasRequired[name] && !isRequired[name] {
			details = append(details, c.widened(place, "now optional", none, none))
		}
	}
	others := c.schemas(path+".*", was.At("additionalProperties"), is.At("additionalProperties"))
	// A reader of an output ignores fields that it does not know.
	if c.direction == output && was.At("additionalProperties").Text == "false" {
		for i := range others {
			others[i].Breaking = false
		}
	}
	return append(details, others...)
}

func (c *comparison) items(path string, was, is value.Value) (details []Detail) {
	split := func(schema value.Value) (tuple []value.Value, rest value.Value) {
		if items := schema.At("items"); items.Kind == value.KindList {
			return items.Items, schema.At("additionalItems")
		}
		return schema.At("prefixItems").Items, schema.At("items")
	}
	oldTuple, oldRest := split(was)
	newTuple, newRest := split(is)
	for i := range max(len(oldTuple), len(newTuple)) {
		before, after := oldRest, newRest
		if i < len(oldTuple) {
			before = oldTuple[i]
		}
		if i < len(newTuple) {
			after = newTuple[i]
		}
		details = append(details, c.schemas(fmt.Sprintf("%s[%d]", path, i), before, after)...)
	}
	return append(details, c.schemas(path+"[]", oldRest, newRest)...)
}

// keyword compares one keyword that properties and items do not.
func (c *comparison) keyword(path, key string, old, current value.Map) []Detail {
	was, is := effective(key, old), effective(key, current)
	switch key {
	case "properties", "required", "additionalProperties", "items", "prefixItems", "additionalItems":
		return nil
	}
	if was.Equal(is) {
		// These rules are compared as written, so a reference in one may hide a change.
		if isRule(key) && !c.sameDefinitions && strings.Contains(string(was.AppendJSON(nil)), `"$ref":"#`) {
			return []Detail{{Path: path, What: key + " may have changed with the definitions", Breaking: true}}
		}
		return nil
	}
	if !isRule(key) {
		return []Detail{plainChange(path+"."+key, key, was, is)}
	}
	// tighter is positive if the rule admits less now, and negative if it admits more.
	tighter := 0
	before, beforeErr := strconv.ParseFloat(was.Text, 64)
	after, afterErr := strconv.ParseFloat(is.Text, 64)
	switch numeric := beforeErr == nil && afterErr == nil; {
	case was.Kind == value.KindNull:
		tighter = 1
	case is.Kind == value.KindNull:
		tighter = -1
	case numeric && strings.Contains(strings.ToLower(key), "min"):
		tighter = cmp.Compare(after, before)
	case numeric && strings.Contains(strings.ToLower(key), "max"):
		tighter = cmp.Compare(before, after)
	}
	switch {
	case tighter > 0:
		return []Detail{c.narrowed(path, "stricter "+key, was, is)}
	case tighter < 0:
		return []Detail{c.widened(path, "looser "+key, was, is)}
	default:
		return []Detail{{path, "different " + key, true, was, is}}
	}
}

// effective returns a keyword's value, or null where that says no more than its absence.
func effective(key string, keywords value.Map) value.Value {
	v, _ := keywords.Get(key)
	switch key {
	case "minLength", "minItems", "minProperties", "uniqueItems":
		if v.Text == "0" || v.Text == "false" {
			return value.Value{}
		}
	case "propertyNames":
		if len(v.Fields) == 1 && v.At("type").Text == "string" {
			return value.Value{}
		}
	}
	return v
}
