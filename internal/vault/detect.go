package vault

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"mcpctl/internal/mask"
)

// span is the part of a string that may be a secret, and a name for it. References stand in
// the strings of this file as ${NAME}.
type span struct {
	start, end int
	name       string
}

func shifted(spans []span, by int) []span {
	for i := range spans {
		spans[i].start += by
		spans[i].end += by
	}
	return spans
}

// masked returns all of s from the first to the last place where its masked form hides something.
func masked(name, s, shown string) []span {
	if s == shown {
		return nil
	}
	before, _, _ := strings.Cut(shown, mask.Hidden)
	after := shown[strings.LastIndex(mask.Hidden+shown, mask.Hidden):]
	whole := span{0, len(s), name}
	if strings.HasPrefix(s, before) {
		whole.start = len(before)
	}
	if strings.HasSuffix(s[whole.start:], after) {
		whole.end -= len(after)
	}
	return []span{whole}
}

// whole is all of a value but an authentication scheme before it.
func whole(name, s string) []span {
	if scheme, _, found := strings.Cut(s, " "); found && slices.Contains([]string{"bearer", "basic", "token", "apikey", "bot"}, strings.ToLower(scheme)) {
		return []span{{len(scheme) + 1, len(s), name}}
	}
	return []span{{0, len(s), name}}
}

// inValue looks at the value of a variable, a header or a query parameter. Most secrets are
// here, so whatever is not clearly harmless counts as one.
func inValue(name, s string) []span {
	switch literal := withoutReferences(s); {
	case isSwitch(s):
		return nil
	case isSecretName(name) && !namesFile(name, s) && !isTokenCount(name, s):
		return whole(name, s)
	case isPath(s):
		return nil
	case isURL(s):
		return inURL(name, s)
	case mask.IsToken(literal), mask.IsSecretName(literal), mask.Text(s) != s,
		!isIdentifierName(name) && (hasRun(literal, isUnlikeAWord) || len(literal) >= 16 && !strings.ContainsAny(literal, " ,./\\:@")):
		return whole(name, s)
	default:
		return nil
	}
}

// inArgument looks at one word of a command line, which follows previous.
func inArgument(previous, s string) []span {
	flag := strings.TrimLeft(previous, "-")
	name, value, assigns := strings.Cut(s, "=")
	header, headerValue, isHeader := strings.Cut(s, ":")
	switch {
	case strings.HasPrefix(s, "--") && assigns && isName(name):
		return shifted(inArgument(name, value), len(name)+1)
	case isFlag(previous) && isSecretName(flag) && !strings.HasPrefix(flag, "no-") && !strings.HasPrefix(s, "--"):
		return inValue(flag, s)
	case isHeader && isName(strings.TrimPrefix(header, "/")) && !isURL(s) && (previous == "-H" || strings.Contains(flag, "header") || isSecretName(header)):
		headerValue = strings.TrimLeft(headerValue, " ")
		return shifted(inValue(header, headerValue), len(s)-len(headerValue))
	case mask.IsLogin(previous, s):
		return []span{{len(header) + 1, len(s), "password"}}
	case assigns && mask.IsToken(name) && strings.Trim(value, "=") == "": // base64, with its padding
		return whole("", s)
	case assigns && strings.HasPrefix(value, "=") && isName(name) && isName(value[1:]): // a Python package's version
		return nil
	case assigns && isName(name) && !mask.IsToken(name):
		return shifted(inValue(name, value), len(name)+1)
	case previous == "-p" && strings.Trim(s, "0123456789:./") != "" && !strings.ContainsAny(s, "/.") && hasRun(s, isUnlikeAWord):
		return whole("password", s)
	case previous == "Bearer" || previous == "Basic":
		return whole("token", s)
	case isPath(s):
		return nil
	}
	if !isFlag(previous) || len(flag) < 3 {
		flag = ""
	}
	switch {
	case isURL(s):
		return inURL(flag, s)
	case mask.Text(s) != s && !strings.ContainsAny(s, "/@= "): // Some keys have dots or colons between their parts.
		return whole(flag, s)
	case mask.Text(s) != s:
		return masked(flag, s, mask.Text(s))
	case !strings.ContainsAny(s, "/@ ") && !isFlag(s) && looksRandom(withoutReferences(s)):
		return whole(flag, s)
	default:
		return nil
	}
}

// isScript reports whether the argument after flag is a command line for a shell.
func isScript(command, flag string) bool {
	return slices.Contains([]string{"sh", "bash", "zsh", "dash"}, path.Base(command)) && slices.Contains([]string{"-c", "-lc", "-ic", "-ec"}, flag)
}

// inScript looks at each word, so that the program stays in the spec. With quotes, only a shell knows where a word ends.
func inScript(s string) (spans []span) {
	if strings.ContainsAny(s, "\"'`\\\t\n") {
		return inArgument("", s)
	}
	at, previous := 0, ""
	for word := range strings.SplitSeq(s, " ") {
		if word != "" {
			spans, previous = append(spans, shifted(inArgument(previous, strings.TrimSuffix(word, ";")), at)...), word
		}
		at += len(word) + 1
	}
	return spans
}

