package registry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpctl/internal/display"
	"mcpctl/spec"
)

// form fills an entry's inputs from a server block, and collects the required ones that it lacks.
type form struct {
	given   []spec.Pair
	passEnv []string
	// spent holds the names in given that filled a {variable}. The server does not get those too.
	spent   map[string]bool
	missing []missingInput
}

type missingInput struct{ name, description, remedy string }

func newForm(definition spec.Definition) *form {
	return &form{given: definition.Env, passEnv: definition.PassEnv, spent: map[string]bool{}}
}

func (f *form) lack(name string, input Input, remedy string, args ...any) {
	if !slices.ContainsFunc(f.missing, func(m missingInput) bool { return m.name == name }) {
		f.missing = append(f.missing, missingInput{name, input.Description, fmt.Sprintf(remedy, args...)})
	}
}

func (f *form) lackEnv(name string, input Input) {
	f.lack(name, input, "env = { %s = %s }", name, example(name, input))
}

func example(name string, input Input) string {
	if input.Secret {
		return fmt.Sprintf("env(%q)", strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
	}
	return `"..."`
}

func (f *form) err(server *Server) error {
	if len(f.missing) == 0 {
		return nil
	}
	var names, remedies []string
	for _, input := range f.missing {
		if input.description != "" {
			input.name += " (" + strings.TrimSuffix(input.description, ".") + ")"
		}
		names, remedies = append(names, input.name), append(remedies, input.remedy)
	}
	return InputMissing.Errorf("%s needs %s", server.label(), display.Line(strings.Join(names, ", "))).
		WithHint("add to the server block: %s", display.Line(strings.Join(remedies, "; ")))
}

// preset returns the value that the entry itself gives an input, if it is complete.
func (f *form) preset(input Input, inArgs bool) (spec.Text, bool) {
	if input.Value == "" {
		input.Value = input.Default
	}
	if input.Value == "" {
		return nil, false
	}
	return f.template(input, inArgs)
}

// template fills each {variable} of input's value from the block's env, or with its default.
// Any process can read arguments, so those take no secret and no reference from env.
func (f *form) template(input Input, inArgs bool) (spec.Text, bool) {
	var text spec.Text
	var spent []string
	complete := true
	for rest := input.Value; rest != ""; {
		before, after, found := strings.Cut(rest, "{")
		name, tail, closed := strings.Cut(after, "}")
		variable, declared := input.Variables[name]
		if !closed || !declared {
			if found {
				before += "{"
			}
			text, rest = text.Append(spec.Part{Literal: before}), after
			continue
		}
		text, rest = text.Append(spec.Part{Literal: before}), tail
		value, given := lookUp(f.given, name, false)
		_, isLiteral := value.AsLiteral()
		switch preset := cmp.Or(variable.Value, variable.Default); {
		case inArgs && (given && !isLiteral || variable.Secret && (given || input.Required)):
			complete = false
			f.lack(name, variable, "args = [...] with %s, as only args puts a secret or a reference on the command line", strings.TrimSpace(input.Name+" "+input.Value))
		case given:
			text, spent = text.Append(value...), append(spent, name)
		case preset != "":
			text = text.Append(spec.Part{Literal: preset})
		default:
			complete = false
			if input.Required || variable.Required && input.Type == "" {
				f.lackEnv(name, variable)
			}
		}
	}
	for _, name := range spent {
		f.spent[name] = f.spent[name] || complete
	}
	return text, complete
}

func lookUp(pairs []spec.Pair, name string, anyCase bool) (spec.Text, bool) {
	for _, pair := range pairs {
		if pair.Name == name || anyCase && strings.EqualFold(pair.Name, name) {
			return pair.Value, true
		}
	}
	return nil, false
}

// environment returns the block's env with the entry's presets. It comes after all other inputs.
func (f *form) environment(inputs []Input) []spec.Pair {
	var env []spec.Pair
	for _, input := range inputs {
		_, given := lookUp(f.given, input.Name, false)
		_, repeated := lookUp(env, input.Name, false)
		if given || repeated || slices.Contains(f.passEnv, input.Name) || input.Name == "" || strings.ContainsAny(input.Name, "=\x00") {
			continue
		}
		lacking := len(f.missing)
		if value, ok := f.preset(input, false); ok {
			env = append(env, spec.Pair{Name: input.Name, Value: value})
		} else if input.Required && len(f.missing) == lacking {
			f.lackEnv(input.Name, input)
		}
	}
	for _, pair := range f.given {
		if !f.spent[pair.Name] || slices.ContainsFunc(inputs, func(input Input) bool { return input.Name == pair.Name }) {
			env = append(env, pair)
		}
	}
	return sorted(env)
}

func (f *form) headers(inputs []Input, given []spec.Pair) []spec.Pair {
	headers := slices.Clone(given)
	for _, input := range inputs {
		if _, ok := lookUp(headers, input.Name, true); ok {
			continue
		}
		lacking := len(f.missing)
		if value, ok := f.preset(input, false); ok {
			headers = append(headers, spec.Pair{Name: input.Name, Value: value})
		} else if input.Required && len(f.missing) == lacking {
			f.lack("the header "+input.Name, input, "headers = { %s = %s }", input.Name, example(input.Name, input))
		}
	}
	return sorted(headers)
}

func sorted(pairs []spec.Pair) []spec.Pair {
	slices.SortFunc(pairs, func(a, b spec.Pair) int { return cmp.Compare(a.Name, b.Name) })
	return pairs
}

// arguments merges an entry's arguments with the block's. A flag that the block gives replaces
// the entry's. The block's stand where the entry first leaves a positional open, or else last.
func (f *form) arguments(inputs []Input, given []spec.Text) []spec.Text {
	flags, positionals := classify(inputs, given)
	var args []spec.Text
	for _, input := range inputs {
		named := input.Type == "named"
		if named && flags[input.Name] {
			continue
		}
		if open := input.Value == "" || !f.fillsLiterally(input); !named && open && positionals > 0 {
			args, given, positionals = append(args, given...), nil, positionals-1
			continue
		}
		lacking := len(f.missing)
		value, ok := f.preset(input, true)
		switch literal, _ := value.AsLiteral(); {
		case named && input.Format == "boolean" && (literal == "true" || literal == "false" || !ok && input.Required):
			if literal != "false" {
				args = append(args, spec.Literal(input.Name))
			}
		case ok && named && strings.HasSuffix(input.Name, "="):
			args = append(args, spec.Literal(input.Name).Append(value...))
		case ok && named:
			args = append(args, spec.Literal(input.Name), value)
		case ok:
			args = append(args, value)
		case !input.Required || len(f.missing) > lacking:
		case named:
			f.lack("the argument "+input.Name, input, "args = [%q, %s]", input.Name, example(strings.TrimLeft(input.Name, "-"), input))
		default:
			hint := cmp.Or(input.ValueHint, input.Name, "value")
			f.lack("the argument <"+hint+">", input, "args = [%s]", example(hint, input))
		}
	}
	return append(args, given...)
}

// fillsLiterally reports whether an argument's template needs nothing from the block's args.
func (f *form) fillsLiterally(input Input) bool {
	trial := form{given: f.given, spent: map[string]bool{}}
	_, complete := trial.template(input, true)
	return complete
}

// classify finds the flags among a block's args, and counts what is neither a flag nor the value
// of one that the entry describes.
func classify(inputs []Input, given []spec.Text) (flags map[string]bool, positionals int) {
	flags = map[string]bool{}
	for i := 0; i < len(given); i++ {
		word := given[i].String()
		if !strings.HasPrefix(word, "-") {
			positionals++
			continue
		}
		flag, _, joined := strings.Cut(word, "=")
		flags[flag], flags[flag+"="] = true, true
		takesValue := slices.ContainsFunc(inputs, func(input Input) bool { return input.Name == flag && input.Format != "boolean" })
		if takesValue && !joined && i+1 < len(given) && !strings.HasPrefix(given[i+1].String(), "-") {
			i++
		}
	}
	return flags, positionals
}
