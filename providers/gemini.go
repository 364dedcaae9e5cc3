package providers

import (
	"path/filepath"
	"slices"
	"time"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

var gemini = Provider{
	ID: "gemini", Name: "Gemini CLI", Verified: Connected, Version: "0.72.0",
	Files: Files{
		Syntax: edit.JSONC, Key: []string{"mcpServers"}, RejectsBOM: true,
		User: func(h host.Host) []string {
			return inFolder(h.Moved("GEMINI_CLI_HOME", h.Home), ".gemini/settings.json")
		},
		MovedBy: []string{"GEMINI_CLI_HOME"},
		Project: []string{".gemini/settings.json"},
		System:  systemSettings("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "gemini-cli", "GeminiCli"), SystemRules: SystemRules{RootOnly: true},
		Commands: []string{"gemini"},
		Folders:  geminiFolders,
	},
	Entry: Shape{
		Forms: []Form{
			{spec.Stdio, "", ""}, {spec.HTTP, "http", "url"}, {spec.SSE, "sse", "url"},
			{spec.Stdio, "stdio", ""}, {spec.HTTP, "", "httpUrl"}, {spec.HTTP, "http", "httpUrl"}, {spec.HTTP, "", "url"},
		},
		Cwd:       "cwd",
		AlsoOwned: []string{"tcp"},
		Timeout:   "timeout", TimeoutUnit: time.Millisecond,
		Allow: []string{"includeTools"}, Deny: []string{"excludeTools"},
		OAuth:       OAuthKeys{ClientID: []string{"oauth", "clientId"}, Scopes: []string{"oauth", "scopes"}},
		Credentials: []string{"authProviderType", "targetAudience", "targetServiceAccount"},
	},
	References: References{
		Open: "${", Bare: true, Defaults: true, Intact: InArgs | InCwd | InURL | InBearer,
		Flaw: "expands env and header values twice",
	},
	Environment: Environment{
		Hidden: Names{
			"*TOKEN*", "*SECRET*", "*PASSWORD*", "*PASSWD*", "*KEY*", "*AUTH*", "*CREDENTIAL*", "*CREDS*", "*PRIVATE*", "*CERT*",
			"CLIENT_ID", "DB_URI", "CONNECTION_STRING", "DATABASE_URL", "AWS_DEFAULT_REGION", "AZURE_CLIENT_ID", "AZURE_TENANT_ID",
			"SLACK_WEBHOOK_URL", "TWILIO_ACCOUNT_SID", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_ACCOUNT", "FIREBASE_PROJECT_ID",
		},
		Refused: Names{
			"NODE_OPTIONS", "NODE_CLI_FLAGS", "NODE_PATH", "_FORCE_NODE_OPTIONS", "ELECTRON_RUN_AS_NODE", "PYTHONPATH", "PYTHONSTARTUP",
			"RUBYOPT", "RUBYLIB", "PERL5*", "LD_*", "DYLD_*", "BASH_ENV", "ENV", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "CLASSPATH",
			"DOTNET_STARTUP_HOOKS", "CORECLR_*",
		},
	},
	Reload:  "start a new session",
	Approve: "trust the folder when it asks",
}

// geminiFolders does not count ~/.gemini where Antigravity, which shares it, may have made it.
func geminiFolders(h host.Host) []string {
	dir := filepath.Join(h.Moved("GEMINI_CLI_HOME", h.Home), ".gemini")
	if slices.ContainsFunc(inFolder(dir, "config", "antigravity"), Exists) {
		return inFolder(dir, "tmp")
	}
	return []string{dir}
}
