package oauth

import "strings"

// challenge is what a server's Bearer challenge asks for.
type challenge struct {
	metadataURL string
	scopes      []string
	errorCode   string
}

func (c challenge) wantsMoreScope() bool { return c.errorCode == "insufficient_scope" }

// parseChallenge reads WWW-Authenticate headers (RFC 9110, section 11.6.1). Each may hold several
// challenges, and an unquoted URL is accepted because servers send them.
func parseChallenge(headers []string) challenge {
	var found challenge
	for _, rest := range headers {
		bearer := false
		for rest = strings.TrimLeft(rest, " \t,="); rest != ""; rest = strings.TrimLeft(rest, " \t,=") {
			var name, value string
			name, rest = cutAt(rest, " \t,=")
			after, isParameter := strings.CutPrefix(strings.TrimLeft(rest, " \t"), "=")
			if !isParameter {
				bearer = strings.EqualFold(name, "Bearer")
				continue
			}
			if value, rest = cutValue(strings.TrimLeft(after, " \t")); !bearer {
				continue
			}
			switch strings.ToLower(name) {
			case "resource_metadata":
				found.metadataURL = value
			case "scope":
				found.scopes = strings.Fields(value)
			case "error":
				found.errorCode = value
			}
		}
	}
	return found
}

func cutAt(s, delimiters string) (before, rest string) {
	if i := strings.IndexAny(s, delimiters); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

func cutValue(s string) (value, rest string) {
	if !strings.HasPrefix(s, `"`) {
		return cutAt(s, " \t,")
	}
	var text strings.Builder
	for i := 1; i < len(s); i++ {
		if s[i] == '"' {
			return text.String(), s[i+1:]
		}
		if s[i] == '\\' && i+1 < len(s) {
			i++
		}
		text.WriteByte(s[i])
	}
	return text.String(), ""
}
