package providers

import (
	"time"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

var qwen = Provider{
	ID: "qwen", Name: "Qwen Code", Verified: Connected, Version: "0.24.4",
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"mcpServers"},
		User:     func(h host.Host) []string { return inFolder(h.Moved("QWEN_HOME", h.InHome(".qwen")), "settings.json") },
		MovedBy:  []string{"QWEN_HOME"},
		Project:  []string{".qwen/settings.json"},
		System:   systemSettings("QWEN_CODE_SYSTEM_SETTINGS_PATH", "qwen-code", "QwenCode"),
		Commands: []string{"qwen"},
	},
	Entry: Shape{
		// The key alone decides: "url" is SSE whatever the type says.
		Forms: []Form{
			{spec.Stdio, "", ""}, {spec.HTTP, "", "httpUrl"}, {spec.SSE, "", "url"},
			{spec.Stdio, "stdio", ""}, {spec.HTTP, "http", "httpUrl"}, {spec.SSE, "sse", "url"}, {spec.SSE, "http", "url"},
		},
		Cwd:       "cwd",
		AlsoOwned: []string{"tcp"},
		Timeout:   "timeout", TimeoutUnit: time.Millisecond,
		Allow: []string{"includeTools"}, Deny: []string{"excludeTools"},
		OAuth:       OAuthKeys{ClientID: []string{"oauth", "clientId"}, Scopes: []string{"oauth", "scopes"}},
		Credentials: []string{"authProviderType", "targetAudience", "targetServiceAccount"},
	},
	References: References{Open: "${", Bare: true, Intact: Everywhere},
	Reload:     "start a new session",
	Approve:    "run `qwen mcp approve NAME` for each of the project's servers",
}
