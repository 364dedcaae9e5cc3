package toolsdiff

import (
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcpctl/internal/value"
)

// shape is a schema in a form in which two spellings of one meaning are alike: a union of
// listed values and of branches with one type each.
type shape struct {
	// notes are the keywords that admit or refuse nothing, such as description and default.
	notes    value.Map
	values   []value.Value
	branches []branch
	// refs are the references that were followed.
	refs []string
}

type branch struct {
	// kind is a JSON Schema type, or anyType.
	kind     string
	keywords value.Map
}

const anyType = "any"

// side is one of the two schemas that are compared.
type side struct {
	root value.Value
	// steps counts down the work that is left, for both sides.
	steps *int
}

func (s side) shapeOf(schema value.Value) shape {
	var result shape
	keywords, possible := s.flatten(schema, &result.refs, 0)
	var rules value.Map
	for _, field := range keywords {
		if isRule(field.Key) {
			rules = append(rules, field)
		} else if field.Key != "$defs" && field.Key != "definitions" {
			result.notes = append(result.notes, field)
		}
	}
	if possible {
		s.spread(rules, &result, 0)
	}
	return result
}

// flatten follows $ref and joins allOf. It reports false for the schema that admits nothing.
func (s side) flatten(schema value.Value, refs *[]string, depth int) (value.Map, bool) {
	if *s.steps -= 1 + len(schema.Fields)/8; *s.steps < 0 || depth > maxDepth {
		*s.steps = -1
		return nil, true
	}
	keywords, possible := schema.Fields.Without("allOf"), schema.Kind != value.KindBool || schema.Text == "true"
	parts := schema.At("allOf").Items
	if target, ok := s.follow(schema.At("$ref").Text); ok {
		keywords, parts = keywords.Without("$ref"), append(slices.Clip(parts), target)
		*refs = append(*refs, schema.At("$ref").Text)
	}
	for _, part := range parts {
		more, ok := s.flatten(part, refs, depth+1)
		keywords, possible = join(keywords, more), possible && ok
	}
	return keywords, possible
}

func (s side) follow(ref string) (value.Value, bool) {
	pointer, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil || pointer != "" && pointer[0] != '/' {
		return value.Value{}, false
	}
	node := s.root
	for _, token := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(node.Items) {
			node = node.Items[i]
		} else {
			node = node.At(strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~"))
		}
	}
	return node, node.Kind != value.KindNull
}

// join returns the keywords of a schema that demands both a and b. Where two rules cannot be
// made one, the second goes under "allOf", which is compared as it is written.
func join(a, b value.Map) value.Map {
	joined := slices.Clone(a)
	for _, field := range b {
		have, present := joined.Get(field.Key)
		switch {
		case !present:
			joined = append(joined, field)
		case have.Equal(field.Value) || !isRule(field.Key):
		case field.Key == "required":
			joined.Set(field.Key, value.List(slices.Concat(have.Items, field.Value.Items)...))
		case field.Key == "properties":
			properties := slices.Clone(have.Fields)
			for _, property := range field.Value.Fields {
				if first, ok := properties.Get(property.Key); ok {
					property.Value = value.Map{{Key: "allOf", Value: value.List(first, property.Value)}}.Value()
				}
				properties.Set(property.Key, property.Value)
			}
			joined.Set(field.Key, properties.Value())
		default:
			joined.Set("allOf", value.List(append(slices.Clip(joined.Value().At("allOf").Items), value.Map{field}.Value())...))
		}
	}
	return joined
}

// spread adds a branch for each alternative and each type.
func (s side) spread(keywords value.Map, into *shape, depth int) {
	schema := keywords.Value()
	for _, union := range []string{"anyOf", "oneOf"} {
		if alternatives := schema.At(union).Items; len(alternatives) > 0 {
			for _, alternative := range alternatives {
				if own, possible := s.flatten(alternative, &into.refs, depth+1); possible && *s.steps >= 0 {
					s.spread(join(own, keywords.Without(union)), into, depth+1)
				}
			}
			return
		}
	}
	kinds := schema.At("type").Items
	if schema.At("type").Kind == value.KindString {
		kinds = []value.Value{schema.At("type")}
	}
	if len(kinds) > 0 && schema.At("nullable").Text == "true" {
		kinds = append(slices.Clip(kinds), value.String("null"))
	}
	values, listed := schema.At("enum").Items, schema.At("enum").Kind == value.KindList
	if constant, ok := keywords.Get("const"); ok {
		values, listed = []value.Value{constant}, true
	}
	switch {
	case listed:
		for _, v := range values {
			switch {
			case len(kinds) > 0 && !slices.ContainsFunc(kinds, func(kind value.Value) bool { return covers(kind.Text, typeOf(v)) }):
			case v.Kind == value.KindNull:
				into.branches = append(into.branches, branch{kind: "null"})
			default:
				into.values = append(into.values, v)
			}
		}
	case len(kinds) == 0:
		into.branches = append(into.branches, branch{anyType, keywords.Without("type", "nullable")})
	default:
		for _, kind := range kinds {
			own := slices.DeleteFunc(keywords.Without("type", "nullable"), func(field value.Field) bool { return !appliesTo(field.Key, kind.Text) })
			into.branches = append(into.branches, branch{kind.Text, own})
		}
	}
}

func typeOf(v value.Value) string {
	if number, _ := strconv.ParseFloat(v.Text, 64); v.Kind == value.KindNumber && number == math.Trunc(number) {
		return "integer"
	}
	return [...]string{value.KindNull: "null", value.KindBool: "boolean", value.KindNumber: "number", value.KindString: "string",
		value.KindList: "array", value.KindMap: "object"}[v.Kind]
}

// covers reports whether every value of the narrow type is also one of the wide type.
func covers(wide, narrow string) bool {
	return wide == narrow || wide == anyType || wide == "number" && narrow == "integer"
}

// ruleType returns the type that a keyword restricts, or "" for a keyword that is only a note.
func ruleType(keyword string) string {
	switch keyword {
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return "number"
	case "minLength", "maxLength", "pattern":
		return "string"
	case "items", "prefixItems", "additionalItems", "unevaluatedItems", "minItems", "maxItems", "uniqueItems", "contains", "minContains", "maxContains":
		return "array"
	case "properties", "required", "additionalProperties", "patternProperties", "unevaluatedProperties", "propertyNames",
		"minProperties", "maxProperties", "dependencies", "dependentRequired", "dependentSchemas":
		return "object"
	case "type", "nullable", "enum", "const", "anyOf", "oneOf", "allOf", "not", "if", "then", "else", "format", "$ref", "$dynamicRef", "$recursiveRef":
		return anyType
	default:
		return ""
	}
}

func isRule(keyword string) bool { return ruleType(keyword) != "" }

func appliesTo(keyword, kind string) bool {
	return !isRule(keyword) || covers(ruleType(keyword), kind) && (keyword != "format" || kind != "null")
}
