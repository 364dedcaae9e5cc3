package providers

import (
	"slices"

	"mcpctl/internal/secrets"
	"mcpctl/internal/value"
	"mcpctl/spec"
)

// EncodeRun returns the entry that starts argv, a `mcpctl run` for d, with the variables that
// d needs and those in env. Its error is an Inexpressible.
func (p *Provider) EncodeRun(argv []string, d *spec.Definition, env ...spec.Pair) (value.Map, error) {
	run := &spec.Definition{Transport: spec.Stdio, Command: spec.Literal(argv[0]), Env: env}
	for _, arg := range argv[1:] {
		run.Args = append(run.Args, spec.Literal(arg))
	}
	needed := d.Variables()
	names := slices.Concat(needed, d.PassEnv)
	// An unset variable costs nothing where it is only named, so these can always come along.
	if p.Entry.ByName.Env != "" && d.Transport != spec.Stdio {
		names = append(names, "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "SSL_CERT_DIR", "SSL_CERT_FILE", "http_proxy", "https_proxy", "no_proxy",
			"BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME", "XAUTHORITY", "XDG_RUNTIME_DIR") // to sign in
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		switch inherited, env := p.Environment.Inherits(name), &p.Environment; {
		case !p.canForward(), env.Withheld.Match(name):
		// A client that hides variables may do so by their values too, and one that leaves a reference
		// unexpanded would overwrite what it passes on anyway. The copy is the fallback.
		case inherited && env.Hidden != nil && slices.Contains(needed, name), !inherited && env.Refused.Match(name),
			env.Unknown && p.References.Intact&InEnv == 0:
			run.Env = append(run.Env, spec.Pair{Name: secrets.AliasPrefix + name, Value: spec.EnvRef(name)})
		// A client that wants variables listed may take their values from a store of its own.
		case !inherited, p.References.Listed && slices.Contains(needed, name) && p.References.canName(name):
			run.Env = append(run.Env, spec.Pair{Name: name, Value: spec.EnvRef(name)})
		}
	}
	e := encoder{Provider: p, forwarding: true}
	e.definition(run)
	return e.result()
}

func (p *Provider) canForward() bool { return p.References.Open != "" || p.Entry.ByName.Env != "" }
