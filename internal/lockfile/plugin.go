package lockfile

import (
	"fmt"
	"io/fs"

	"mcpctl/spec"
)

// Plugin is a pinned plugin, with all that a plan needs to know about it.
type Plugin struct {
	PluginRequest
	// Repository is set if a marketplace keeps the plugin in another one than its own.
	Repository string `toml:"repository,omitempty"`
	// Commit is empty for a plugin in a local folder.
	Commit string `toml:"commit,omitempty"`
	// Folder leads from the top of the repository, or of the local folder, to the plugin.
	Folder string `toml:"folder,omitempty"`
	Tree   Digest `toml:"tree"`

	// Name is what the plugin calls itself, if that is not its block's name.
	Name    string `toml:"name,omitempty"`
	Version string `toml:"version,omitempty"`
	// Skills, Commands and Agents map a name to a folder or file of the plugin.
	Skills   map[string]string       `toml:"skills,omitempty"`
	Commands map[string]string       `toml:"commands,omitempty"`
	Agents   map[string]string       `toml:"agents,omitempty"`
	Options  map[string]PluginOption `toml:"option,omitempty"`
	Servers  map[string]PluginServer `toml:"server,omitempty"`
}

// PluginRequest is where a plugin block says that its plugin is.
type PluginRequest struct {
	Marketplace string `toml:"marketplace,omitempty"`
	Git         string `toml:"git,omitempty"`
	Path        string `toml:"path,omitempty"`
	Ref         string `toml:"ref,omitempty"`
	Subdir      string `toml:"subdir,omitempty"`
}

// PluginOption is a key of a plugin's userConfig.
type PluginOption struct {
	Default   *string `toml:"default,omitempty"`
	Required  bool    `toml:"required,omitempty"`
	Sensitive bool    `toml:"sensitive,omitempty"`
}

// PluginServer is a server as its plugin declares it, with no variable substituted.
type PluginServer struct {
	Transport    spec.Transport    `toml:"transport"`
	Command      string            `toml:"command,omitempty"`
	Args         []string          `toml:"args,omitempty"`
	Cwd          string            `toml:"cwd,omitempty"`
	URL          string            `toml:"url,omitempty"`
	TimeoutMS    int32             `toml:"timeout_ms,omitempty"`
	ClientID     string            `toml:"client_id,omitempty"`
	CallbackPort uint16            `toml:"callback_port,omitempty"`
	Scopes       []string          `toml:"scopes,omitempty"`
	Env          map[string]string `toml:"env,inline,omitempty"`
	Headers      map[string]string `toml:"headers,inline,omitempty"`
}

// IsCommit reports whether s is a whole SHA-1 or SHA-256 name of a git commit.
func IsCommit(s string) bool { return (len(s) == 40 || len(s) == 64) && isHex(s) }

// Validate checks what becomes a path or an argument of git.
func (p Plugin) Validate() error {
	switch {
	case !p.Tree.Valid():
		return fmt.Errorf("%q is not a SHA-256 digest", p.Tree)
	case (p.Commit != "" || p.Repository != "") && !IsCommit(p.Commit):
		return fmt.Errorf("%q is not a commit", p.Commit)
	case p.Folder != "" && !fs.ValidPath(p.Folder):
		return fmt.Errorf("the folder %q leaves its source", p.Folder)
	}
	for _, items := range []map[string]string{p.Skills, p.Commands, p.Agents} {
		for name, path := range items {
			if !spec.IsServerName(name) || !fs.ValidPath(path) {
				return fmt.Errorf("%q = %q is not a name and a path inside the plugin", name, path)
			}
		}
	}
	for name := range p.Servers {
		if !spec.IsServerName(name) {
			return fmt.Errorf("%q is not a server's name", name)
		}
	}
	return nil
}
