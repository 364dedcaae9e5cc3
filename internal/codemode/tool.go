package codemode

import (
	"cmp"
	"fmt"
	"strings"

	"mcpctl/bridge"
	"mcpctl/internal/codemode/typescript"
	"mcpctl/internal/value"
)

// tool is one tool of a server in the tree.
type tool struct {
	bridge.Item
	server         *server
	file, function string

	// render sets the rest.
	types           *typescript.Module
	source          []byte
	summary         string
	definitionBytes int
}

func (t *tool) path() string { return "servers/" + t.server.folder + "/tools/" + t.file + ".ts" }

func (t *tool) render() {
	definition := decode(t.Item)
	prefix := strings.ToUpper(t.function[:1]) + strings.TrimSuffix(t.function[1:], "_")
	t.types = typescript.ForTool(prefix, definition.At("inputSchema"), definition.At("outputSchema"))
	t.summary = summarize(definition)

	// The buffer serves first to measure what a model would be sent.
	out := make([]byte, 0, len(t.JSON)+512)
	sent := make(value.Map, 0, 3)
	for _, f := range definition.Fields {
		if f.Key == "name" || f.Key == "description" || f.Key == "inputSchema" {
			sent = append(sent, f)
		}
	}
	t.definitionBytes = len(sent.Value().AppendJSON(out))

	// No function's name holds a "$", so none can hide the runtime.
	out = append(out, notice+"import * as $ from \"#runtime\";\n\n"...)
	out = t.types.AppendDeclarations(out)
	out = typescript.AppendDoc(out, "", descriptionOf(definition), hints(definition.At("annotations")))
	parameter := "input: " + t.types.InputName
	if t.types.InputOptional {
		parameter += " = {}"
	}
	t.source = fmt.Appendf(out, `export async function %[1]s(%[2]s): Promise<%[3]s> {
  return $.call(%[4]s, input);
}
%[1]s.raw = (%[2]s) => $.callRaw(%[4]s, input);

$.runIfMain(import.meta, %[4]s);
`, t.function, parameter, t.types.OutputName, typescript.Quote(t.server.Name)+", "+typescript.Quote(t.Name))
}

func descriptionOf(item value.Value) string {
	return cmp.Or(strings.TrimSpace(item.At("description").Text), item.At("title").Text, item.At("annotations", "title").Text)
}

func hints(annotations value.Value) string {
	switch {
	case annotations.At("readOnlyHint").Text == "true":
		return "@readonly"
	case annotations.At("destructiveHint").Text == "true":
		return "@destructive"
	default:
		return ""
	}
}

// warnings gives one line for a tool, however much of it was not understood.
func (t *tool) warnings() []Warning {
	all := t.types.Warnings
	if len(all) == 0 {
		return nil
	}
	message := fmt.Sprintf("%s: tool %q: %s", t.server.Name, t.Name, all[0])
	if len(all) > 1 {
		message += fmt.Sprintf(" (and %d more)", len(all)-1)
	}
	return []Warning{{t.server.Name, message}}
}
