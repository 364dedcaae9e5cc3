package main

import (
	"reflect"
	"slices"

	"github.com/alecthomas/kong"

	"mcpctl/internal/fault"
)

// refuseEmpty keeps an unset shell variable from meaning "all", as in destroy --server "$NAME".
// An argument that may be empty has the tag anytext.
func refuseEmpty(parsed *kong.Context) error {
	for _, step := range parsed.Path {
		given, name := step.Positional, ""
		if step.Flag != nil {
			given, name = step.Flag.Value, "--"
		}
		if given != nil && !given.Tag.Has("anytext") && isEmpty(reflect.Indirect(given.Target)) {
			return fault.Usage.Errorf("the value of %s is empty", name+given.Name).WithHint("check that the variable in the command line is set, or leave it out")
		}
	}
	return nil
}

func isEmpty(target reflect.Value) bool {
	if list, ok := reflect.TypeAssert[[]string](target); ok {
		return len(list) == 0 || slices.Contains(list, "")
	}
	return target.Kind() == reflect.String && target.Len() == 0
}
