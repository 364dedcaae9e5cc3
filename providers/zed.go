package providers

import (
	"time"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/internal/value"
	"mcpctl/spec"
)

var zed = Provider{
	ID: "zed", Name: "Zed", Verified: Source, Desktop: true,
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"context_servers"},
		User: func(h host.Host) []string {
			switch h.OS {
			case "windows":
				return inFolder(h.AppConfig(), "Zed/settings.json")
			case "darwin":
				return inFolder(h.Home, ".config/zed/settings.json")
			default:
				return inFolder(h.XDGConfig(), "zed/settings.json")
			}
		},
		MovedBy: []string{"XDG_CONFIG_HOME"},
		Project: []string{".zed/settings.json"},
		// Not "zed", which is also the ZFS event daemon.
		Commands: []string{"zeditor"},
	},
	Entry: Shape{
		Forms:      []Form{{spec.Stdio, "", ""}, {spec.HTTP, "", "url"}, {spec.Stdio, "stdio", ""}, {spec.HTTP, "http", "url"}},
		AlwaysArgs: true, BuiltIns: true, Modernize: flattenZedCommand,
		Timeout: "timeout", TimeoutUnit: time.Second,
	},
	// It starts servers through the user's shell, and for some shells respells an argument's $NAME.
	References: References{Only: InArgs, Bare: true},
	Reload:     "nothing to do: it watches the file",
	Approve:    "trust the project when it asks",
}

// flattenZedCommand reads the old layout, with path, args and env inside command.
func flattenZedCommand(entry value.Map) value.Map {
	switch command, found := entry.Get("command"); {
	case found && command.Kind == value.KindNull:
		return entry.Without("command")
	case command.Kind == value.KindMap:
		return entry.Overlay(command.Fields.Without("path")).Overlay(value.Map{{Key: "command", Value: command.At("path")}})
	default:
		return entry
	}
}
