package edit

import "strings"

// Comments returns the text of each comment in a valid file. It may also return a line of a
// multi-line string that looks like one.
func Comments(syntax Syntax, src []byte) []string {
	var comments []string
	hashes := syntax == TOML || syntax == YAML
	for text, i := string(src), 0; i < len(text); i++ {
		rest, end := text[i:], ""
		// In YAML's plain text, a quote or a hash in the middle of a word is part of it.
		starts := syntax != YAML || i == 0 || strings.IndexByte(" \t\r\n[{,", text[i-1]) >= 0
		switch {
		case starts && (rest[0] == '"' || rest[0] == '\''):
			i += quotedLength(rest, rest[0] == '"' || !hashes)
			continue
		case hashes && starts && rest[0] == '#', !hashes && strings.HasPrefix(rest, "//"):
			end = "\n"
		case !hashes && strings.HasPrefix(rest, "/*"):
			end = "*/"
		default:
			continue
		}
		comment, _, _ := strings.Cut(rest, end)
		i += len(comment) + len(end) - 1
		comments = append(comments, strings.Join(strings.Fields(comment), " "))
	}
	return comments
}

// quotedLength returns the offset of the quote that closes text's first, or 0 if its line has none.
func quotedLength(text string, escapes bool) int {
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		if text[i] == text[0] {
			return i
		} else if escapes && text[i] == '\\' {
			i++
		}
	}
	return 0
}
