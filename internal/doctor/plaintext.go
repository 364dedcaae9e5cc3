package doctor

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcpctl/internal/inventory"
	"mcpctl/internal/mask"
	"mcpctl/internal/value"
	"mcpctl/plan"
)

// eachString visits the strings of an entry, and of the definition behind it. name is the key
// or the flag that a string is the value of.
func eachString(entry *inventory.Entry, visit func(path, name, text string)) {
	var walk func(path, name string, v value.Value)
	walk = func(path, name string, v value.Value) {
		if v.Kind == value.KindString {
			visit(path, name, v.Text)
		}
		for _, field := range v.Fields {
			walk(strings.TrimPrefix(path+"."+field.Key, "."), field.Key, field.Value)
		}
		flag := ""
		for i, item := range v.Items {
			if flag != "--digest" {
				walk(path+"["+strconv.Itoa(i)+"]", flag, item)
			}
			if flag = ""; strings.HasPrefix(item.Text, "-") && !strings.HasPrefix(item.Text, "--no-") && !strings.Contains(item.Text, "=") {
				flag = item.Text
			}
		}
	}
	// These keys hold the names of variables.
	byName := entry.Provider.Entry.ByName
	walk("", "", entry.Raw.Without(byName.Env, byName.Bearer, byName.Headers).Value())
	if entry.Decoded != nil && entry.Definition != &entry.Decoded.Definition {
		walk("", "", plan.Describe(entry.Definition).Without("reads", "dependencies", "pass_env").Value())
	}
}

// plaintextPlaces names where an entry holds a secret itself, and not a reference to one.
func plaintextPlaces(entry *inventory.Entry) (places []string) {
	eachString(entry, func(path, name, text string) {
		if len(secretsIn(name, text)) > 0 {
			places = append(places, path)
		}
	})
	return places
}

// literalValues returns all that output must hide of an entry, should its server repeat it.
func literalValues(entry *inventory.Entry) (values []string) {
	eachString(entry, func(_, name, text string) { values = append(values, secretsIn(name, text)...) })
	for _, pair := range slices.Concat(entry.Definition.Env, entry.Definition.Headers) {
		if literal, ok := pair.Value.AsLiteral(); ok {
			values = append(values, literal)
		}
	}
	return values
}

// secretsIn returns the parts of a string that are very likely secrets. Unlike masking, it errs
// towards none: a false alarm fails `doctor --strict`, and nothing could be done about it.
func secretsIn(name, text string) (found []string) {
	text = strings.TrimSpace(text)
	for _, scheme := range []string{"Bearer ", "Basic ", "Token "} {
		text = strings.TrimPrefix(text, scheme)
	}
	key, rest, assigns := strings.Cut(text, "=")
	header, content, isHeader := strings.Cut(text, ":")
	switch {
	case isHeader && strings.HasPrefix(content, "//") && !strings.ContainsAny(header, "= "):
		return secretsInURL(text)
	case holdsSecret(name) && couldBeSecret(text), mask.IsToken(text) && !isIdentifier(name) && !strings.HasPrefix(text, "-") && !strings.Contains(text, "/"):
		return []string{text}
	case isHeader && mask.IsSecretName(header) && !strings.ContainsAny(header, "= "):
		return secretsIn(header, content)
	case assigns && !strings.Contains(key, " "):
		return secretsIn(key, rest)
	}
	if words := strings.Fields(text); len(words) > 1 { // a command line
		for i, word := range words {
			if name = ""; i > 0 && mask.IsSecretFlag(words[i-1]) {
				name = words[i-1]
			}
			found = append(found, secretsIn(name, word)...)
		}
	}
	return found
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
		found = append(found, secretsIn(name, values[0])...)
	}
	return found
}

// holdsSecret leaves out the names of settings about a secret, such as TOKEN_FILE.
func holdsSecret(name string) bool {
	return mask.IsSecretName(name) && name != "auth" && !isIdentifier(name) &&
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
