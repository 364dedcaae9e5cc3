package mask

import (
	"slices"
	"strings"
	"unicode"
)

// IsSecretName reports whether a variable, header, key or flag is named like one that holds a secret.
func IsSecretName(name string) bool {
	name = strings.ToLower(name)
	for _, word := range []string{"token", "secret", "passw", "passphrase", "passcode", "kennwort", "credential", "authorization", "bearer", "cookie", "apikey", "accesskey", "privatekey", "sessionid"} {
		if strings.Contains(name, word) {
			return true
		}
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "key", "keys", "auth", "pass", "pwd", "pw", "psw", "pswd", "pat", "dsn", "cred", "creds", "psk", "otp", "totp", "hmac", "jwt", "mnemonic",
			"passe", "senha", "contrasena":
			return true
		default:
			return false
		}
	})
}

// EndsLikeSecret adds to IsSecretName the endings that count in a name, but not in other text.
func EndsLikeSecret(name string) bool {
	name = strings.TrimRight(strings.ToLower(name), "0123456789_")
	return slices.ContainsFunc([]string{"key", "pwd", "pass", "pw"}, func(end string) bool { return strings.HasSuffix(name, end) }) ||
		slices.Contains([]string{"pin", "sig", "signature", "session", "salt", "seed", "code"}, name[strings.LastIndexAny(name, "_-.")+1:])
}

// IsLogin reports whether arg, which follows previous, is a user:password.
func IsLogin(previous, arg string) bool {
	return (previous == "-u" || previous == "--user" || previous == "--login") && strings.Contains(arg, ":") && strings.Trim(arg, "0123456789:") != "" &&
		!strings.Contains(arg, "://")
}

// isPassword recognises the mix of letters, digits and signs that password rules ask for.
func isPassword(s string) bool {
	if len(s) < 8 || !strings.ContainsAny(s[1:], "!#$%^&*~?@") || strings.ContainsAny(s, " /\\:,={}[]|<>") || !strings.ContainsAny(s, "0123456789") {
		return false
	}
	// A package has its version after an @, and an address its domain.
	if _, after, found := strings.Cut(s, "@"); found && !strings.ContainsAny(s, "!#$%&?") {
		return s != strings.ToLower(s) && !strings.Contains(after, ".") && after != "latest"
	}
	return strings.ContainsFunc(s, unicode.IsLetter) && (s != strings.ToLower(s) || !strings.Contains(s, "."))
}

// isPhrase recognises a wallet's recovery words, and an app password in groups of four letters.
func isPhrase(s string) bool {
	count := strings.Count(s, " ") + 1
	if (count != 4 || len(s) != 19) && (count < 12 || count > 24 || count%3 != 0) {
		return false
	}
	return !slices.ContainsFunc(strings.Split(s, " "), func(word string) bool {
		return len(word) < 3 || len(word) > 8 || count == 4 && len(word) != 4 || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' })
	})
}

// IsSecretFlag reports whether the argument after arg may be a secret.
func IsSecretFlag(arg string) bool {
	return strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, "= ") && !strings.HasPrefix(arg, "--no-") && (IsSecretName(arg) || EndsLikeSecret(arg))
}

// IsToken reports whether s looks like a key by itself: it starts like a known one, or it is a
// long run of letters and digits that is no word.
func IsToken(s string) bool {
	if len(s) < 10 || strings.ContainsAny(s, " \\${@") {
		return false
	}
	for _, prefix := range []string{"sk-", "sk_", "rk_", "pk_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xox", "xapp-", "AKIA", "ASIA", "AIza", "eyJ", "ntn_", "secret_", "sbp_", "hf_", "lin_api_", "figd_", "tvly-", "pplx-", "sntry"} {
		if len(s) >= 12 && strings.HasPrefix(s, prefix) {
			return true
		}
	}
	// Names and versions change between letters and digits now and then; random text keeps doing so.
	if strings.ContainsAny(s, ".:") || s[0] == '/' {
		return false
	}
	class := func(c byte) int {
		return slices.IndexFunc([]func(rune) bool{unicode.IsDigit, unicode.IsLower, unicode.IsUpper}, func(is func(rune) bool) bool { return is(rune(c)) })
	}
	changes, run, longest := 0, 0, 0
	for i := 1; i < len(s); i++ {
		a, b := class(s[i-1]), class(s[i])
		if run++; a < 0 || b < 0 {
			run = 0
		} else if a != b && (a != 2 || b != 1) {
			changes++
		}
		longest = max(longest, run+1)
	}
	// A short run in one case may be a commit.
	return changes >= 4 && (len(s) >= 16 || longest >= 10 && s != strings.ToLower(s)) ||
		longest >= 20 && changes >= 1 && strings.ContainsAny(s, "0123456789") || longest >= 32
}
