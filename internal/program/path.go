package program

import (
	"cmp"
	"path/filepath"
)

// PathVariable holds folders that `mcpctl run` puts before its PATH. An entry sets it for a
// client that may start without the shell's PATH.
const PathVariable = "MCPCTL_PATH"

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// WithExtraPath returns e with PathVariable moved to the front of its PATH.
func (e Environ) WithExtraPath() Environ {
	extra := e.Get(PathVariable)
	if extra == "" {
		return e
	}
	rest := e.Keep(func(name, _ string) bool { return name != PathVariable })
	return rest.With("PATH", extra+string(filepath.ListSeparator)+cmp.Or(e.Get("PATH"), defaultPath))
}

// DesktopPath is the PATH of a program that is started from a dock or a menu.
func DesktopPath(system string) string {
	if system == "darwin" {
		return "/usr/bin:/bin:/usr/sbin:/sbin"
	}
	return "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
}
