package providers

import (
	"slices"

	"mcpctl/internal/value"
)

// KeyKind says what a key of an entry is for.
type KeyKind uint8

// The kinds.
const (
	// OtherKey is a setting of the client's own, or a note.
	OtherKey KeyKind = iota
	// TypeKey names the transport, and LocationKey is any other that says where the server is.
	TypeKey
	LocationKey
	CredentialKey
	FilterKey
)

// KindOf classifies a key of a Modern entry.
func (s *Shape) KindOf(key string) KeyKind {
	switch {
	case key == s.typeKey() || key == "type":
		return TypeKey
	case s.owns(key):
		return LocationKey
	case slices.Contains(usualCredentials, key) || slices.Contains(s.Credentials, key):
		return CredentialKey
	case len(s.Allow) > 0 && key == s.Allow[0] || len(s.Deny) > 0 && key == s.Deny[0]:
		return FilterKey
	default:
		return OtherKey
	}
}

// Modern returns an entry in the layout that the Shape describes.
func (s *Shape) Modern(entry value.Map) value.Map { return s.modern(entry) }
