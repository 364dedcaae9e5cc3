package providers_test

// clientCase is what one client's docs or source say. Paths start at the home.
type clientCase struct {
	// darwin and windows are empty where they equal linux.
	linux, darwin, windows, project string
	// moved maps a variable to the user file when its value is /moved.
	moved map[string]string
	// The entries for the servers in TestEntries, or "" where the client cannot say one.
	stdio, http, sse, ws, env, bearer string
	// expands lists literal text that the client would alter in a header or in env.
	expands []string
}

const (
	plainStdio   = `{"command":"srv","args":["-x"]}`
	typedStdio   = `{"type":"stdio","command":"srv","args":["-x"]}`
	plainURL     = `{"url":"https://h/mcp"}`
	typedHTTP    = `{"type":"http","url":"https://h/mcp"}`
	typedSSE     = `{"type":"sse","url":"https://h/mcp"}`
	transportSSE = `{"transport":"sse","url":"https://h/mcp"}`
	serverURL    = `{"serverUrl":"https://h/mcp"}`
	joinedStdio  = `{"type":"local","command":["srv","-x"]}`
	remoteURL    = `{"type":"remote","url":"https://h/mcp"}`

	// These are added to the stdio or http entry.
	dollarEnv    = `{"env":{"K":"${K}"}}`
	prefixEnv    = `{"env":{"K":"${env:K}"}}`
	dollarBearer = `{"headers":{"Authorization":"Bearer ${T}"}}`
	prefixBearer = `{"headers":{"Authorization":"Bearer ${env:T}"}}`

	library = "Library/Application Support/"
	roaming = "AppData/Roaming/"
)

var (
	braces     = []string{"${X}"}
	bare       = []string{"${X}", "$X"}
	prefixed   = []string{"${env:X}"}
	opencodeIs = []string{"{env:X}", "{file:x}"}
)

