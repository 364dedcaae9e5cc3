package providers

import (
	"mcpctl/internal/edit"
	"mcpctl/spec"
)

var droid = Provider{
	ID: "droid", Name: "Factory Droid", Verified: Connected, Version: "0.215.0",
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"mcpServers"}, RejectsBOM: true,
		User:     inHome(".factory/mcp.json"),
		Project:  []string{".factory/mcp.json"},
		Commands: []string{"droid"},
	},
	Entry: Shape{
		Forms: []Form{{spec.Stdio, "stdio", ""}, {spec.HTTP, "http", "url"}, {spec.SSE, "sse", "url"}, {spec.Stdio, "", ""}},
		Deny:  []string{"disabledTools"},
	},
	References: References{Open: "${", Defaults: true, Intact: InEnv | InHeaders | InBearer, Flaw: "expands a variable only in env and headers"},
	Reload:     "nothing to do: it watches the file",
}
