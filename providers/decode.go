package providers

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpctl/internal/value"
	"mcpctl/spec"
)

// Decoded is an entry, read back as the client reads it.
type Decoded struct {
	spec.Definition
	// Opaque is set if the entry holds something that only the client can expand, such as
	// ${input:x}. It stands in the Definition as a literal.
	Opaque bool
}

// Decode reads an entry. It reports false for one that names no server in a form that the client knows.
func (p *Provider) Decode(entry value.Map) (Decoded, bool) {
	entry = p.Entry.modern(entry)
	shape, root := &p.Entry, entry.Value()
	form := shape.formOf(entry)
	if form == nil {
		return Decoded{}, false
	}
	d := Decoded{Transport: form.Transport}
	text := func(v value.Value, place Place) spec.Text {
		parsed, known := spec.Literal(v.Text), true
		if p.References.expands(place) {
			parsed, known = p.References.Parse(v.Text)
		}
		if p.References.Listed && slices.ContainsFunc(parsed, spec.Part.IsReference) {
			parsed, known = shape.resolveListed(root, parsed, known)
		}
		d.Opaque = d.Opaque || !known || v.Kind >= value.KindList
		return parsed
	}
	pairs := func(key string, place Place) (list []spec.Pair) {
		for _, field := range root.At(key).Fields {
			list = append(list, spec.Pair{Name: field.Key, Value: text(field.Value, place)})
		}
		return list
	}

	if form.Transport == spec.Stdio {
		command, args := root.At(shape.commandKey()), root.At(shape.argsKey()).Items
		if shape.JoinedCommand && len(command.Items) > 0 {
			command, args = command.Items[0], command.Items[1:]
		}
		d.Command, d.Cwd, d.Env = text(command, InArgs), text(root.At(shape.Cwd), InCwd), pairs(shape.envKey(), InEnv)
		for _, arg := range args {
			d.Args = append(d.Args, text(arg, InArgs))
		}
		for _, name := range texts(root.At(shape.ByName.Env)) {
			if _, shadowed := root.At(shape.envKey()).Fields.Get(name); !shadowed {
				d.Env = append(d.Env, spec.Pair{Name: name, Value: spec.EnvRef(name)})
			}
		}
	} else {
		d.URL, d.Headers = text(root.At(form.URL), InURL), pairs(shape.headersKey(), InHeaders)
		if name := root.At(shape.ByName.Bearer).Text; name != "" {
			d.Headers = append(d.Headers, spec.Pair{Name: "Authorization", Value: spec.Literal(bearerPrefix).Append(spec.Part{Env: name})})
		}
		for _, field := range root.At(shape.ByName.Headers).Fields {
			d.Headers = append(d.Headers, spec.Pair{Name: field.Key, Value: spec.EnvRef(field.Value.Text)})
		}
	}
	for _, list := range [][]spec.Pair{d.Env, d.Headers} {
		slices.SortFunc(list, func(a, b spec.Pair) int { return strings.Compare(a.Name, b.Name) })
	}

	if count, err := strconv.ParseFloat(root.At(shape.Timeout).Text, 64); err == nil && count > 0 && count < math.MaxInt32 {
		d.Timeout = time.Duration(count * float64(shape.TimeoutUnit))
	}
	d.Tools = spec.Tools{Allow: texts(root.At(shape.Allow...)), Deny: texts(root.At(shape.Deny...))}
	return d, true
}

// resolveListed reads references as a client does that looks first in the entry's own env, and
// then among the variables that the entry lists.
func (s *Shape) resolveListed(entry value.Value, text spec.Text, known bool) (spec.Text, bool) {
	var resolved spec.Text
	for _, part := range text {
		if own, found := entry.At(s.envKey()).Fields.Get(part.Env); found {
			part = spec.Part{Literal: own.Text}
		} else if part.Env != "" && !slices.Contains(texts(entry.At(s.ByName.Env)), part.Env) {
			part, known = spec.Part{Literal: spec.Text{part}.String()}, false
		}
		resolved = resolved.Append(part)
	}
	return resolved, known
}

// texts returns the strings of a list, or nil if there is none.
func texts(list value.Value) []string {
	var all []string
	for _, item := range list.Items {
		if item.Kind == value.KindString {
			all = append(all, item.Text)
		}
	}
	return all
}
