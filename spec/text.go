package spec

import "strings"

// Text is a string of a server. It may hold references, which have no value until the
// server starts. Adjacent literals are joined, and the empty string has no parts.
type Text []Part

// Part is a literal, or a reference to an environment variable or to a secret.
type Part struct {
	Literal string  `json:"literal,omitempty"`
	Env     string  `json:"env,omitempty"`
	Default *string `json:"default,omitempty"` // for Env
	Secret  *Secret `json:"secret,omitempty"`
}

// Secret says where a value is kept: in exactly one of a file, a command's output and the keyring.
type Secret struct {
	Name    string   `json:"name"`
	File    string   `json:"file,omitempty"`
	Command []string `json:"command,omitempty"`
	Keyring string   `json:"keyring,omitempty"`
}

// Source says what kind of place holds the secret, such as "a file".
func (s *Secret) Source() string {
	switch {
	case s.File != "":
		return "a file"
	case s.Keyring != "":
		return "the keyring"
	default:
		return "a command"
	}
}

// Pair is an environment variable or a header.
type Pair struct {
	Name  string `json:"name"`
	Value Text   `json:"value"`
}

// Literal returns the Text that is just s.
func Literal(s string) Text { return Text{}.Append(Part{Literal: s}) }

// EnvRef returns the Text that is just env(name).
func EnvRef(name string) Text { return Text{{Env: name}} }

// IsReference reports whether p has no value yet.
func (p Part) IsReference() bool { return p.Env != "" || p.Secret != nil }

// Append returns t followed by parts. Like append, it may reuse t's memory.
func (t Text) Append(parts ...Part) Text {
	for _, p := range parts {
		switch last := len(t) - 1; {
		case p.IsReference():
			t = append(t, p)
		case p.Literal == "":
		case last >= 0 && !t[last].IsReference():
			t = append(t[:last:last], Part{Literal: t[last].Literal + p.Literal})
		default:
			t = append(t, p)
		}
	}
	return t
}

// AsLiteral returns t's value, if t holds no reference.
func (t Text) AsLiteral() (string, bool) {
	switch {
	case len(t) == 0:
		return "", true
	case len(t) == 1 && !t[0].IsReference():
		return t[0].Literal, true
	default:
		return "", false
	}
}

// String shows t to a person, with references as ${NAME} and ${secret.NAME}.
func (t Text) String() string {
	if s, ok := t.AsLiteral(); ok {
		return s
	}
	var out strings.Builder
	for _, p := range t {
		switch {
		case p.Secret != nil:
			out.WriteString("${secret." + p.Secret.Name + "}")
		case p.Env != "":
			out.WriteString("${" + p.Env + "}")
		default:
			out.WriteString(p.Literal)
		}
	}
	return out.String()
}
