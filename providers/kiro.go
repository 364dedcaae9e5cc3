package providers

import (
	"mcpctl/internal/edit"
)

var kiro = Provider{
	ID: "kiro", Name: "Kiro", Verified: Docs, Desktop: true,
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"mcpServers"},
		User:     inHome(".kiro/settings/mcp.json"),
		Project:  []string{".kiro/settings/mcp.json"},
		Commands: []string{"kiro", "kiro-cli"},
		Folders:  inHome(".kiro"),
	},
	Entry:       Shape{Forms: detectedForms("url"), NoPlainHTTP: true, Deny: []string{"disabledTools"}},
	References:  References{Open: "${", Intact: InEnv, Flaw: "expands a variable reliably only in env"},
	Environment: Environment{Unknown: true},
	Reload:      "start a new session of the CLI; the editor watches the file, and asks before it passes a variable",
}
