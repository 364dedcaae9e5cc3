package spec

import (
	"encoding/hex"
	"errors"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// While HCL is evaluated a reference travels inside ordinary strings, between two Unicode
// noncharacters. So templates, locals, lists and maps all carry it without knowing.
const (
	referenceOpen  = "\ufdd0"
	referenceClose = "\ufdd1"
	secretPrefix   = "secret."
)

var errNeedsValue = errors.New("env() and secret.* are references, which have no value until the server starts; " +
	"they can only stand in a string or be joined with other text")

func referenceTo(name string) cty.Value { return cty.StringVal(referenceOpen + name + referenceClose) }

// IsVariableName reports whether every client can refer to an environment variable of this name.
func IsVariableName(name string) bool {
	return name != "" && !isDigit(rune(name[0])) && !strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) && r != '_' })
}

// IsServerName reports whether every client accepts a server of this name.
func IsServerName(name string) bool {
	return name != "" && isAlphanumeric(rune(name[0])) &&
		!strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' })
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isAlphanumeric(r rune) bool { return isDigit(r) || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }

func envFunction() function.Function {
	return function.New(&function.Spec{
		Params:   []function.Parameter{{Name: "name", Type: cty.String}},
		VarParam: &function.Parameter{Name: "default", Type: cty.String},
		Type:     function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			name := args[0].AsString()
			switch {
			case !IsVariableName(name):
				return cty.NilVal, function.NewArgErrorf(0, "a variable's name has letters, digits and underscores only")
			case len(args) == 1:
				return referenceTo(name), nil
			case len(args) > 2:
				return cty.NilVal, function.NewArgErrorf(2, "env takes a name and at most one default")
			case holdsReference(args[1]):
				return cty.NilVal, function.NewArgErrorf(1, "a default cannot be a reference itself")
			default:
				return referenceTo(name + "=" + hex.EncodeToString([]byte(args[1].AsString()))), nil
			}
		},
	})
}

func holdsReference(v cty.Value) bool {
	if v.IsNull() || !v.IsKnown() {
		return false
	}
	if v.Type() == cty.String {
		return strings.Contains(v.AsString(), referenceOpen)
	}
	if v.CanIterateElements() {
		for it := v.ElementIterator(); it.Next(); {
			if key, item := it.Element(); holdsReference(key) || holdsReference(item) {
				return true
			}
		}
	}
	return false
}

// splitReferences turns an evaluated string into Text.
func splitReferences(s string, secrets map[string]*Secret) (Text, error) {
	var text Text
	for {
		literal, rest, found := strings.Cut(s, referenceOpen)
		if text = text.Append(Part{Literal: literal}); !found {
			return text, nil
		}
		var reference string
		reference, s, found = strings.Cut(rest, referenceClose)
		name, encodedDefault, hasDefault := strings.Cut(reference, "=")
		fallback, err := hex.DecodeString(encodedDefault)
		switch secretName, isSecret := strings.CutPrefix(name, secretPrefix); {
		case found && isSecret && secrets[secretName] != nil:
			text = append(text, Part{Secret: secrets[secretName]})
		case !found || err != nil || !IsVariableName(name):
			return nil, errors.New("U+FDD0 is not a character")
		case hasDefault:
			text = append(text, Part{Env: name, Default: new(string(fallback))})
		default:
			text = append(text, Part{Env: name})
		}
	}
}
