package providers

import (
	"mcpctl/internal/edit"
	"mcpctl/spec"
)

var junie = Provider{
	ID: "junie", Name: "Junie", Verified: Docs, Desktop: true,
	Files: Files{
		Syntax: edit.JSON, Key: []string{"mcpServers"},
		User:     inHome(".junie/mcp/mcp.json"),
		Project:  []string{".junie/mcp/mcp.json"},
		Commands: []string{"junie"},
		Folders:  inHome(".junie"),
	},
	Entry:       Shape{Forms: []Form{{spec.Stdio, "", ""}, {spec.HTTP, "", "url"}, {spec.Stdio, "stdio", ""}, {spec.HTTP, "http", "url"}}},
	References:  References{Special: []string{"${"}},
	Environment: Environment{Unknown: true},
	Reload:      "start a new session",
}
