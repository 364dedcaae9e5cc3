package providers

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcpctl/internal/value"
	"mcpctl/spec"
)

// Inexpressible says why a client's own syntax cannot say a definition faithfully. The text
// never holds a value.
type Inexpressible string

func (reason Inexpressible) Error() string { return string(reason) }

// Encode returns the entry with which the client itself starts or reaches d. Its error is an Inexpressible.
func (p *Provider) Encode(d *spec.Definition) (value.Map, error) {
	e := encoder{Provider: p, entry: make(value.Map, 0, 5)}
	e.definition(d)
	return e.result()
}

// encoder builds one entry, and remembers the first thing that it could not say.
type encoder struct {
	*Provider
	entry value.Map
	// forwarding is set for the entry of `mcpctl run`, where there is no better way left.
	forwarding bool
	failure    Inexpressible
}

func (e *encoder) result() (value.Map, error) {
	if e.failure != "" {
		return nil, e.failure
	}
	return e.entry, nil
}

func (e *encoder) cannot(format string, args ...any) {
	if e.failure == "" {
		e.failure = Inexpressible(e.ID + " " + fmt.Sprintf(format, args...))
	}
}

func (e *encoder) set(key string, v value.Value) {
	if !v.IsEmpty() {
		e.entry = append(e.entry, value.Field{Key: key, Value: v})
	}
}

func (e *encoder) definition(d *spec.Definition) {
	form := e.Entry.written(d.Transport)
	switch {
	case d.Package != nil:
		e.cannot("cannot start a package from its locked install")
		return
	case form == nil:
		e.cannot("has no %s transport", d.Transport)
		return
	case len(d.EnvFiles) > 0:
		e.cannot("cannot read env_files")
	}
	if form.Type != "" {
		e.set(e.Entry.typeKey(), value.String(form.Type))
	}
	if e.Environment.Withheld != nil {
		if i := slices.IndexFunc(d.Variables(), e.Environment.Withheld.Match); i >= 0 {
			e.cannot("keeps %s from its servers", d.Variables()[i])
		}
	}
	if d.Transport == spec.Stdio {
		e.local(d)
	} else {
		e.remote(form, d)
	}
	e.timeout(d)
	e.tools(d.Tools)
	e.oauth(d.OAuth)
}

func (e *encoder) local(d *spec.Definition) {
	argv := make([]value.Value, 1, 1+len(d.Args))
	argv[0] = e.text(d.Command, InArgs)
	for _, arg := range d.Args {
		argv = append(argv, e.text(arg, InArgs))
	}
	if e.Entry.JoinedCommand {
		e.set(e.Entry.commandKey(), value.List(argv...))
	} else {
		e.set(e.Entry.commandKey(), argv[0])
		if len(d.Args) > 0 || e.Entry.AlwaysArgs {
			e.entry.Set(e.Entry.argsKey(), value.List(argv[1:]...))
		}
	}

	var env value.Map
	var named []string
	for _, pair := range d.Env {
		if e.Environment.Refused.Match(pair.Name) {
			e.cannot("drops %s from a server's env", pair.Name)
		}
		if e.Entry.ByName.Env != "" && wholeVariable(pair.Value) == pair.Name && e.References.canName(pair.Name) {
			named = append(named, pair.Name)
		} else {
			env = append(env, e.pair(pair, InEnv))
		}
	}
	e.set(e.Entry.envKey(), env.Value())
	e.set(e.Entry.ByName.Env, value.Strings(named))

	if len(d.Cwd) > 0 && e.Entry.Cwd == "" {
		e.cannot("cannot set a server's cwd")
	} else if len(d.Cwd) > 0 {
		e.set(e.Entry.Cwd, e.text(d.Cwd, InCwd))
	}
}

func (e *encoder) remote(form *Form, d *spec.Definition) {
	if e.Entry.NoPlainHTTP {
		if address, err := url.Parse(d.URL.String()); err == nil && address.Scheme == "http" && address.Hostname() != "localhost" {
			e.cannot("takes an http:// address only on localhost")
		}
	}
	e.set(form.URL, e.text(d.URL, InURL))
	e.headers(d.Headers)
	if e.References.Listed {
		e.set(e.Entry.ByName.Env, value.Strings(d.Variables()))
	}
}

func (e *encoder) headers(headers []spec.Pair) {
	var written, named value.Map
	for _, header := range headers {
		switch bearer := bearerVariable(header); {
		case bearer != "" && e.Entry.ByName.Bearer != "" && header.Value[1].Default == nil:
			e.set(e.Entry.ByName.Bearer, value.String(bearer))
		case bearer != "":
			written = append(written, e.pair(header, InBearer))
		case e.Entry.ByName.Headers != "" && wholeVariable(header.Value) != "":
			named.Set(header.Name, value.String(header.Value[0].Env))
		default:
			written = append(written, e.pair(header, InHeaders))
		}
	}
	e.set(e.Entry.headersKey(), written.Value())
	e.set(e.Entry.ByName.Headers, named.Value())
}

func (e *encoder) pair(pair spec.Pair, place Place) value.Field {
	e.literal(pair.Name) // Some clients expand the raw text of the file, keys and all.
	return value.Field{Key: pair.Name, Value: e.text(pair.Value, place)}
}

