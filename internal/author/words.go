package author

import (
	"slices"
	"strings"
	"unicode"

	"mcpctl/internal/fault"
)

// IsURL reports whether s is the address of a remote server.
func IsURL(s string) bool {
	scheme, _, found := strings.Cut(s, "://")
	return found && slices.Contains([]string{"http", "https", "ws", "wss"}, strings.ToLower(scheme))
}

// SplitWords splits a typed command line at the spaces outside quotes. A backslash is text,
// as Windows paths need.
func SplitWords(line string) ([]string, error) {
	var words []string
	var quote rune
	inWord := false
	for _, r := range line {
		if quote == 0 && unicode.IsSpace(r) {
			inWord = false
			continue
		}
		if !inWord {
			words, inWord = append(words, ""), true
		}
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		default:
			words[len(words)-1] += string(r)
		}
	}
	if quote != 0 {
		return nil, fault.Usage.Errorf("a quote in the command line is not closed").WithHint("close it, or pass the command after --")
	}
	return words, nil
}
