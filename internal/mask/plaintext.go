package mask

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// SecretsIn returns the parts of a string that are very likely secrets. name is the key or the flag
// that it is the value of. Unlike masking, it errs towards none: a false alarm fails
// `doctor --strict` or `lock`, and nothing could be done about it.
func SecretsIn(name, text string) (found []string) {
	text = strings.TrimSpace(text)
	for _, scheme := range []string{"Bearer ", "Basic ", "Token "} {
		text = strings.TrimPrefix(text, scheme)
	}
	key, rest, assigns := strings.Cut(text, "=")
	header, content, isHeader := strings.Cut(text, ":")
	switch {
	case isHeader && strings.HasPrefix(content, "//") && !strings.ContainsAny(header, "= "):
		return secretsInURL(text)
	case holdsSecret(name) && couldBeSecret(text), IsToken(text) && !isIdentifier(name) && !strings.HasPrefix(text, "-") && !strings.Contains(text, "/"):
		return []string{text}
	case isHeader && IsSecretName(header) && !strings.ContainsAny(header, "= "):
		return SecretsIn(header, content)
	case assigns && !strings.Contains(key, " "):
		return SecretsIn(key, rest)
	}
	if words := strings.Fields(text); len(words) > 1 { // a command line
		for i, word := range words {
			if name = ""; i > 0 && IsSecretFlag(words[i-1]) {
				name = words[i-1]
			}
			found = append(found, SecretsIn(name, word)...)
		}
	}
	return found
}

// FlagIn returns arg if the next argument may be its value, and else "".
func FlagIn(arg string) string {
	if strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--no-") && !strings.Contains(arg, "=") {
		return arg
	}
	return ""
}

func secretsInURL(text string) (found []string) {
	parsed, err := url.Parse(text)
	if err != nil {
		return nil
	}
	if password, _ := parsed.User.Password(); password != "" && !isReference(password) {
		found = append(found, password)
	}
	for name, values := range parsed.Query() {
		found = append(found, SecretsIn(name, values[0])...)
	}
	return found
}

// holdsSecret leaves out the names of settings about a secret, such as TOKEN_FILE.
func holdsSecret(name string) bool {
	return IsSecretName(name) && name != "auth" && !isIdentifier(name) &&
		!endsIn(name, "file", "path", "dir", "url", "uri", "endpoint", "mode", "type", "method", "header", "helper", "name", "env", "var", "command", "scope", "scopes", "provider")
}

// isIdentifier reports whether a name is that of random text that is public.
func isIdentifier(name string) bool {
	return endsIn(name, "_id", "-id", "clientid", "tenant", "project", "ref", "sha", "commit")
}

func endsIn(name string, endings ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func couldBeSecret(text string) bool {
	_, notNumber := strconv.ParseUint(text, 10, 20)
	return len(text) >= 6 && notNumber != nil && !isReference(text) && !strings.ContainsRune("/~.-<", rune(text[0])) && !strings.HasPrefix(text[1:], `:\`)
}

func isReference(text string) bool {
	return strings.HasPrefix(text, "$") && text == strings.ToUpper(text) ||
		strings.Contains(text, "${") || strings.Contains(text, "{env:") || strings.Contains(text, "{file:")
}

// IsExample recognises what a README has where the reader's token goes.
func IsExample(s string) bool {
	s = strings.ToLower(s)
	return CountDigits(s) < 3 && slices.ContainsFunc([]string{"your", "<", "xxx", "...", "…", "here", "changeme", "replace", "insert", "example"},
		func(sign string) bool { return strings.Contains(s, sign) })
}

// CountDigits counts the digits in s, of which a key has more than a word.
func CountDigits(s string) (count int) {
	for _, r := range s {
		if unicode.IsDigit(r) {
			count++
		}
	}
	return count
}
