package launch

import (
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/spec"
)

// Address is a remote server as a command line gives it. ${NAME} and ${NAME:-default} in its
// strings are references, which keeps secrets out of argv.
type Address struct {
	URL       string
	Transport spec.Transport
	// Headers are "Name: value".
	Headers                                   []string
	ClientID, ClientSecret, ClientMetadataURL string
	Scopes                                    []string
	CallbackPort                              int
}

// Definition returns what a server block with the same settings would.
func (a Address) Definition() (*spec.Definition, error) {
	definition := &spec.Definition{Transport: a.Transport, URL: withReferences(a.URL), OAuth: &spec.OAuth{
		ClientID: withReferences(a.ClientID), ClientSecret: withReferences(a.ClientSecret), ClientMetadataURL: withReferences(a.ClientMetadataURL),
		Scopes: a.Scopes, CallbackPort: a.CallbackPort,
	}}
	if a.CallbackPort < 0 || a.CallbackPort > 65535 {
		return nil, fault.Usage.Errorf("--callback-port is from 1 to 65535")
	}
	for _, header := range a.Headers {
		name, value, found := strings.Cut(header, ":")
		if name = strings.TrimSpace(name); !found || name == "" || strings.ContainsAny(name, " \t") {
			// The argument is not repeated, as it may be a bare token.
			return nil, fault.Usage.Errorf("--header needs a name, a colon and a value").WithHint("write --header 'Authorization: Bearer ${TOKEN}'")
		}
		definition.Headers = append(definition.Headers, spec.Pair{Name: name, Value: withReferences(strings.TrimSpace(value))})
	}
	return definition, nil
}

func withReferences(s string) (text spec.Text) {
	for {
		literal, rest, opened := strings.Cut(s, "${")
		inner, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return text.Append(spec.Part{Literal: s})
		}
		name, fallback, hasFallback := strings.Cut(inner, ":-")
		if !spec.IsVariableName(name) {
			text, s = text.Append(spec.Part{Literal: literal + "${"}), rest
			continue
		}
		reference := spec.Part{Env: name}
		if hasFallback {
			reference.Default = &fallback
		}
		text, s = text.Append(spec.Part{Literal: literal}, reference), after
	}
}
