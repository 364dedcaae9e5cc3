package vault

import (
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/mask"
	"mcpctl/spec"
)

// Extract returns d with a reference in place of each part that may be a plaintext secret.
// The values stay in memory until Save.
func (v *Vault) Extract(server string, d *spec.Definition) (spec.Definition, error) {
	own := d.Copy()
	var failed error
	move := func(text *spec.Text, find func(string) []span) {
		for i, part := range *text {
			if part.Default == nil {
				continue
			}
			// A default cannot be a reference, so a secret there has nowhere to go.
			if inValue(part.Env, *part.Default) != nil || find((*text)[:i].String()+*part.Default) != nil && *part.Default != "" {
				failed = fault.Usage.Errorf("the default of %s may be a secret", part.Env)
			}
		}
		if spans := find(text.String()); len(spans) > 0 {
			*text = v.replace(server, *text, spans)
		}
	}
	move(&own.Command, func(s string) []span { return inArgument("", s) })
	move(&own.URL, func(s string) []span { return inURL("url", s) })
	for i := range own.Args {
		previous := ""
		if i > 0 {
			previous = d.Args[i-1].String()
		}
		if isScript(d.Command.String(), previous) {
			move(&own.Args[i], inScript)
		} else {
			move(&own.Args[i], func(s string) []span { return inArgument(previous, s) })
		}
	}
	for _, pairs := range [][]spec.Pair{own.Env, own.Headers} {
		for i, pair := range pairs {
			move(&pairs[i].Value, func(s string) []span { return inValue(pair.Name, s) })
		}
	}
	if own.OAuth != nil {
		move(&own.OAuth.ClientSecret, func(s string) []span { return inValue("client_secret", s) })
	}
	return own, failed
}

// replace puts a secret in place of each piece of literal text that lies in one of the spans,
// which are in order.
func (v *Vault) replace(server string, text spec.Text, spans []span) spec.Text {
	var out spec.Text
	offset := 0
	for _, part := range text {
		done := 0
		for _, s := range spans {
			start, end := max(s.start-offset, done), min(s.end-offset, len(part.Literal))
			// Punctuation between two references is no secret.
			if start >= end || len(text) > 1 && !strings.ContainsFunc(part.Literal[start:end], isAlphanumeric) {
				continue
			}
			out, done = out.Append(spec.Part{Literal: part.Literal[done:start]}, v.reference(server, s.name, part.Literal[start:end])), end
		}
		offset += len(spec.Text{part}.String())
		part.Literal = part.Literal[done:]
		out = out.Append(part)
	}
	return out
}

func (v *Vault) reference(server, hint, value string) spec.Part {
	switch {
	case !v.ReadsExamples || !mask.IsExample(value):
		return spec.Part{Secret: v.secretFor(server, hint, value)}
	case spec.IsVariableName(hint) && hint == strings.ToUpper(hint):
		return spec.Part{Env: hint}
	default:
		return spec.Part{Env: strings.ToUpper(strings.TrimLeft(secretName(server, hint), "0123456789"))}
	}
}

// Reveal returns d with the values of its secrets in place, for comparing. It runs no command,
// and leaves a reference that it cannot read.
func (v *Vault) Reveal(d *spec.Definition) *spec.Definition {
	own := d.Copy()
	for text := range own.Texts() {
		var plain spec.Text
		for _, part := range *text {
			if part.Secret != nil {
				if value, found := v.read(part.Secret); found {
					part = spec.Part{Literal: value}
				}
			}
			plain = plain.Append(part)
		}
		*text = plain
	}
	return &own
}
