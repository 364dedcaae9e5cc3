package plugins

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mcpctl/internal/lockfile"
	"mcpctl/internal/mask"
)

// refuseCredentials keeps a plugin's own tokens out of the lock and the clients' files.
func refuseCredentials(pin lockfile.Plugin) error {
	var places []string
	// A default is as literal as the text around it.
	defaults := regexp.MustCompile(`\$\{([^{}:]+):-([^{}]*)\}`)
	check := func(place, name, text string) {
		found := slices.Concat(mask.SecretsIn(name, text), mask.SecretsIn(name, defaults.ReplaceAllString(text, "$2")))
		for _, match := range defaults.FindAllStringSubmatch(text, -1) {
			found = append(found, mask.SecretsIn(match[1], match[2])...)
		}
		if slices.ContainsFunc(found, func(secret string) bool { return isCertain(secret, name+" "+text) }) {
			places = append(places, place)
		}
	}
	for name, server := range pin.Servers {
		of := " of the server " + name
		check("command"+of, "", server.Command)
		check("url"+of, "", server.URL)
		flag := ""
		for i, arg := range server.Args {
			check(fmt.Sprintf("args[%d]%s", i, of), flag, arg)
			flag = mask.FlagIn(arg)
		}
		for key, text := range server.Env {
			check("env."+key+of, key, text)
		}
		for key, text := range server.Headers {
			check("headers."+key+of, key, text)
		}
	}
	for key, option := range pin.Options {
		if option.Default != nil {
			check("the default of the option "+key, key, *option.Default)
		}
	}
	if len(places) == 0 {
		return nil
	}
	slices.Sort(places)
	return HoldsSecret.Errorf("a secret would be copied into %s from %s", lockfile.Name, strings.Join(places, ", ")).
		WithHint("in the plugin, put ${VAR} or ${user_config.KEY} in its place, with no default; or declare the server in a server block")
}

// isCertain leaves out what doctor would point to, but public plugins have too, as their users could
// not get past a refusal: placeholders, words such as "keychain", published keys and hexadecimal ids.
func isCertain(secret, context string) bool {
	lower, hasDigit := strings.ToLower(secret), strings.ContainsAny(secret, "0123456789")
	switch {
	case mask.IsExample(secret), strings.HasPrefix(secret, "pk_"), strings.Contains(strings.ToLower(context), "public_key"):
		return false
	case strings.Trim(lower, "0123456789abcdefx-") == "" && !mask.IsSecretName(context) && !strings.Contains(context, secret+"@"):
		return false
	case mask.IsToken(secret):
		return hasDigit || secret != lower
	default: // A name alone says little: MAX_TOKENS and AUTH_HOST hold settings.
		before, _, _ := strings.Cut(context, secret)
		isPassword := strings.Contains(context, ":"+secret+"@") || strings.HasSuffix(strings.ToLower(strings.TrimRight(before, " =:-")), "password")
		return isPassword && len(secret) >= 8 && hasDigit
	}
}
