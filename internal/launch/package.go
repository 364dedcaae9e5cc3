package launch

import (
	"context"

	"mcpctl/bridge"
	"mcpctl/internal/program"
	"mcpctl/spec"
)

// packageCommand returns the argv and environment that start definition.Package, installing it
// first if need be. args and env are the server's own, resolved, so an installer must not get them.
func (l Launcher) packageCommand(_ context.Context, definition *spec.Definition, _ []string, _ program.Environ) ([]string, program.Environ, error) {
	return nil, nil, bridge.CommandNotFound.Errorf("this build cannot install %s packages", definition.Package.Ecosystem)
}
