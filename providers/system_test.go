package providers_test

import (
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/internal/host"
	"mcpctl/providers"
	"mcpctl/spec"
)

func TestSystemFilesOnEveryPlatform(t *testing.T) {
	const mac = "/Library/Application Support/"
	env := map[string]string{}
	first := func(id, os, root string) string {
		h := host.Host{OS: os, Root: root, LookupEnv: func(name string) (string, bool) { return env[name], env[name] != "" }}
		return strings.ReplaceAll(providers.Find(id).Candidates(spec.System, h, "")[0], `\`, "/")
	}
	for id, want := range map[string][3]string{
		"claude":   {"/etc/claude-code/managed-mcp.json", mac + "ClaudeCode/managed-mcp.json", "C:/Program Files/ClaudeCode/managed-mcp.json"},
		"codex":    {"/etc/codex/config.toml", "/etc/codex/config.toml", "C:/ProgramData/OpenAI/Codex/config.toml"},
		"gemini":   {"/etc/gemini-cli/settings.json", mac + "GeminiCli/settings.json", "C:/ProgramData/gemini-cli/settings.json"},
		"qwen":     {"/etc/qwen-code/settings.json", mac + "QwenCode/settings.json", "C:/ProgramData/qwen-code/settings.json"},
		"opencode": {"/etc/opencode/opencode.json", mac + "opencode/opencode.json", "C:/ProgramData/opencode/opencode.json"},
	} {
		if got := [3]string{first(id, "linux", ""), first(id, "darwin", ""), first(id, "windows", "")}; got != want {
			t.Errorf("%s: %q, want %q", id, got, want)
		}
	}

	moved := filepath.Join(t.TempDir(), "settings.json")
	env["GEMINI_CLI_SYSTEM_SETTINGS_PATH"] = moved
	if got := first("gemini", "linux", ""); got != filepath.ToSlash(moved) {
		t.Errorf("with its variable set, gemini's file is %s", got)
	}
	if got := first("gemini", "linux", "/image"); got != "/image/etc/gemini-cli/settings.json" {
		t.Errorf("in an image, gemini's file is %s", got)
	}
}
