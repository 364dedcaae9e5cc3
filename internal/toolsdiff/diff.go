// Package toolsdiff compares two lists of a server's tools by what they mean to a caller.
package toolsdiff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mcpctl/bridge"
	"mcpctl/internal/edit"
	"mcpctl/internal/value"
)

// Kind is what happened to a tool.
type Kind string

// The kinds of change. A tool is Reworded if only text for people and models differs.
const (
	Added    Kind = "added"
	Removed  Kind = "removed"
	Reworded Kind = "reworded"
	Changed  Kind = "changed"
)

// Diff is how one server's tools changed. Its JSON form is part of the output of commands.
type Diff struct {
	Server   string   `json:"server"`
	Breaking bool     `json:"breaking"`
	Changes  []Change `json:"changes"`
}

// Change is how one tool changed.
type Change struct {
	Tool     string   `json:"tool"`
	Kind     Kind     `json:"kind"`
	Breaking bool     `json:"breaking"`
	Details  []Detail `json:"details,omitempty"`
}

// Detail is one difference within a tool.
type Detail struct {
	// Path is such as "description" or "input.filters[].name".
	Path string `json:"path"`
	// What is in mcpctl's words, and holds none of the server's.
	What     string      `json:"what"`
	Breaking bool        `json:"breaking"`
	Before   value.Value `json:"before,omitzero"`
	After    value.Value `json:"after,omitzero"`
}

const (
	reworded = "reworded"
	newText  = "new text"
)

// Compare lists every tool whose digest differs, by name. It errs towards breaking where it
// cannot tell.
func Compare(server string, before, after []bridge.Item) Diff {
	old, current := byName(before), byName(after)
	diff := Diff{Server: server, Changes: []Change{}}
	for _, name := range sortedUnion(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(current))) {
		change := Change{Tool: name}
		switch was, is := old[name], current[name]; {
		case is == nil:
			change.Kind, change.Breaking = Removed, true
		case was == nil:
			change.Kind = Added
			tool, _ := edit.Decode(edit.JSON, is)
			change.Details = unseenWording(value.Value{}, tool, nil)
		case string(was) == string(is) || bridge.ToolDigest(was) == bridge.ToolDigest(is):
			continue
		default:
			change.Kind, change.Details = Reworded, compareTools(was, is)
			change.Breaking = countBreaking(change.Details) > 0
			if slices.ContainsFunc(change.Details, func(d Detail) bool { return d.What != reworded && d.What != newText }) {
				change.Kind = Changed
			}
		}
		diff.Changes, diff.Breaking = append(diff.Changes, change), diff.Breaking || change.Breaking
	}
	return diff
}

func byName(items []bridge.Item) map[string][]byte {
	named := make(map[string][]byte, len(items))
	for _, item := range items {
		named[item.Name] = item.JSON
	}
	return named
}

func compareTools(before, after []byte) (details []Detail) {
	old, oldErr := edit.Decode(edit.JSON, before)
	current, currentErr := edit.Decode(edit.JSON, after)
	if oldErr != nil || currentErr != nil {
		return []Detail{{Path: "definition", What: "cannot be compared", Breaking: true}}
	}
	for _, key := range keysOf(old.Fields, current.Fields) {
		switch was, is := old.At(key), current.At(key); {
		case was.Equal(is):
		case key == "inputSchema":
			details = append(details, compareSchemas("input", was, is, input)...)
		case key == "outputSchema" && was.Kind == value.KindNull:
			details = append(details, Detail{Path: "output", What: "now described"})
		case key == "outputSchema" && is.Kind == value.KindNull:
			details = append(details, Detail{Path: "output", What: "no longer described", Breaking: true})
		case key == "outputSchema":
			details = append(details, compareSchemas("output", was, is, output)...)
		case key == "annotations" || key == "execution":
			for _, inner := range keysOf(was.Fields, is.Fields) {
				if !was.At(inner).Equal(is.At(inner)) {
					detail := plainChange(key+"."+inner, inner, was.At(inner), is.At(inner))
					detail.Breaking = inner == "taskSupport" && detail.After.Text == "required"
					details = append(details, detail)
				}
			}
		default:
			details = append(details, plainChange(key, key, was, is))
		}
	}
	details = append(details, unseenWording(old, current, details)...)
	if len(details) == 0 {
		return []Detail{{Path: "definition", What: "written differently, with the same meaning"}}
	}
	return details
}

func isWording(key string) bool {
	return key == "description" || key == "title" || key == "examples" || key == "$comment"
}

func plainChange(path, key string, was, is value.Value) Detail {
	if isWording(key) {
		return Detail{Path: path, What: reworded, Before: was, After: is}
	}
	return Detail{Path: path, What: "changed", Before: was, After: is}
}

// unseenWording finds the new text that no detail shows yet. A model reads all of a definition,
// also the parts that mean nothing to a validator.
func unseenWording(old, current value.Value, shown []Detail) (details []Detail) {
	seen := map[string]bool{}
	note := func(_ []string, text value.Value) { seen[text.Text] = true }
	walkWording(nil, old, note)
	for _, detail := range shown {
		seen[detail.After.Text] = true
		walkWording(nil, detail.After, note)
	}
	walkWording(nil, current, func(path []string, text value.Value) {
		if !seen[text.Text] {
			place := strings.NewReplacer("inputSchema", "input", "outputSchema", "output", ".properties.", ".").Replace(strings.Join(path, "."))
			details, seen[text.Text] = append(details, Detail{Path: place, What: newText, After: text}), true
		}
	})
	return details
}

func walkWording(path []string, node value.Value, visit func(path []string, text value.Value)) {
	for _, item := range node.Items {
		walkWording(path, item, visit)
	}
	for _, field := range slices.SortedFunc(slices.Values(node.Fields), func(a, b value.Field) int { return cmp.Compare(a.Key, b.Key) }) {
		if isWording(field.Key) && field.Value.Kind == value.KindString {
			visit(append(path, field.Key), field.Value)
		} else {
			walkWording(append(path, field.Key), field.Value, visit)
		}
	}
}

func keysOf(a, b value.Map) []string {
	keys := make([]string, 0, len(a)+len(b))
	for _, field := range slices.Concat(a, b) {
		keys = append(keys, field.Key)
	}
	return sortedUnion(keys, nil)
}

func sortedUnion(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func countBreaking(details []Detail) (count int) {
	for _, detail := range details {
		if detail.Breaking {
			count++
		}
	}
	return count
}
