package providers

import (
	"slices"
	"strings"

	"mcpctl/spec"
)

// Spoiled returns the variables of d that would not reach the server as they are now: the client
// passes them to no server, or it hides them and expands them again when told to pass them.
func (p *Provider) Spoiled(d *spec.Definition, getenv func(string) string) []string {
	switch env := &p.Environment; {
	case (env.Withheld != nil || env.Only != nil && !p.canForward()) && len(d.EnvFiles) == 0:
		return slices.DeleteFunc(d.Variables(), env.Inherits)
	case env.Hidden != nil && p.References.Intact&InEnv == 0:
		return slices.DeleteFunc(d.Variables(), func(name string) bool {
			return !env.Hidden.Match(name) || !strings.Contains(getenv(name), "$")
		})
	default:
		return nil
	}
}

// SpoiledAdvice explains a variable that Spoiled returned.
func (p *Provider) SpoiledAdvice(variable, server string) string {
	if !p.Environment.Hidden.Match(variable) {
		return p.Name + " keeps " + variable + " from its servers, so " + server + " will not get it; " +
			`add env_files = ["~/.mcp.env"] to the spec and put ` + variable + "=… in that file, or use a secret block"
	}
	return variable + " holds a dollar sign, which " + p.Name + " will mangle on its way to " + server + "; use a secret block for it"
}
