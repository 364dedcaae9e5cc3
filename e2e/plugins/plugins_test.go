//go:build e2e

package plugins

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpctl/e2e/probe"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

// serveNPM publishes tiny-mcp on a registry of its own, for the home's npm.
func serveNPM(t *testing.T, h *realclient.Home) {
	const manifest = `"name":"tiny-mcp","version":"1.4.0","bin":{"tiny-mcp":"server.cjs"}`
	h.Write("package/package.json", "{"+manifest+"}")
	h.Write("package/server.cjs", tinyServer(t))
	var packed []struct{ Filename, Integrity string }
	out, err := h.Command(filepath.Join(testenv.Node(t), "npm"), "pack", "--json", "--pack-destination", h.Dir, "../package").Output()
	must(t, err)
	must(t, json.Unmarshal(out, &packed))
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			http.ServeFile(w, r, filepath.Join(h.Dir, packed[0].Filename))
		} else if r.URL.Path != "/tiny-mcp" {
			http.NotFound(w, r)
		} else {
			fmt.Fprintf(w, `{"name":"tiny-mcp","dist-tags":{"latest":"1.4.0"},"versions":{"1.4.0":{%s,"dist":{"tarball":"http://%s/tiny-mcp/-/%s","integrity":%q}}}}`,
				manifest, r.Host, packed[0].Filename, packed[0].Integrity)
		}
	}))
	t.Cleanup(registry.Close)
	h.Write(".npmrc", "registry="+registry.URL+"\n")
}

// publish commits a marketplace of three plugins, and returns the blocks that ask for them.
func publish(t *testing.T, h *realclient.Home, remote string) (blocks string) {
	for name, text := range map[string]string{
		".claude-plugin/marketplace.json": `{"name": "team", "owner": {"name": "Team"}, "plugins": [
			{"name": "chat", "source": "./chat"}, {"name": "tracker", "source": "./tracker"}, {"name": "browser", "source": "./browser"}]}`,
		"chat/.claude-plugin/plugin.json": `{"name": "chat", "version": "0.0.4"}`,
		"chat/.mcp.json":                  `{"mcpServers": {"chat": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/main.cjs"]}}}`,
		"chat/main.cjs":                   `require("./src/server.cjs");`,
		"chat/src/server.cjs":             tinyServer(t),
		"chat/skills/access/SKILL.md":     "---\nname: access\ndescription: Use when: someone asks to pair\nallowed-tools:\n  - Read\n---\nPair them.\n",
		"chat/commands/send.md":           "---\nargument-hint: [who] [what]\nmodel: haiku\n---\nSend $ARGUMENTS.\n",
		"chat/agents/triage.md":           "---\nname: triage\ndescription: Sorts. Example: user: \"help\"\ntools: Read, Grep\nmodel: sonnet\ncolor: yellow\n---\nSort them.\n",
		"tracker/.mcp.json":               fmt.Sprintf(`{"api": {"type": "http", "url": "%s/mcp", "headers": {"Authorization": "Bearer ${TRACKER_TOKEN}"}}}`, remote),
		"browser/.mcp.json":               `{"browser": {"command": "npx", "args": ["tiny-mcp@latest"]}}`,
	} {
		h.Write("market/"+name, text)
	}
	for _, args := range []string{"init", "add -A", "-c user.name=Test -c user.email=test@example.com commit -m first"} {
		output(t, h.Command("git", append([]string{"-C", "../market"}, strings.Fields(args)...)...))
	}
	for _, name := range []string{"chat", "tracker", "browser"} {
		blocks += fmt.Sprintf("plugin %q { marketplace = \"file://%s/market\" }\n", name, h.Dir)
	}
	return blocks
}

