package plugins

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mcpctl/spec"
)

const (
	rootName     = "CLAUDE_PLUGIN_ROOT"
	dataName     = "CLAUDE_PLUGIN_DATA"
	rootVariable = "${" + rootName + "}"
	optionPrefix = "user_config."
)

// substituter fills in the variables of a plugin's servers, and remembers its first error.
type substituter struct {
	*Plugin
	// usesFiles is set once a string has named the plugin's files or data.
	usesFiles bool
	// asked has the options that were named.
	asked []string
	err   error
}

// text never looks into a value that it has put in, so a value stays what it is.
func (s *substituter) text(written string) (text spec.Text) {
	for {
		literal, rest, found := strings.Cut(written, "${")
		end := closingBrace(rest)
		if !found || end < 0 {
			return text.Append(spec.Part{Literal: written})
		}
		text = text.Append(spec.Part{Literal: literal}).Append(s.variable(rest[:end])...)
		written = rest[end+1:]
	}
}

// closingBrace skips the variables inside a default.
func closingBrace(s string) int {
	depth := 0
	for i := range len(s) {
		switch {
		case strings.HasPrefix(s[i:], "${"):
			depth++
		case s[i] == '}' && depth == 0:
			return i
		case s[i] == '}':
			depth--
		}
	}
	return -1
}

func (s *substituter) variable(inner string) spec.Text {
	name, fallback, hasFallback := strings.Cut(inner, ":-")
	key, isOption := strings.CutPrefix(name, optionPrefix)
	switch value, builtin := s.builtin(name); {
	case builtin:
		s.usesFiles = s.usesFiles || name == rootName || name == dataName
		return spec.Literal(value)
	case isOption:
		s.asked = append(s.asked, key)
		text, set := s.option(key)
		if option, declared := s.pin.Options[key]; !set && hasFallback {
			return s.text(fallback)
		} else if !set && (option.Required || !declared) && s.err == nil {
			s.err = BadConfig.Errorf("it needs a value for %q", key).
				WithHint(`add config = { %s = "…" } to its block; for a secret, use env("NAME") as the value`, key)
		}
		return text
	case !spec.IsVariableName(name):
		return spec.Literal("${" + inner + "}")
	case !hasFallback && name == "CLAUDE_PROJECT_DIR":
		// Only Claude Code sets it. The others start a server in the project.
		return spec.Text{{Env: name, Default: new(".")}}
	case !hasFallback:
		return spec.EnvRef(name)
	}
	literal, isLiteral := s.text(fallback).AsLiteral()
	if !isLiteral && s.err == nil {
		s.err = Invalid.Errorf("the default of ${%s} refers to another variable", name).WithHint("declare that server in a server block")
	}
	return spec.Text{{Env: name, Default: &literal}}
}

func (s *substituter) pairs(written map[string]string) (pairs []spec.Pair) {
	for _, name := range slices.Sorted(maps.Keys(written)) {
		pairs = append(pairs, spec.Pair{Name: name, Value: s.text(written[name])})
	}
	return pairs
}

func (p *Plugin) builtin(name string) (string, bool) {
	switch name {
	case rootName:
		return p.store.root(p.Files), true
	case dataName:
		return p.store.data(p.Files.Name), true
	case "PLUGIN_NAME":
		return cmp.Or(p.pin.Name, p.Block.Name), true
	case "PLUGIN_VERSION":
		return cmp.Or(p.pin.Version, p.pin.Commit[:min(len(p.pin.Commit), 12)], "unknown"), true
	default:
		return "", false
	}
}

// option returns the block's value for a key, or else the plugin's default.
func (p *Plugin) option(key string) (spec.Text, bool) {
	if i := slices.IndexFunc(p.Block.Config, func(pair spec.Pair) bool { return pair.Name == key }); i >= 0 {
		return p.Block.Config[i].Value, true
	}
	if fallback := p.pin.Options[key].Default; fallback != nil {
		return spec.Literal(*fallback), true
	}
	return nil, false
}

// replacements are the pairs of old and new text for skills, commands and agents. A model reads
// those, so they get no option that is sensitive or a reference.
func (p *Plugin) replacements() (pairs []string) {
	for _, name := range []string{rootName, dataName, "PLUGIN_NAME", "PLUGIN_VERSION"} {
		value, _ := p.builtin(name)
		pairs = append(pairs, "${"+name+"}", value)
	}
	for _, key := range slices.Sorted(maps.Keys(p.pin.Options)) {
		text, set := p.option(key)
		if value, isLiteral := text.AsLiteral(); set && isLiteral && !p.pin.Options[key].Sensitive {
			pairs = append(pairs, "${"+optionPrefix+key+"}", value)
		}
	}
	// Claude Code's names for the tools of a plugin that it has installed itself.
	for _, server := range slices.Sorted(maps.Keys(p.pin.Servers)) {
		pairs = append(pairs, "mcp__plugin_"+cmp.Or(p.pin.Name, p.Block.Name)+"_"+server+"__", "mcp__"+Prefixed(p.Block.Name, server)+"__")
	}
	return pairs
}
