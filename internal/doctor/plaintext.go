package doctor

import (
	"slices"
	"strconv"
	"strings"

	"mcpctl/internal/inventory"
	"mcpctl/internal/mask"
	"mcpctl/internal/value"
	"mcpctl/plan"
)

// eachString visits the strings of an entry, and of the definition behind it. name is the key
// or the flag that a string is the value of.
func eachString(entry *inventory.Entry, visit func(path, name, text string)) {
	var walk func(path, name string, v value.Value)
	walk = func(path, name string, v value.Value) {
		if v.Kind == value.KindString {
			visit(path, name, v.Text)
		}
		for _, field := range v.Fields {
			walk(strings.TrimPrefix(path+"."+field.Key, "."), field.Key, field.Value)
		}
		flag := ""
		for i, item := range v.Items {
			if flag != "--digest" {
				walk(path+"["+strconv.Itoa(i)+"]", flag, item)
			}
			flag = mask.FlagIn(item.Text)
		}
	}
	// These keys hold the names of variables.
	byName := entry.Provider.Entry.ByName
	walk("", "", entry.Raw.Without(byName.Env, byName.Bearer, byName.Headers).Value())
	if entry.Decoded != nil && entry.Definition != &entry.Decoded.Definition {
		walk("", "", plan.Describe(entry.Definition).Without("reads", "dependencies", "pass_env").Value())
	}
}

// plaintextPlaces names where an entry holds a secret itself, and not a reference to one.
func plaintextPlaces(entry *inventory.Entry) (places []string) {
	eachString(entry, func(path, name, text string) {
		if len(mask.SecretsIn(name, text)) > 0 {
			places = append(places, path)
		}
	})
	return places
}

// literalValues returns all that output must hide of an entry, should its server repeat it.
func literalValues(entry *inventory.Entry) (values []string) {
	eachString(entry, func(_, name, text string) { values = append(values, mask.SecretsIn(name, text)...) })
	for _, pair := range slices.Concat(entry.Definition.Env, entry.Definition.Headers) {
		if literal, ok := pair.Value.AsLiteral(); ok {
			values = append(values, literal)
		}
	}
	return values
}
