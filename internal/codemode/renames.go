package codemode

import (
	"slices"
	"strings"

	"mcpctl/bridge"
	"mcpctl/internal/toolsdiff"
	"mcpctl/internal/value"
)

// FlagRenames adds to diff, as breaking, each tool whose file or function gets another name
// because of a tool that came or went.
func FlagRenames(diff *toolsdiff.Diff, before, after []bridge.Item) {
	old := map[string][2]string{}
	files, functions := toolNames(before)
	for i, item := range before {
		old[item.Name] = [2]string{files[i], functions[i]}
	}
	files, functions = toolNames(after)
	for i, item := range after {
		was, stays := old[item.Name]
		for j, now := range [2]string{files[i], functions[i]} {
			if stays && was[j] != now {
				addBreak(diff, item.Name, toolsdiff.Detail{
					Path: [2]string{"file", "function"}[j], What: "renamed in code mode", Breaking: true,
					Before: value.String(was[j]), After: value.String(now),
				})
			}
		}
	}
}

func addBreak(diff *toolsdiff.Diff, tool string, detail toolsdiff.Detail) {
	at, found := slices.BinarySearchFunc(diff.Changes, tool, func(c toolsdiff.Change, tool string) int { return strings.Compare(c.Tool, tool) })
	if !found {
		diff.Changes = slices.Insert(diff.Changes, at, toolsdiff.Change{Tool: tool})
	}
	change := &diff.Changes[at]
	change.Kind, change.Details = toolsdiff.Changed, append(change.Details, detail)
	change.Breaking, diff.Breaking = true, true
}
