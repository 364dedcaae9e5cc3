package mask

import (
	"slices"
	"strings"
	"unicode"
)

// IsSecretName reports whether a variable, header, key or flag is named like one that holds a secret.
func IsSecretName(name string) bool {
	name = strings.ToLower(name)
	for _, word := range []string{"token", "secret", "passw", "passphrase", "credential", "authorization", "bearer", "cookie", "apikey", "accesskey", "privatekey"} {
		if strings.Contains(name, word) {
			return true
		}
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return word == "key" || word == "auth" || word == "pass" || word == "pwd" || word == "pat" || word == "dsn"
	})
}

// IsSecretFlag reports whether the argument after arg may be a secret.
func IsSecretFlag(arg string) bool {
	return strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, "= ") && !strings.HasPrefix(arg, "--no-") && IsSecretName(arg)
}

// IsToken reports whether s looks like a key by itself: it starts like a known one, or it is a
// long run of letters and digits that is no word.
func IsToken(s string) bool {
	if len(s) < 12 || strings.ContainsAny(s, " \\${@") {
		return false
	}
	for _, prefix := range []string{"sk-", "sk_", "rk_", "pk_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xox", "xapp-", "AKIA", "ASIA", "AIza", "eyJ", "ntn_", "secret_", "sbp_", "hf_", "lin_api_", "figd_", "tvly-", "pplx-", "sntry"} {
		if strings.HasPrefix(s, prefix) {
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
	return len(s) >= 16 && changes >= 4 || longest >= 20 && changes >= 1 && strings.ContainsAny(s, "0123456789") || longest >= 32
}
