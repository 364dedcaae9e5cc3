// Package mask hides what may be a plaintext secret in a client's entry, before it is shown.
// It errs on the side of hiding. References stay readable, since they hold no value.
package mask

import (
	"strings"

	"mcpctl/internal/value"
)

// Hidden stands for a value.
const Hidden = "***"

// Entry returns a copy of a client's entry, or of any part of one, that is safe to show.
func Entry(v value.Value) value.Value { return walk(v, false) }

func walk(v value.Value, hide bool) value.Value {
	switch {
	case v.Kind == value.KindMap:
		fields := make(value.Map, len(v.Fields))
		for i, field := range v.Fields {
			fields[i] = value.Field{Key: field.Key, Value: walk(field.Value, hide || holdsValues(field.Key))}
		}
		return fields.Value()
	case v.Kind == value.KindList:
		items := make([]value.Value, len(v.Items))
		previous := ""
		for i, item := range v.Items {
			if items[i] = item; previous != "--digest" {
				items[i] = walk(item, hide || IsSecretFlag(previous) || IsLogin(previous, item.Text))
			}
			previous = item.Text
		}
		return value.List(items...)
	case hide && (v.Kind == value.KindString || v.Kind == value.KindNumber):
		return value.String(Value(v.Text))
	case v.Kind == value.KindString:
		return value.String(Text(v.Text))
	default:
		return v
	}
}

// holdsValues reports whether all that is under key must be hidden.
func holdsValues(key string) bool {
	switch key {
	case "env", "envs", "environment", "headers", "http_headers", "headersHelper", "http_headers_helper", "settings":
		return true
	case "bearer_token_env_var", "bearerTokenEnvVar", "env_keys", "auth", "oauth", "authProviderType", "authorizationUrl", "tokenUrl", "oauth_resource":
		return false
	default:
		return IsSecretName(key)
	}
}

// Value hides all of an environment variable's or a header's value, except its references
// and an authentication scheme.
func Value(s string) string {
	for _, scheme := range []string{"Bearer ", "Basic ", "Token "} {
		if rest, found := strings.CutPrefix(s, scheme); found {
			return scheme + Value(rest)
		}
	}
	if s != "" && !strings.Contains(s, "{") {
		return Hidden
	}
	var out strings.Builder
	for s != "" {
		literal, reference, rest := cutReference(s)
		if literal != "" {
			out.WriteString(Hidden)
		}
		out.WriteString(reference)
		s = rest
	}
	return out.String()
}

// cutReference finds the first ${NAME}, ${env:NAME}, {env:NAME} or the like, and hides its default.
func cutReference(s string) (before, reference, after string) {
	for from := 0; ; {
		open := strings.IndexByte(s[from:], '{') + from
		if open < from {
			return s, "", ""
		}
		inside, rest, closed := strings.Cut(s[open+1:], "}")
		if !closed {
			return s, "", ""
		}
		start := open
		if open > 0 && s[open-1] == '$' {
			start--
		}
		name, fallback, _ := strings.Cut(inside, ":-")
		if (start < open || strings.HasPrefix(name, "env:")) && name != "" && !strings.ContainsFunc(name, notInName) {
			if fallback != "" {
				inside = name + ":-" + Hidden
			}
			return s[:start], s[start:open+1] + inside + "}", rest
		}
		from = open + 1
	}
}

func notInName(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("_.:-", r) }

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// Text hides the secrets in an argument, a URL or a whole command line.
func Text(s string) string {
	if name, rest, found := strings.Cut(s, ":"); found && IsSecretName(name) && !strings.ContainsFunc(strings.TrimPrefix(name, "/"), notInName) && !strings.HasPrefix(rest, "//") {
		return name + ": " + Value(strings.TrimLeft(rest, " ")) // a header, or a Windows program's /option:value
	}
	if isPhrase(s) || isObjectWithSecret(s) {
		return Hidden
	}
	if !strings.Contains(s, " ") {
		return maskWord(s)
	}
	words := strings.Split(s, " ")
	previous := ""
	for i, word := range words {
		if IsSecretFlag(previous) || IsLogin(previous, word) || strings.EqualFold(previous, "Bearer") || previous == "Basic" || strings.HasSuffix(previous, ":") && IsSecretName(previous) {
			words[i] = Value(word)
		} else {
			words[i] = maskWord(word)
		}
		if previous = word; words[i] != word && strings.Count(word, `"`)+strings.Count(word, "'") == 1 {
			return strings.Join(words[:i+1], " ") // The hidden value is quoted, and goes on.
		}
	}
	return strings.Join(words, " ")
}

// isObjectWithSecret finds JSON, or a looser form of it, with a secret somewhere in it.
func isObjectWithSecret(s string) bool {
	if !strings.Contains(s, `":`) && (!strings.HasPrefix(s, "{") || !strings.ContainsAny(s, `"'`)) {
		return false
	}
	for piece := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == '"' || r == '\'' }) {
		if IsSecretName(piece) || EndsLikeSecret(piece) || Text(piece) != piece {
			return true
		}
	}
	return false
}