func (e *encoder) literal(s string) value.Value {
	if e.References.alters(s) {
		e.cannot("would expand text that is meant literally")
	}
	return value.String(s)
}

func (e *encoder) text(text spec.Text, place Place) value.Value {
	if s, isLiteral := text.AsLiteral(); isLiteral && !e.References.expands(place) {
		return value.String(s)
	} else if isLiteral {
		return e.literal(s)
	}
	var out strings.Builder
	for i, part := range text {
		switch {
		case part.Secret != nil:
			e.cannot("cannot read a secret from %s", part.Secret.Source())
		case part.Env != "":
			out.WriteString(e.reference(part, place))
		case i+1 < len(text) && e.References.escapes(part.Literal):
			e.cannot("may take the character before a variable for an escape")
		default:
			out.WriteString(e.literal(part.Literal).Text)
		}
	}
	return value.String(out.String())
}

func (e *encoder) reference(part spec.Part, place Place) string {
	r := &e.References
	// A variable that the client hides would reach `mcpctl run` only by this same reference.
	unavoidable := place&(InEnv|InHeaders) != 0 && e.Environment.Hidden.Match(part.Env)
	switch {
	case r.Open == "" && e.Entry.ByName.Env != "":
		e.cannot("passes a variable only whole and under its own name")
	case r.Open == "":
		e.cannot("cannot refer to a variable")
	case r.Intact&place == 0 && !unavoidable && !e.forwarding:
		e.cannot("%s", r.Flaw)
	case !r.canName(part.Env):
		e.cannot("refers only to variables with upper-case names, unlike %s", part.Env)
	case place&(InURL|InHeaders|InBearer) != 0 && r.Blanked.Match(part.Env):
		e.cannot("may send %s empty to a remote server", part.Env)
	case part.Default == nil:
		return r.Open + part.Env + "}"
	case !r.Defaults || strings.ContainsAny(*part.Default, "${}\n"):
		e.cannot("cannot give a variable this default")
	default:
		return r.Open + part.Env + ":-" + *part.Default + "}"
	}
	return ""
}

func (e *encoder) timeout(d *spec.Definition) {
	switch unit := e.Entry.TimeoutUnit; {
	case d.Timeout == 0:
	case e.Entry.Timeout == "":
		e.cannot("has no timeout for a tool call")
	case d.Timeout%unit != 0:
		e.cannot("counts a timeout in steps of %s", unit)
	default:
		e.set(e.Entry.Timeout, value.Int(int64(d.Timeout/unit)))
	}
}

func (e *encoder) tools(tools spec.Tools) {
	isGlob := func(name string) bool { return strings.ContainsAny(name, `*?[\(`) }
	allowed := slices.DeleteFunc(slices.Clone(tools.Allow), func(name string) bool { return slices.Contains(tools.Deny, name) })
	switch {
	case !tools.Restricts():
	case tools.Pin:
		e.cannot("cannot check pinned tools")
	case e.Entry.Allow == nil && e.Entry.Deny == nil:
		e.cannot("cannot filter tools")
	case tools.Allow != nil && e.Entry.Allow == nil, tools.Allow == nil && e.Entry.Deny == nil:
		e.cannot("cannot filter tools in this way")
	case slices.ContainsFunc(tools.Allow, isGlob) || slices.ContainsFunc(tools.Deny, isGlob):
		e.cannot("filters tools only by their exact names")
	case tools.Allow == nil:
		e.setAt(e.Entry.Deny, e.literals(tools.Deny))
	case len(allowed) == 0:
		e.cannot("cannot hide all of a server's tools")
	default:
		e.setAt(e.Entry.Allow, e.literals(allowed))
	}
}

func (e *encoder) literals(items []string) value.Value {
	for _, item := range items {
		e.literal(item)
	}
	return value.Strings(items)
}

func (e *encoder) oauth(o *spec.OAuth) {
	if o == nil {
		return
	}
	keys := &e.Entry.OAuth
	id, idIsLiteral := o.ClientID.AsLiteral()
	if len(o.ClientSecret)+len(o.ClientMetadataURL) > 0 || !idIsLiteral || id != "" && keys.ClientID == nil ||
		o.CallbackPort != 0 && keys.CallbackPort == nil || len(o.Scopes) > 0 && keys.Scopes == nil {
		e.cannot("has no keys for these oauth settings")
		return
	}
	if id != "" {
		e.setAt(keys.ClientID, e.literal(id))
	}
	if o.CallbackPort != 0 {
		e.setAt(keys.CallbackPort, value.Number(strconv.Itoa(o.CallbackPort)))
	}
	if len(o.Scopes) > 0 && keys.JoinScopes {
		e.setAt(keys.Scopes, e.literal(strings.Join(o.Scopes, " ")))
	} else if len(o.Scopes) > 0 {
		e.setAt(keys.Scopes, e.literals(o.Scopes))
	}
}

func (e *encoder) setAt(path []string, v value.Value) {
	for _, key := range slices.Backward(path) {
		v = value.Map{{Key: key, Value: v}}.Value()
	}
	e.entry = e.entry.Overlay(v.Fields)
}
