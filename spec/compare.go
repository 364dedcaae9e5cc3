package spec

import "slices"

// Equal reports whether both texts say the same. Secrets are told apart by their names.
func (t Text) Equal(other Text) bool {
	return slices.EqualFunc(t, other, func(a, b Part) bool {
		return a.Literal == b.Literal && a.Env == b.Env &&
			bothOrNeither(a.Default, b.Default, func(a, b *string) bool { return *a == *b }) &&
			bothOrNeither(a.Secret, b.Secret, func(a, b *Secret) bool { return a.Name == b.Name })
	})
}

func bothOrNeither[T any](a, b *T, equal func(a, b *T) bool) bool {
	return a == b || a != nil && b != nil && equal(a, b)
}

// Equal reports whether both definitions are written the same, in whichever spec.
func (d *Definition) Equal(other *Definition) bool {
	samePair := func(a, b Pair) bool { return a.Name == b.Name && a.Value.Equal(b.Value) }
	return d.Transport == other.Transport && d.Command.Equal(other.Command) && d.Cwd.Equal(other.Cwd) && d.URL.Equal(other.URL) &&
		slices.EqualFunc(d.Args, other.Args, Text.Equal) && slices.Equal(d.PassEnv, other.PassEnv) &&
		slices.EqualFunc(d.Env, other.Env, samePair) && slices.EqualFunc(d.Headers, other.Headers, samePair) &&
		d.Timeout == other.Timeout && d.Tools.Pin == other.Tools.Pin && slices.Equal(d.Tools.Deny, other.Tools.Deny) &&
		slices.Equal(d.Tools.Allow, other.Tools.Allow) && (d.Tools.Allow == nil) == (other.Tools.Allow == nil) &&
		bothOrNeither(d.Package, other.Package, func(a, b *Package) bool { return *a == *b }) &&
		bothOrNeither(d.OAuth, other.OAuth, func(a, b *OAuth) bool {
			return a.ClientID.Equal(b.ClientID) && a.ClientSecret.Equal(b.ClientSecret) && a.ClientMetadataURL.Equal(b.ClientMetadataURL) &&
				a.CallbackPort == b.CallbackPort && slices.Equal(a.Scopes, b.Scopes)
		})
}

// Copy returns a definition whose Texts can be replaced without touching d's.
func (d *Definition) Copy() Definition {
	own := *d
	own.Args, own.Env, own.Headers = slices.Clone(d.Args), slices.Clone(d.Env), slices.Clone(d.Headers)
	if d.OAuth != nil {
		own.OAuth = new(*d.OAuth)
	}
	return own
}

// Secrets lists the names of the secrets that s and its overrides refer to, sorted.
func (s *Server) Secrets() (names []string) {
	for text := range s.Texts() {
		for _, part := range *text {
			if part.Secret != nil {
				names = append(names, part.Secret.Name)
			}
		}
	}
	for _, override := range s.Overrides {
		names = append(names, override.Secrets()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
