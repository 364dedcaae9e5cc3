package testenv

import (
	"os"
	"slices"
	"strings"
)

// NetworkEnv is the variables that npm needs in a scratch home to reach its registry from this machine.
func NetworkEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(assignment string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(assignment), "=")
		return !slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "NPM_CONFIG_REGISTRY"}, name)
	})
}