// inURL looks at credentials, at each part of the path, and at each query parameter.
func inURL(name, s string) []span {
	if scheme := "https://"; !strings.Contains(s, "://") {
		return shifted(inURL(name, scheme+s), -len(scheme)) // A reference holds the scheme.
	}
	query := strings.IndexAny(s, "?#;")
	if query < 0 {
		query = len(s)
	}
	// An @ further on may end a password that holds one of those signs.
	if strings.Contains(s[query:], "@") {
		return masked(name, s, mask.URL(s))
	}
	spans := masked(name, s[:query], mask.URL(s[:query]))
	at := 0
	for i, segment := range strings.Split(s[:query], "/") {
		if i > 2 && looksRandom(withoutReferences(segment)) {
			found := span{at, at + len(segment), name}
			if len(spans) > 0 {
				found.start, found.end = min(found.start, spans[0].start), max(found.end, spans[0].end)
			}
			spans = []span{found}
		}
		at += len(segment) + 1
	}
	if query == len(s) {
		return spans
	}
	for parameter := range strings.SplitSeq(s[at:], "&") {
		key, value, assigns := strings.Cut(parameter, "=")
		switch {
		case !assigns || mask.IsToken(key):
			spans = append(spans, shifted(inValue(name, parameter), at)...)
		case !isWordList(value) || isSecretName(key):
			spans = append(spans, shifted(inValue(key, value), at+len(key)+1)...)
		}
		at += len(parameter) + 1
	}
	return spans
}

// isWordList recognises a query value such as docs%2Caccount.
func isWordList(s string) bool {
	return strings.Contains(s, "%2C") && inValue("", strings.ReplaceAll(s, "%2C", ",")) == nil
}

func isSecretName(name string) bool {
	if slices.Contains([]string{"type", "mode", "method", "provider", "limit", "endpoint"}, lastWord(name)) {
		return false
	}
	return mask.IsSecretName(name) || mask.EndsLikeSecret(name)
}

func lastWord(name string) string { return strings.ToLower(name[strings.LastIndexAny(name, "_-.")+1:]) }

// isIdentifierName reports whether a name promises a value that may look random and still be public.
func isIdentifierName(name string) bool {
	return slices.Contains([]string{"ref", "model", "region", "version", "host", "user", "username", "email", "project", "agent"}, lastWord(name))
}

// namesFile reports whether a value under a secret's name only says where the secret is.
func namesFile(name, s string) bool {
	return isPath(s) && (slices.Contains([]string{"file", "path", "dir"}, lastWord(name)) ||
		slices.Contains([]string{".json", ".pem", ".key", ".txt", ".yaml", ".yml", ".p12"}, path.Ext(s)))
}

func isTokenCount(name, s string) bool {
	return strings.Contains(strings.ToLower(name), "tokens") && len(s) < 8 && strings.Trim(s, "0123456789") == ""
}

func isSwitch(s string) bool {
	return len(s) < 6 && slices.Contains([]string{"", "0", "1", "true", "false", "yes", "no", "on", "off", "none"}, strings.ToLower(s))
}

func isFlag(s string) bool { return strings.HasPrefix(s, "-") && isName(s) }

func isName(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("_-.", r) })
}

func isURL(s string) bool {
	scheme, _, found := strings.Cut(s, "://")
	return found && !strings.ContainsAny(scheme, ` "={`) && !strings.Contains(s, " ")
}

// isPath leaves out a command line, and a key in base64 that happens to start with a slash.
func isPath(s string) bool {
	starts := strings.HasPrefix(s, "/") || strings.HasPrefix(s, "./") || strings.HasPrefix(s, "../") || strings.HasPrefix(s, "~/") ||
		len(s) > 2 && s[1] == ':' && (s[2] == '\\' || s[2] == '/')
	if _, rest, _ := strings.Cut(s, " "); mask.Text(rest) != rest {
		return false
	}
	return starts && !strings.Contains(s, "=") && !strings.Contains(s, " -") && !strings.Contains(s, "://") &&
		(strings.ContainsAny(s, `.\ `) || strings.Count(s, "/") > 3 || !mask.IsToken(strings.TrimLeft(s, "/")))
}

func withoutReferences(s string) string {
	for {
		before, rest, _ := strings.Cut(s, "${")
		name, after, closed := strings.Cut(rest, "}")
		if !closed || !isName(name) {
			return s
		}
		s = before + " " + after
	}
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// hasRun reports whether some run of letters and digits in s passes the test.
func hasRun(s string, test func(length, digits int) bool) bool {
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return !isAlphanumeric(r) }) {
		if test(len(run), mask.CountDigits(run)) {
			return true
		}
	}
	return false
}

func isUnlikeAWord(length, digits int) bool {
	return length >= 16 || digits >= 9 || length >= 6 && digits > 0 && digits < length
}

// looksRandom is for places where names such as context7 are common, and asks for more.
func looksRandom(s string) bool {
	return hasRun(s, func(length, digits int) bool { return length >= 8 && digits >= 2 && digits < length || digits >= 10 }) ||
		mask.IsSecretName(s) && mask.CountDigits(s) >= 3
}