func TestPluginsReachRealClients(t *testing.T) {
	configs := map[string][2]string{
		"claude":   {".claude.json", "{\n\t\"theme\": \"dark\"\n}"},
		"codex":    {".codex/config.toml", "# mine\nmodel = \"m\"\n"},
		"opencode": {".config/opencode/opencode.json", "{\n  // mine\n  \"$schema\": \"https://opencode.ai/config.json\",\n}\n"},
		"gemini":   {".gemini/settings.json", "{ \"ui\": {} }\n"},
	}
	clients := []realclient.Client{realclient.Claude, realclient.Codex, realclient.Opencode, realclient.Gemini}
	realclient.Each(t, clients, func(t *testing.T, client realclient.Client, binary string) {
		h, remote, config := realclient.NewHome(t, binary, "TRACKER_TOKEN="+token), probe.NewHTTP(t), configs[client.ID]
		serveNPM(t, h)
		targets, blocks := fmt.Sprintf("clients = [%q]\n", client.ID), publish(t, h, remote.URL)
		h.Write(config[0], config[1])
		h.Write("work/mcp.hcl", targets+blocks)
		contains(t, h.Mcpctl("lock"), "tiny-mcp 1.4.0")

		// First without the client, which may write to its own file.
		h.Apply(targets + blocks)
		h.Nowhere(token)
		h.Apply(targets)
		if got := h.Read(config[0]); got != config[1] {
			t.Errorf("after the removal %s holds %q, want %q", config[0], got, config[1])
		}
		if left, _ := filepath.Glob(h.Dir + "/.local/state/mcpctl/plugins/cache/*"); len(left) > 0 {
			t.Errorf("the cache still has %v", left)
		}

		h.Apply(targets + blocks)
		h.Connects(client, "chat", "tracker-api", "browser")
		for _, request := range remote.Requests(t) {
			if got := request.Header.Get("Authorization"); got != "Bearer "+token {
				t.Errorf("the server got Authorization: %s", got)
			}
		}
		seesAddons(t, h, client)

		// What the client has written meanwhile stays, and nothing of the plugins does.
		used := h.Read(config[0])
		h.Apply(targets)
		if want, got := withoutServers(used, config[1]), h.Read(config[0]); got != want {
			t.Errorf("after the client has run, the removal leaves\n%s\nwant\n%s", got, want)
		}
		for _, pattern := range []string{"/.*/*/chat-*", "/.config/opencode/*/chat-*"} {
			if left, _ := filepath.Glob(h.Dir + pattern); len(left) > 0 {
				t.Errorf("the removal leaves %v", left)
			}
		}
	})
}

// withoutServers is what a removal should leave of a config that its client has used. Claude Code
// writes its whole file anew; the others leave theirs alone.
func withoutServers(used, original string) string {
	if !strings.Contains(used, `"firstStartTime"`) {
		return original
	}
	return regexp.MustCompile(`(?s)\n  "mcpServers": \{\n.*?\n  \},`).ReplaceAllString(used, "")
}

func seesAddons(t *testing.T, h *realclient.Home, client realclient.Client) {
	switch program := client.Install(t); client.ID {
	case "claude":
		refusingModel(t, h, func(*http.Request) {})
		s := started(t, h.Command(program, printMode...))
		if !slices.Contains(s.Skills, "chat-access") || !slices.Contains(s.Commands, "chat-send") || !slices.Contains(s.Agents, "chat-triage") {
			t.Errorf("it loaded %+v", s)
		}
	case "opencode":
		// Through a pipe, opencode cuts a long output short.
		run := func(args string) string {
			output(t, h.Command("/bin/sh", "-c", `"$0" `+args+" > ../said", program))
			return h.Read("said")
		}
		contains(t, run("debug skill"), `"name": "chat-access"`, "Use when: someone asks to pair")
		contains(t, run("debug config"), `"chat-send"`, `"chat-triage"`, `"bash": "deny"`)
	case "codex":
		contains(t, output(t, h.Command(program, "debug", "prompt-input")), "chat-access/SKILL.md")
	case "gemini":
		contains(t, output(t, h.Command(program, "skills", "list")), "chat-access")
	}
}

// A client that heeded .gitignore would not see a project's links.
func TestClientsSeeLinksThatGitIgnores(t *testing.T) {
	clients := []realclient.Client{realclient.Claude, realclient.Codex, realclient.Opencode, realclient.Gemini}
	realclient.Each(t, clients, func(t *testing.T, client realclient.Client, binary string) {
		h := realclient.NewHome(t, binary)
		chat, _, _ := strings.Cut(publish(t, h, "http://localhost"), "\n")
		project := fmt.Sprintf("clients = [%q]\nscope = \"project\"\n%s\n", client.ID, chat)
		output(t, h.Command("git", "init"))
		h.Write("work/mcp.hcl", project)
		h.Mcpctl("lock")
		h.Apply(project)
		if status := output(t, h.Command("git", "status", "--short", "--untracked-files=all")); strings.Contains(status, "chat-") {
			t.Errorf("git would add links:\n%s", status)
		}
		h.TrustClaude()
		h.Write(".gemini/trustedFolders.json", fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, h.Work))
		seesAddons(t, h, client)
	})
}
