package host

import (
	"os"
	"path/filepath"
	"strings"
)

// osOf returns the system that home belongs to, which under WSL need not be the running one.
func osOf(home, running string) string {
	switch lower := strings.ToLower(home); {
	case running == "windows" && (strings.HasPrefix(lower, `\\wsl$\`) || strings.HasPrefix(lower, `\\wsl.localhost\`)):
		return "linux"
	case running == "linux":
		// Every Windows profile has its part of the registry in this file.
		if _, err := os.Lstat(filepath.Join(home, "NTUSER.DAT")); err == nil {
			return "windows"
		}
	}
	return running
}
