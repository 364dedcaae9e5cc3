// Package secrets gives references their values when a server starts. No error of this
// package holds a value.
package secrets

import (
	"context"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/keyring"
	"mcpctl/internal/mask"
	"mcpctl/internal/program"
	"mcpctl/spec"
)

// The ways in which a reference can fail.
const (
	VariableUnset  fault.Code = "variable_unset"
	SecretFailed   fault.Code = "secret_failed"
	EnvFileInvalid fault.Code = "env_file_invalid"
)

// Resolver resolves the references of one server. It reads each secret and env file at most
// once, and only if it is needed. It is not for concurrent use.
type Resolver struct {
	Host host.Host
	// Dir is where relative paths start and commands run.
	Dir      string
	EnvFiles []string
	// Environ is where variables are looked up, and what a secret's command runs in.
	Environ program.Environ
	// Keyring is nil if there is none.
	Keyring keyring.Store

	fromFiles   map[string]string
	secrets     map[string]string
	values      []string
	credentials []string
}

// Text returns t with every reference replaced by its value.
func (r *Resolver) Text(ctx context.Context, t spec.Text) (string, error) {
	if literal, ok := t.AsLiteral(); ok {
		return literal, nil
	}
	var out strings.Builder
	for _, part := range t {
		value, err := r.part(ctx, part)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
	}
	return out.String(), nil
}

func (r *Resolver) part(ctx context.Context, part spec.Part) (value string, err error) {
	switch {
	case part.Secret != nil:
		value, err = r.secret(ctx, part.Secret)
	case part.Env != "":
		value, err = r.Variable(part.Env)
	default:
		return part.Literal, nil
	}
	switch {
	case err != nil:
		return "", err
	case value != "":
		r.values = append(r.values, value)
		if part.Secret != nil || mask.IsSecretName(part.Env) || mask.Text(value) != value {
			r.credentials = append(r.credentials, value)
		}
		return value, nil
	case part.Default != nil:
		return *part.Default, nil
	default:
		return "", VariableUnset.Errorf("the variable %s is not set", part.Env).
			WithHint(`set %[1]s where the client starts, or use env_files or a secret block; if it is optional, write env("%[1]s", "")`, part.Env)
	}
}

// Values returns what the references stood for so far, for hiding it in a server's own words.
func (r *Resolver) Values() []string { return r.values }

// Credentials is Values without the variables that, by name and by value, are plain settings.
func (r *Resolver) Credentials() []string { return r.credentials }

// Variable returns a variable's value from the environment or the env files, or "" if it is unset.
func (r *Resolver) Variable(name string) (string, error) {
	if value := Forwarded(r.Environ, name); value != "" {
		return value, nil
	}
	if r.fromFiles == nil {
		var err error
		if r.fromFiles, err = r.readEnvFiles(); err != nil {
			return "", err
		}
	}
	if value := r.fromFiles[name]; !isPlaceholder(name, value) {
		return value, nil
	}
	return "", nil
}
