package secrets

import (
	"strings"

	"mcpctl/internal/program"
)

// AliasPrefix starts the second name under which an entry may forward a variable, for a client
// that hides the first from its servers. A server never sees such a name.
const AliasPrefix = "MCPCTL_ENV_"

// Forwarded returns a variable's value under its own name or else its alias, or "" if it is unset.
func Forwarded(environ program.Environ, name string) string {
	for _, key := range []string{name, AliasPrefix + name} {
		if value := environ.Get(key); value != "" && !isPlaceholder(name, value) {
			return value
		}
	}
	return ""
}

// Inherited returns environ as a child should get it: without aliases and placeholders, and with
// the variables in names under their own names.
func Inherited(environ program.Environ, names []string) program.Environ {
	inherited := environ.Keep(func(name, value string) bool {
		return !strings.HasPrefix(name, AliasPrefix) && !isPlaceholder(name, value)
	})
	for _, name := range names {
		if value := Forwarded(environ, name); value != "" {
			inherited = inherited.With(name, value)
		}
	}
	return inherited
}

func aliased(environ program.Environ) (names []string) {
	for _, entry := range environ {
		if rest, ok := strings.CutPrefix(entry, AliasPrefix); ok {
			name, _, _ := strings.Cut(rest, "=")
			names = append(names, name)
		}
	}
	return names
}

// isPlaceholder reports whether value is what a client leaves when it is told to forward a
// variable that it does not have.
func isPlaceholder(name, value string) bool {
	return strings.HasSuffix(value, "}") && (value == "${"+name+"}" || value == "${env:"+name+"}" || value == "{env:"+name+"}")
}
