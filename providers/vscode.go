package providers

import (
	"cmp"
	"path/filepath"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/internal/safefile"
	"mcpctl/internal/value"
	"mcpctl/spec"
)

var vscode = Provider{
	ID: "vscode", Name: "VS Code", Aliases: []string{"copilot"}, Verified: Source, Version: "1.114.0", Desktop: true,
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"servers"},
		User:     func(h host.Host) []string { return inFolder(vscodeData(h), "User/mcp.json") },
		Profiles: vscodeProfiles,
		MovedBy:  []string{"VSCODE_PORTABLE", "VSCODE_APPDATA", "XDG_CONFIG_HOME"},
		Project:  []string{".vscode/mcp.json"},
		Commands: []string{"code"},
	},
	Entry: Shape{
		// It tries SSE by itself, and turns "sse" into "http" whenever it saves the file.
		Forms: []Form{
			{spec.Stdio, "stdio", ""}, {spec.HTTP, "http", "url"}, {spec.SSE, "http", "url"},
			{spec.Stdio, "", ""}, {spec.HTTP, "", "url"}, {spec.SSE, "sse", "url"},
		},
		Cwd: "cwd",
	},
	References: References{Open: "${env:", Intact: Everywhere, Special: []string{"${"}},
	// A PATH in env is not dropped but added to the client's own.
	Environment: Environment{Refused: Names{"PATH"}},
	Reload:      "reload the window",
	Approve:     "trust the workspace and its servers when it asks",
}

func vscodeData(h host.Host) string {
	if portable := h.Moved("VSCODE_PORTABLE", ""); portable != "" {
		return filepath.Join(portable, "user-data")
	}
	return filepath.Join(h.Moved("VSCODE_APPDATA", h.AppConfig()), "Code")
}

// vscodeProfiles leaves out the profiles that share the default one's servers.
func vscodeProfiles(h host.Host) []Profile {
	user := filepath.Join(vscodeData(h), "User")
	folders := matching(filepath.Join(user, "profiles"), "*")
	if len(folders) == 0 {
		return nil
	}
	// Without the editor's own list, a profile goes by its folder.
	content, _ := safefile.Read(filepath.Join(user, "globalStorage", "storage.json"), 16<<20)
	storage, _ := edit.Decode(edit.JSON, content)
	listed := map[string]value.Value{}
	for _, profile := range storage.At("userDataProfiles").Items {
		listed[profile.At("location").Text] = profile
	}
	var profiles []Profile
	for _, folder := range folders {
		about, isListed := listed[filepath.Base(folder)]
		if path := filepath.Join(folder, "mcp.json"); (isListed || Exists(path)) && about.At("useDefaultFlags", "mcp").Text != "true" {
			profiles = append(profiles, Profile{cmp.Or(about.At("name").Text, filepath.Base(folder)), path})
		}
	}
	return profiles
}
