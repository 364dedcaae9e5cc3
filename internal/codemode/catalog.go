package codemode

import (
	"fmt"
	"strings"

	"mcpctl/bridge"
	"mcpctl/internal/codemode/typescript"
	"mcpctl/internal/display"
	"mcpctl/internal/value"
)

const catalogVersion = 1

// renderCatalog gives each item one line that names its server, so that grep is a search.
func renderCatalog(servers []*server) []byte {
	var tools, resources, prompts []string
	for _, s := range servers {
		for _, t := range s.tools {
			summary := t.summary
			if t.file != t.Name {
				summary = "(" + t.Name + ") " + summary
			}
			tools = append(tools, typescript.Quote(s.folder+"/"+t.file)+": "+typescript.Quote(summary))
		}
		for _, item := range s.Resources {
			resources = append(resources, s.row(item, func(resource value.Value) value.Field {
				return value.Field{Key: "uri", Value: value.String(resource.At("uri").Text)}
			}))
		}
		for _, item := range s.Prompts {
			prompts = append(prompts, s.row(item, promptArguments))
		}
	}
	lines := func(rows []string) string {
		if len(rows) == 0 {
			return ""
		}
		return "\n" + strings.Join(rows, ",\n") + "\n"
	}
	return fmt.Appendf(nil, "{\n\"format_version\": %d,\n\"tools\": {%s},\n\"resources\": [%s],\n\"prompts\": [%s]\n}\n",
		catalogVersion, lines(tools), lines(resources), lines(prompts))
}

// row describes a resource or a prompt, with the field that it takes to ask for it.
func (s *server) row(item bridge.Item, usage func(value.Value) value.Field) string {
	definition := decode(item)
	return display.Line(string(value.Map{
		{Key: "server", Value: value.String(s.Name)}, {Key: "name", Value: value.String(item.Name)},
		usage(definition), {Key: "summary", Value: value.String(summarize(definition))},
	}.Value().AppendJSON(nil)))
}

func promptArguments(prompt value.Value) value.Field {
	var names []string
	for _, argument := range prompt.At("arguments").Items {
		name := argument.At("name").Text
		if argument.At("required").Text != "true" {
			name += "?"
		}
		names = append(names, name)
	}
	return value.Field{Key: "arguments", Value: value.Strings(names)}
}

// summarize returns the first sentence of an item's description, cut at a word if it is long.
func summarize(item value.Value) string {
	const longest = 80
	paragraph, _, _ := strings.Cut(strings.ReplaceAll(descriptionOf(item), "\r", ""), "\n\n")
	var sentence []rune
	for word := range strings.FieldsSeq(paragraph) {
		if len(sentence) > 0 {
			sentence = append(sentence, ' ')
		}
		start := len(sentence)
		if sentence = append(sentence, []rune(word)...); len(sentence) > longest {
			if start < longest/2 { // Some languages have no spaces.
				start = longest
			}
			return strings.TrimSpace(string(sentence[:start])) + "…"
		}
		// A second dot, as in "e.g.", marks an abbreviation.
		if strings.HasSuffix(word, ".") && strings.Count(word, ".") == 1 {
			break
		}
	}
	return strings.TrimSuffix(string(sentence), ".")
}
