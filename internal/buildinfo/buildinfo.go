// Package buildinfo says which build of the project is running.
package buildinfo

import (
	"cmp"
	"runtime/debug"
)

// A release sets these with -ldflags -X. Other builds take them from the Go toolchain.
var version, commit string

// Info names a build. Commit is empty if it was built without version control.
type Info struct {
	Version string `json:"version"`
	Commit  string `json:"commit"`
}

// Read returns this program's Info.
func Read() Info {
	info := Info{version, commit}
	if build, ok := debug.ReadBuildInfo(); ok {
		if build.Main.Version != "(devel)" {
			info.Version = cmp.Or(info.Version, build.Main.Version)
		}
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				info.Commit = cmp.Or(info.Commit, setting.Value)
			}
		}
	}
	info.Version = cmp.Or(info.Version, "dev")
	return info
}

func (i Info) String() string {
	if i.Commit == "" {
		return i.Version
	}
	return i.Version + " (commit " + i.Commit[:min(len(i.Commit), 12)] + ")"
}
