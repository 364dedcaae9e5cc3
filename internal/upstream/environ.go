package upstream

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/mask"
	"mcpctl/internal/safefile"
	"mcpctl/internal/secrets"
)

// ForScripts returns m for work in which manager may run a package's own code. Its environment
// lacks what looks like a credential, unless that is the manager's own or in m.PassEnv.
// The rest stays, since shims, compilers and download scripts read all kinds of settings.
func (m Machine) ForScripts(manager string) Machine {
	prefixes, settings := []string{"UV_", "PIP_"}, ""
	if manager == "npm" {
		prefixes, settings = []string{"NPM_CONFIG_"}, m.npmSettings()
	}
	m.Environ = secrets.Inherited(m.Environ, m.PassEnv).Keep(func(name, value string) bool {
		upper := strings.ToUpper(name)
		return !isCredential(name, value) || slices.Contains(m.PassEnv, name) || strings.HasSuffix(upper, "_PROXY") ||
			slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(upper, prefix) }) ||
			strings.Contains(settings, "${"+name+"}") || strings.Contains(settings, "${"+name+"?}")
	})
	return m
}

func isCredential(name, value string) bool {
	return mask.IsSecretName(name) || mask.IsToken(value) || strings.Contains(value, "://") && mask.URL(value) != value
}

// npmSettings returns the text in which npm looks for ${NAME}.
func (m Machine) npmSettings() string {
	home := m.Environ.Get("HOME")
	if m.Host.OS == "windows" {
		home = cmp.Or(home, m.Environ.Get("USERPROFILE"))
	}
	files, texts := []string{filepath.Join(cmp.Or(home, m.Host.Home), ".npmrc")}, []string(nil)
	for _, entry := range m.Environ {
		name, value, _ := strings.Cut(entry, "=")
		switch setting, isSetting := strings.CutPrefix(strings.ToLower(name), "npm_config_"); {
		case !isSetting:
		case setting == "userconfig" || setting == "globalconfig":
			files = append(files, m.Host.Resolve("", value))
		default:
			texts = append(texts, value)
		}
	}
	for _, file := range files {
		content, _ := safefile.Read(file, 1<<20) // npm skips one that it cannot read, too.
		texts = append(texts, string(content))
	}
	return strings.Join(texts, "\n")
}