var cases = map[string]clientCase{
	"claude": {
		linux: ".claude.json", project: ".mcp.json", moved: map[string]string{"CLAUDE_CONFIG_DIR": "/moved/.claude.json"},
		stdio: typedStdio, http: typedHTTP, sse: typedSSE, ws: `{"type":"ws","url":"https://h/mcp"}`, env: dollarEnv, bearer: dollarBearer, expands: braces,
	},
	"codex": {
		linux: ".codex/config.toml", project: ".codex/config.toml", moved: map[string]string{"CODEX_HOME": "/moved/config.toml"},
		stdio: plainStdio, http: plainURL, env: `{"env_vars":["K"]}`, bearer: `{"bearer_token_env_var":"T"}`,
	},
	"gemini": {
		linux: ".gemini/settings.json", project: ".gemini/settings.json", moved: map[string]string{"GEMINI_CLI_HOME": "/moved/.gemini/settings.json"},
		stdio: plainStdio, http: typedHTTP, sse: typedSSE, bearer: dollarBearer, expands: bare,
	},
	"opencode": {
		linux: ".config/opencode/opencode.json", project: "opencode.json", moved: map[string]string{"XDG_CONFIG_HOME": "/moved/opencode/opencode.json"},
		stdio: joinedStdio, http: remoteURL, sse: remoteURL, bearer: `{"headers":{"Authorization":"Bearer {env:T}"}}`, expands: opencodeIs,
	},
	"openclaw": {
		linux: ".openclaw/openclaw.json",
		moved: map[string]string{"OPENCLAW_CONFIG_PATH": "/moved", "OPENCLAW_STATE_DIR": "/moved/openclaw.json", "OPENCLAW_HOME": "/moved/.openclaw/openclaw.json"},
		stdio: plainStdio, http: `{"transport":"streamable-http","url":"https://h/mcp"}`, sse: transportSSE, env: dollarEnv, bearer: dollarBearer, expands: braces,
	},
	"cursor": {
		linux: ".cursor/mcp.json", project: ".cursor/mcp.json",
		stdio: plainStdio, http: plainURL, sse: plainURL, env: prefixEnv, bearer: prefixBearer, expands: []string{"${env:X}", "${userHome}"},
	},
	"vscode": {
		linux: ".config/Code/User/mcp.json", darwin: library + "Code/User/mcp.json", windows: roaming + "Code/User/mcp.json", project: ".vscode/mcp.json",
		moved: map[string]string{
			"VSCODE_PORTABLE": "/moved/user-data/User/mcp.json", "VSCODE_APPDATA": "/moved/Code/User/mcp.json", "XDG_CONFIG_HOME": "/moved/Code/User/mcp.json",
		},
		stdio: typedStdio, http: typedHTTP, sse: typedHTTP, env: prefixEnv, bearer: prefixBearer, expands: []string{"${env:X}", "${input:x}"},
	},
	"windsurf": {
		linux: ".codeium/windsurf/mcp_config.json",
		stdio: plainStdio, http: serverURL, sse: serverURL, env: prefixEnv, bearer: prefixBearer, expands: []string{"${env:X}", "${file:x}"},
	},
	"warp": {linux: ".warp/.mcp.json", project: ".warp/.mcp.json", stdio: plainStdio, http: plainURL, sse: plainURL, expands: braces},
	"hermes": {
		linux: ".hermes/config.yaml", windows: "AppData/Local/hermes/config.yaml", moved: map[string]string{"HERMES_HOME": "/moved/config.yaml"},
		stdio: plainStdio, http: plainURL, sse: transportSSE, env: dollarEnv, bearer: dollarBearer, expands: []string{"${X}", "${env:X}"},
	},
	"claude-desktop": {
		linux: ".config/Claude/claude_desktop_config.json", darwin: library + "Claude/claude_desktop_config.json", windows: roaming + "Claude/claude_desktop_config.json",
		moved: map[string]string{"XDG_CONFIG_HOME": "/moved/Claude/claude_desktop_config.json"},
		stdio: plainStdio,
	},
	"copilot-cli": {
		linux: ".copilot/mcp-config.json", project: ".mcp.json", moved: map[string]string{"COPILOT_HOME": "/moved/mcp-config.json"},
		stdio: typedStdio, http: typedHTTP, sse: typedSSE, env: dollarEnv, bearer: dollarBearer, expands: bare,
	},
	"qwen": {
		linux: ".qwen/settings.json", project: ".qwen/settings.json", moved: map[string]string{"QWEN_HOME": "/moved/settings.json"},
		stdio: plainStdio, http: `{"httpUrl":"https://h/mcp"}`, sse: plainURL, env: dollarEnv, bearer: dollarBearer, expands: bare,
	},
	"zed": {
		linux: ".config/zed/settings.json", windows: roaming + "Zed/settings.json", project: ".zed/settings.json",
		moved: map[string]string{"XDG_CONFIG_HOME": "/moved/zed/settings.json"},
		stdio: plainStdio, http: plainURL,
	},
	"cline": {
		linux: ".cline/data/settings/cline_mcp_settings.json",
		moved: map[string]string{
			"CLINE_MCP_SETTINGS_PATH": "/moved", "CLINE_DATA_DIR": "/moved/settings/cline_mcp_settings.json", "CLINE_DIR": "/moved/data/settings/cline_mcp_settings.json",
		},
		stdio: plainStdio, http: `{"type":"streamableHttp","url":"https://h/mcp"}`, sse: typedSSE, expands: prefixed,
	},
	"goose": {
		linux: ".config/goose/config.yaml", windows: roaming + "Block/goose/config/config.yaml",
		moved: map[string]string{"GOOSE_PATH_ROOT": "/moved/config/config.yaml", "XDG_CONFIG_HOME": "/moved/goose/config.yaml"},
		stdio: `{"type":"stdio","cmd":"srv","args":["-x"]}`, http: `{"type":"streamable_http","uri":"https://h/mcp"}`,
		env: `{"env_keys":["K"]}`, bearer: `{"headers":{"Authorization":"Bearer ${T}"},"env_keys":["T"]}`, expands: bare,
	},
	"kiro": {
		linux: ".kiro/settings/mcp.json", project: ".kiro/settings/mcp.json",
		stdio: plainStdio, http: plainURL, sse: plainURL, env: dollarEnv, expands: braces,
	},
	"amp": {
		linux: ".config/amp/settings.json", project: ".amp/settings.json",
		moved: map[string]string{"AMP_SETTINGS_FILE": "/moved", "XDG_CONFIG_HOME": "/moved/amp/settings.json"},
		stdio: plainStdio, http: plainURL, sse: plainURL, env: dollarEnv, bearer: dollarBearer, expands: braces,
	},
	"crush": {
		linux: ".config/crush/crush.json", project: ".crush.json",
		moved: map[string]string{"CRUSH_GLOBAL_CONFIG": "/moved/crush.json", "XDG_CONFIG_HOME": "/moved/crush/crush.json"},
		stdio: typedStdio, http: typedHTTP, sse: typedSSE, env: dollarEnv, bearer: dollarBearer, expands: []string{"${X}", "$X", "$(id)", "`id`", "a$", `a\\b`},
	},
	"continue": {
		linux: ".continue/mcpServers/mcp.json", project: ".continue/mcpServers/mcp.json", moved: map[string]string{"CONTINUE_GLOBAL_DIR": "/moved/mcpServers/mcp.json"},
		stdio: plainStdio, http: typedHTTP, sse: typedSSE, expands: []string{"${X}", "${{ secrets.X }}"},
	},
	"junie":       {linux: ".junie/mcp/mcp.json", project: ".junie/mcp/mcp.json", stdio: plainStdio, http: plainURL},
	"antigravity": {linux: ".gemini/config/mcp_config.json", project: ".agents/mcp_config.json", stdio: plainStdio, http: serverURL, sse: serverURL},
	"devin": {
		linux: ".config/devin/mcp_config.json", windows: roaming + "devin/mcp_config.json", project: ".devin/mcp_config.json",
		stdio: plainStdio, http: `{"transport":"http","url":"https://h/mcp"}`, sse: transportSSE, expands: prefixed,
	},
	"kilo": {
		linux: ".config/kilo/kilo.json", project: "kilo.json", moved: map[string]string{"XDG_CONFIG_HOME": "/moved/kilo/kilo.json"},
		stdio: joinedStdio, http: remoteURL, sse: remoteURL, expands: opencodeIs,
	},
	"droid": {
		linux: ".factory/mcp.json", project: ".factory/mcp.json",
		stdio: typedStdio, http: typedHTTP, sse: typedSSE, env: dollarEnv, bearer: dollarBearer, expands: braces,
	},
	"lmstudio": {linux: ".lmstudio/mcp.json", stdio: plainStdio, http: plainURL, sse: plainURL},
	"kimi": {
		linux: ".kimi-code/mcp.json", project: ".kimi-code/mcp.json", moved: map[string]string{"KIMI_CODE_HOME": "/moved/mcp.json"},
		stdio: plainStdio, http: plainURL, sse: transportSSE, bearer: `{"bearerTokenEnvVar":"T"}`,
	},
}
