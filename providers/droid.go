package providers

import (
	"mcpctl/internal/edit"
	"mcpctl/spec"
)

var droid = Provider{
	ID: "droid", Name: "Factory Droid", Verified: Docs,
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"mcpServers"},
		User:     inHome(".factory/mcp.json"),
		Project:  []string{".factory/mcp.json"},
		Commands: []string{"droid"},
	},
	Entry: Shape{
		Forms: []Form{{spec.Stdio, "stdio", ""}, {spec.HTTP, "http", "url"}, {spec.SSE, "sse", "url"}, {spec.Stdio, "", ""}},
		Deny:  []string{"disabledTools"},
	},
	References:  References{Open: "${", Intact: InEnv | InHeaders | InBearer, Flaw: "expands a variable only in env and headers"},
	Environment: Environment{Unknown: true},
	Reload:      "nothing to do: it watches the file",
}
