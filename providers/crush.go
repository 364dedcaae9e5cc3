package providers

import (
	"path/filepath"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

var crush = Provider{
	ID: "crush", Name: "Crush", Verified: Connected, Version: "0.46.1",
	Files: Files{
		Syntax: edit.JSON, Key: []string{"mcp"}, RejectsBOM: true, Merged: true,
		User: func(h host.Host) []string {
			return inFolder(h.Moved("CRUSH_GLOBAL_CONFIG", filepath.Join(h.XDGConfig(), "crush")), "crush.json")
		},
		MovedBy:  []string{"CRUSH_GLOBAL_CONFIG", "XDG_CONFIG_HOME"},
		Project:  []string{".crush.json", "crush.json"},
		Commands: []string{"crush"},
	},
	// Its timeout limits the connection, not a tool call. Older releases ignore enabled_tools.
	Entry: Shape{
		Forms:       []Form{{spec.Stdio, "stdio", ""}, {spec.HTTP, "http", "url"}, {spec.SSE, "sse", "url"}},
		Deny:        []string{"disabled_tools"},
		Credentials: []string{"oauth_client_id", "oauth_client_secret", "oauth_callback_port", "oauth_token"},
	},
	// It reads each string as a shell reads a here-document, and runs the commands in it.
	References: References{
		Open: "${", Bare: true, Special: []string{"$", "`", `\\`, "\\\n"},
		Intact: InEnv | InHeaders | InBearer, Flaw: "expands a variable in args and url only in its newer releases",
	},
	Reload: "start a new session",
}