func maskWord(word string) string {
	name, rest, assigns := strings.Cut(word, "=")
	switch {
	case hasCredentials(word):
		return maskLogin(word, ":")
	case isOracleLogin(word):
		return maskLogin(word, "/")
	case assigns && !strings.Contains(word, "://") && strings.Contains(name, "?"): // a URL without its scheme
		return maskLocation(word)
	case assigns && !strings.Contains(name, "://") && (IsSecretName(name) || EndsLikeSecret(name) || isEnvFlag(name) || name == strings.ToUpper(name)):
		return maskTokens(name) + "=" + Value(rest)
	case strings.Contains(word, "://"):
		return URL(word)
	case assigns:
		return maskTokens(name) + "=" + maskWord(rest)
	case isPassword(word):
		return Value(word)
	default:
		return maskTokens(word)
	}
}

// maskLogin hides what stands between the first separator and the last @.
func maskLogin(word, separator string) string {
	login, location, _ := strings.CutLast(word, "@")
	user, password, _ := strings.Cut(login, separator)
	return maskTokens(user) + separator + Value(password) + maskLocation("@"+location)
}

// hasCredentials finds user:password@host without a scheme, as MySQL's drivers take it. Packages
// and images have the same shape.
func hasCredentials(word string) bool {
	user, rest, _ := strings.Cut(word, ":")
	switch user {
	case "", "npm", "jsr", "pypi", "git", "github", "gitlab", "file", "mailto":
		return false
	}
	return strings.LastIndex(rest, "@") > 0 && !strings.Contains(rest, "@sha256:") &&
		!strings.HasPrefix(rest, "//") && !strings.HasPrefix(rest, `\`) && !strings.ContainsFunc(user, notInName)
}

// isOracleLogin finds user/password@host:port, which only the port tells from owner/repo@ref.
func isOracleLogin(word string) bool {
	login, location, found := strings.CutLast(word, "@")
	if !found {
		return false
	}
	user, password, _ := strings.Cut(login, "/")
	host, port, _ := strings.Cut(location, ":")
	port, _, _ = strings.Cut(port, "/")
	return user != "" && password != "" && !strings.ContainsFunc(user, notInName) && !strings.Contains(user, ":") &&
		(strings.HasPrefix(host, "//") || port != "" && len(port) <= 5 && strings.Trim(port, "0123456789") == "")
}

func isEnvFlag(name string) bool { return name == "--env" || name == "-e" }

// URL hides a URL's credentials, its query values, its fragment and any token in its path.
func URL(s string) string {
	scheme, rest, _ := strings.Cut(s, "://")
	if first, _, more := strings.Cut(rest, "://"); more && !strings.ContainsAny(first, "?#;") {
		if next := strings.LastIndex(first, ","); next >= 0 { // a list of URLs
			return URL(scheme+"://"+rest[:next]) + URL(rest[next:])
		}
	}
	// People leave @ and / unescaped in passwords, so the credentials end at the last @, unless
	// a plain host and a path come before it.
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		authority, _, hasPath := strings.Cut(rest[:at], "/")
		if _, port, _ := strings.Cut(authority, ":"); !hasPath || strings.Trim(port, "0123456789") != "" || strings.Contains(authority, "@") {
			if query := strings.IndexAny(rest[:at], "?#;"); query >= 0 && strings.Contains(rest[query:at], "=") {
				return scheme + "://" + Value(rest) // That @ may as well be in a query's value.
			}
			return scheme + "://" + Value(rest[:at]) + maskLocation(rest[at:])
		}
	}
	return scheme + "://" + maskLocation(rest)
}

func maskLocation(s string) string {
	end := strings.IndexAny(s, "?#;")
	if end < 0 {
		return maskTokens(s)
	}
	parameters := strings.Split(s[end+1:], "&")
	for i, parameter := range parameters {
		if name, rest, assigns := strings.Cut(parameter, "="); assigns {
			parameters[i] = maskTokens(name) + "=" + Value(rest)
		} else {
			parameters[i] = Value(parameter)
		}
	}
	return maskTokens(s[:end]) + s[end:end+1] + strings.Join(parameters, "&")
}

// maskTokens hides each run of characters that looks like a key, and the defaults of references.
func maskTokens(s string) string {
	if IsToken(s) {
		return Hidden
	}
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		literal, reference, rest := cutReference(s)
		for literal != "" {
			end := strings.IndexFunc(literal, func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' })
			if end < 0 {
				end = len(literal)
			}
			run := literal[:max(end, 1)]
			if literal = literal[len(run):]; IsToken(run) && !strings.HasSuffix(out.String(), "sha256:") {
				run = Hidden
			}
			out.WriteString(run)
		}
		out.WriteString(reference)
		s = rest
	}
	return out.String()
}
