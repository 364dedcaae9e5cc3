package registry

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/spec"
)

// The ways in which an entry does not fit a server block.
const (
	InputMissing fault.Code = "registry_input_missing"
	Unsupported  fault.Code = "registry_unsupported"
)

// Translation is a registry server written as an npm, pypi, oci or url server.
type Translation struct {
	spec.Definition
	// DockerArgs go before an image's name.
	DockerArgs []spec.Text
}

// Translate picks one way to run the server and fills its inputs from the block's definition.
// A package is preferred, as it can be pinned, unless the block has a remote's attributes.
// Nothing is taken from the user's environment unless the block says so.
func (s *Server) Translate(definition spec.Definition) (Translation, error) {
	wantsRemote := len(definition.Headers) > 0 || definition.OAuth != nil || definition.Transport != "" && definition.Transport != spec.Stdio
	var reasons []string
	if !wantsRemote {
		// In this order, since an image needs the most of the user's machine.
		for _, ecosystem := range []spec.Ecosystem{spec.NPM, spec.PyPI, spec.OCI} {
			for _, pkg := range s.Packages {
				if pkg.Type == string(ecosystem) && pkg.obstacle() == "" {
					return pkg.translate(s, definition)
				}
			}
		}
		for _, pkg := range s.Packages {
			reasons = append(reasons, pkg.obstacle())
		}
	}
	for _, transport := range []spec.Transport{spec.HTTP, spec.SSE} {
		for _, remote := range s.Remotes {
			if remote.transport() == transport && (definition.Transport != spec.SSE || transport == spec.SSE) && definition.Transport != spec.WebSocket {
				return remote.translate(s, definition)
			}
		}
	}
	reasons = append(reasons, "it has no remote that fits")
	return Translation{}, Unsupported.Errorf("%s cannot be used: %s", s.label(), display.Line(strings.Join(reasons, "; "))).
		WithHint("declare the server with command, npm, pypi, oci or url instead")
}

func (s *Server) label() string { return display.Line(s.Name + "@" + s.Version) }

// obstacle says why mcpctl cannot start the package, or is empty if it can.
func (p Package) obstacle() string {
	switch ecosystem := spec.Ecosystem(p.Type); {
	case ecosystem != spec.NPM && ecosystem != spec.PyPI && ecosystem != spec.OCI:
		return p.Type + " packages are not supported"
	case p.Transport.Type != "stdio":
		return fmt.Sprintf("its %s package speaks %s, not stdio", p.Type, p.Transport.Type)
	case ecosystem == spec.OCI:
		return ""
	}
	// A locked package is not started by npx or uvx, so only what changes nothing can be left out.
	for _, argument := range p.RuntimeArguments {
		word := cmp.Or(argument.Name, argument.Value, argument.Default)
		optional := argument.Value == "" && argument.Default == "" && !argument.Required
		if !optional && !slices.Contains([]string{"-y", "--yes", "-q", "--quiet", p.Identifier}, word) {
			return fmt.Sprintf("its %s package needs the runtime argument %q", p.Type, word)
		}
	}
	return ""
}

func (p Package) request() string {
	switch {
	case p.Version == "":
		return p.Identifier
	case p.Type == string(spec.NPM):
		return p.Identifier + "@" + p.Version
	case p.Type == string(spec.PyPI):
		return p.Identifier + "==" + p.Version
	case strings.ContainsAny(p.Identifier[strings.LastIndex(p.Identifier, "/")+1:], ":@"):
		return p.Identifier
	default:
		return p.Identifier + ":" + p.Version
	}
}

func (p Package) translate(server *Server, definition spec.Definition) (Translation, error) {
	form := newForm(definition)
	var out Translation
	env := p.Env
	if p.Type == string(spec.OCI) {
		options, passed := splitDockerArguments(p)
		out.DockerArgs, env = form.arguments(options, nil), slices.Concat(passed, env)
	}
	definition.Args = form.arguments(p.Arguments, definition.Args)
	definition.Env = form.environment(env)
	definition.Transport = spec.Stdio
	definition.Package = &spec.Package{Ecosystem: spec.Ecosystem(p.Type), Request: p.request()}
	out.Definition = definition
	return out, form.err(server)
}

// splitDockerArguments turns each "-e NAME=value" into a variable, so that the value is passed
// by name, and drops what mcpctl says itself.
func splitDockerArguments(p Package) (options, env []Input) {
	for i := 0; i < len(p.RuntimeArguments); i++ {
		argument := p.RuntimeArguments[i]
		word := cmp.Or(argument.Name, argument.Value)
		if word == "-e" || word == "--env" {
			if argument.Name == "" && i+1 < len(p.RuntimeArguments) {
				i++
				argument = p.RuntimeArguments[i]
			}
			var hasValue bool
			if argument.Value != "" {
				argument.Name, argument.Value, hasValue = strings.Cut(argument.Value, "=")
			} else {
				argument.Name, argument.Default, hasValue = strings.Cut(argument.Default, "=")
			}
			// A bare "-e NAME" is required by docker, not by the server.
			argument.Required = argument.Required && hasValue
			if argument.Name != "" {
				env = append(env, argument)
			}
		} else if !slices.Contains([]string{"run", "-i", "--interactive", "--rm", p.Identifier, p.request()}, word) {
			options = append(options, argument)
		}
	}
	return options, env
}

func (r Remote) transport() spec.Transport {
	return map[string]spec.Transport{"streamable-http": spec.HTTP, "sse": spec.SSE}[r.Type]
}

func (r Remote) translate(server *Server, definition spec.Definition) (Translation, error) {
	form := newForm(definition)
	definition.URL, _ = form.template(Input{Value: r.URL, Variables: r.Variables, Required: true}, false)
	definition.Headers = form.headers(r.Headers, definition.Headers)
	if err := form.err(server); err != nil {
		return Translation{}, err
	}
	address, isLiteral := definition.URL.AsLiteral()
	if parsed, err := url.Parse(address); isLiteral && (err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
		return Translation{}, Unsupported.Errorf("%s has a remote that is not an HTTP URL", server.label())
	}
	var unused []string
	for _, pair := range form.environment(nil) {
		unused = append(unused, "env."+pair.Name)
	}
	if len(definition.Args) > 0 || len(definition.Cwd) > 0 || len(definition.PassEnv) > 0 {
		unused = append(unused, "args, cwd or pass_env")
	}
	if len(unused) > 0 {
		return Translation{}, Unsupported.Errorf("%s is a remote server, with no use for %s", server.label(), strings.Join(unused, ", ")).
			WithHint("remove that from the server block")
	}
	definition.Transport, definition.Package, definition.Env = r.transport(), nil, nil
	return Translation{Definition: definition}, nil
}
