package edit

import "strings"

const (
	defaultIndent = "  "
	whitespace    = " \t\r\n"
)

// newlineOf returns the line end of text's first line.
func newlineOf(text string) string {
	if i := strings.IndexByte(text, '\n'); i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

// nextLine returns the offset after the end of the line that offset is in.
func nextLine(text string, offset int) int {
	if i := strings.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}

// indentAt returns the indentation of the line that offset is in.
func indentAt(text string, offset int) string {
	line := text[lineStart(text, offset):]
	return line[:len(line)-len(trimIndent(line))]
}

func trimIndent(text string) string { return strings.TrimLeft(text, " \t") }

func isBlank(text string) bool { return strings.TrimLeft(text, whitespace) == "" }

func startsWithNewline(text string) bool {
	return strings.HasPrefix(text, "\n") || strings.HasPrefix(text, "\r\n")
}

func trimNewline(text string) string {
	if line, ok := strings.CutSuffix(text, "\n"); ok {
		return strings.TrimSuffix(line, "\r")
	}
	return text
}

const loneCR = "a line ends with a lone carriage return; save the file with LF or CRLF"

func hasLoneCR(text string) bool { return strings.Count(text, "\r") > strings.Count(text, "\r\n") }

func lacksFinalNewline(text string) bool { return text != "" && text[len(text)-1] != '\n' }

func isDigit(c byte) bool { return c-'0' < 10 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// isWord reports whether s is made of ASCII letters, digits and the extra characters.
func isWord(s, extra string) bool {
	for i := range len(s) {
		if c := s[i]; !isLetter(c) && !isDigit(c) && strings.IndexByte(extra, c) < 0 {
			return false
		}
	}
	return s != ""
}

func joinEach(pieces map[string][]string, separator string) map[string]string {
	joined := make(map[string]string, len(pieces))
	for name, list := range pieces {
		joined[name] = strings.Join(list, separator)
	}
	return joined
}
