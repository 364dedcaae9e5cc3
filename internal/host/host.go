// Package host describes the machine and the home that mcpctl acts on. It is passed around
// as a value, so that every platform's paths can be tested on any other.
package host

import (
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"

	"mcpctl/internal/fault"
)

// Host is a machine, as one user sees it.
type Host struct {
	OS, Arch string
	Home     string
	// User names the home's owner once root has become that user. It is empty otherwise.
	User string
	// Root is put before system-wide paths, for building an image. It is empty otherwise.
	Root string
	// Pinned is set by --home: variables that move files are then ignored.
	Pinned bool
	// Foreign is set if that home is on the other side of WSL. OS is then that side's.
	Foreign bool
	// LookupEnv reads the environment.
	LookupEnv func(name string) (string, bool)
}

// Current describes this machine. A home that is not empty stands in for the user's own.
func Current(home string) (Host, error) {
	h := Host{OS: runtime.GOOS, Arch: runtime.GOARCH, Pinned: home != "", LookupEnv: os.LookupEnv}
	var err error
	if home == "" {
		if home, err = userHome(); err != nil {
			return h, fault.Usage.Errorf("no home folder: %w", err).WithHint("pass --home DIR")
		}
	}
	if h.Home, err = filepath.Abs(home); h.Pinned {
		h.OS = osOf(h.Home, runtime.GOOS)
		h.Foreign = h.OS != runtime.GOOS
	}
	return h, err
}

// userHome also works where a client or a service manager has emptied the environment.
func userHome() (string, error) {
	if home, err := os.UserHomeDir(); err == nil {
		return home, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", err
	}
	return current.HomeDir, nil
}

// Getenv returns a variable's value. Blank counts as unset.
func (h Host) Getenv(name string) string {
	if value, _ := h.LookupEnv(name); strings.TrimSpace(value) != "" {
		return value
	}
	return ""
}

// Moved returns the absolute path in a variable that moves files, or fallback if it is unset.
func (h Host) Moved(name, fallback string) string {
	path := h.Getenv(name)
	if path == "" || h.Pinned {
		return fallback
	}
	cwd, _ := os.Getwd() // Without one, a relative path stays relative and fails where it is used.
	return h.Resolve(cwd, path)
}

// Resolve makes path absolute: "~" is the home, and other relative paths start at dir.
func (h Host) Resolve(dir, path string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`):
		return h.InHome(path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	default:
		return filepath.Join(dir, path)
	}
}

// InHome joins names onto the home folder.
func (h Host) InHome(names ...string) string { return filepath.Join(h.Home, filepath.Join(names...)) }

// Abbreviate writes the home folder in path as "~".
func (h Host) Abbreviate(path string) string {
	if rest, ok := strings.CutPrefix(path, h.Home+string(filepath.Separator)); ok {
		return "~" + string(filepath.Separator) + rest
	}
	return path
}

// XDGConfig is ~/.config, on every OS, unless XDG_CONFIG_HOME moves it.
func (h Host) XDGConfig() string { return h.Moved("XDG_CONFIG_HOME", h.InHome(".config")) }

// LocalAppData is Windows' folder for data that stays on one machine.
func (h Host) LocalAppData() string { return h.Moved("LOCALAPPDATA", h.InHome("AppData", "Local")) }

// ProgramData is Windows' folder for data that all users share.
func (h Host) ProgramData() string { return h.Moved("ProgramData", `C:\ProgramData`) }

// AppConfig is where this OS's desktop programs keep their settings.
func (h Host) AppConfig() string {
	switch h.OS {
	case "windows":
		return h.Moved("APPDATA", h.InHome("AppData", "Roaming"))
	case "darwin":
		return h.InHome("Library", "Application Support")
	default:
		return h.XDGConfig()
	}
}

// StateDir is mcpctl's private folder: ledger, history, definitions, tokens and installs.
// Each image has its own, so that building one touches none of the builder's records.
func (h Host) StateDir() string {
	dir := h.DefaultStateDir()
	// XDG says to ignore a relative path. It would put history, secrets and all, in the working directory.
	if moved := h.Getenv("XDG_STATE_HOME"); !h.Pinned && (filepath.IsAbs(moved) || strings.HasPrefix(moved, "~/")) {
		dir = filepath.Join(h.Resolve("", moved), "mcpctl")
	}
	if h.Root != "" {
		return filepath.Join(dir, "images", h.imageName())
	}
	return dir
}

// DefaultStateDir is the StateDir that a process finds when it knows only the home folder.
func (h Host) DefaultStateDir() string {
	switch h.OS {
	case "windows":
		return h.InHome("AppData", "Local", "mcpctl")
	case "darwin":
		return h.InHome("Library", "Application Support", "mcpctl")
	default:
		return h.InHome(".local", "state", "mcpctl")
	}
}

// SystemStateDir is the StateDir of the system scope, which every user can read. It does not
// include Root.
func (h Host) SystemStateDir() string {
	switch h.OS {
	case "windows":
		return filepath.Join(h.ProgramData(), "mcpctl")
	case "darwin":
		return "/Library/Application Support/mcpctl"
	default:
		return "/var/lib/mcpctl"
	}
}
