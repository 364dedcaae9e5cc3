package providers

import (
	"time"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/internal/value"
	"mcpctl/spec"
)

var goose = Provider{
	ID: "goose", Name: "Goose", Verified: Source, Desktop: true,
	// It has no Commands, as a tool for database migrations is also called goose.
	Files: Files{
		Syntax: edit.YAML, Key: []string{"extensions"},
		User: func(h host.Host) []string {
			switch root := h.Moved("GOOSE_PATH_ROOT", ""); {
			case root != "":
				return inFolder(root, "config/config.yaml")
			case h.OS == "windows":
				return inFolder(h.AppConfig(), "Block/goose/config/config.yaml")
			default:
				return inFolder(h.XDGConfig(), "goose/config.yaml")
			}
		},
		MovedBy: []string{"GOOSE_PATH_ROOT", "XDG_CONFIG_HOME"},
	},
	Entry: Shape{
		Forms:   []Form{{spec.Stdio, "stdio", ""}, {spec.HTTP, "streamable_http", "uri"}},
		Command: "cmd", AlwaysArgs: true, Env: "envs", Cwd: "cwd",
		ByName:    NamingKeys{Env: "env_keys"},
		AlsoOwned: []string{"socket"},
		Modernize: renameGooseEnv,
		Name:      "name", Starters: value.Map{{Key: "enabled", Value: value.Value{Kind: value.KindBool, Text: "true"}}},
		BuiltIns: true,
		Timeout:  "timeout", TimeoutUnit: time.Second,
		Allow:       []string{"available_tools"},
		Credentials: []string{"client_id", "client_secret_key", "scopes"},
	},
	References: References{
		Open: "${", Bare: true, UpperCaseOnly: true, Listed: true,
		Only: InCwd | InURL | InHeaders | InBearer, Intact: InURL | InHeaders | InBearer,
		Flaw: "passes a variable to a local server only whole and under its own, upper-case name",
	},
	Environment: Environment{Refused: Names{
		"APPINIT_DLLS", "CLASSPATH", "COMSPEC", "DYLD_*", "GEM_HOME", "GEM_PATH", "GO111MODULE", "GOROOT", "HOMEDRIVE", "HOMEPATH",
		"LD_*", "LOCALAPPDATA", "NODE_OPTIONS", "PATH", "PATHEXT", "PYTHONHOME", "PYTHONPATH", "RUBYOPT", "SESSIONNAME",
		"SYSTEMROOT", "TEMP", "TMP", "USERPROFILE", "WINDIR",
	}},
	Reload: "start a new session",
}

// renameGooseEnv reads env, which it takes for envs.
func renameGooseEnv(entry value.Map) value.Map {
	if env, found := entry.Get("env"); found {
		return entry.Without("env").Overlay(value.Map{{Key: "envs", Value: env}})
	}
	return entry
}
