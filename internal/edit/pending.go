package edit

import (
	"errors"

	"mcpctl/internal/value"
)

func openTOML(*Document) error                       { return errors.ErrUnsupported }
func decodeTOML(string) (value.Value, error)         { return value.Value{}, errors.ErrUnsupported }
func encodeTOML(value.Map) []byte                    { return nil }
func appendTOMLPrefix(out []byte, _ []string) []byte { return out }
func appendTOMLKey(out []byte, _ string) []byte      { return out }
func spellTOMLNumber(text string) string             { return text }
func openYAML(*Document) error                       { return errors.ErrUnsupported }
func decodeYAML(string) (value.Value, error)         { return value.Value{}, errors.ErrUnsupported }
func encodeYAML(value.Map) []byte                    { return nil }
func spellYAMLNumber(text string) string             { return text }
