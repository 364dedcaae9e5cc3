//go:build e2e

package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/e2e/realclient"
)

const driverToken = "canary-5d1c88e0aa"

// configs are files with a server of the user's own, which refers to a variable.
var configs = map[string]struct{ path, text string }{
	"claude":   {".claude.json", `{"mine": 1, "theme": "dark", "mcpServers": {"mine": {"command": "srv", "env": {"K": "${TOKEN}"}}}}`},
	"codex":    {".codex/config.toml", "# why\nmodel = \"m\"\n\n[mcp_servers.mine]\ncommand = \"srv\"\nenv_vars = [\"TOKEN\"]\n"},
	"gemini":   {".gemini/settings.json", "{\n  // why\n  \"mcpServers\": {\"mine\": {\"command\": \"srv\", \"env\": {\"K\": \"${TOKEN}\"}}}\n}\n"},
	"openclaw": {".openclaw/openclaw.json", `{"mcp": {"servers": {"mine": {"command": "srv", "env": {"K": "${TOKEN}"}}}}}`},
}

// drivenHome has the client's command on its PATH, and the client's config.
func drivenHome(t *testing.T, client realclient.Client, binary string) *realclient.Home {
	home := realclient.NewHome(t, binary, "TOKEN="+driverToken)
	for i, variable := range home.Env {
		if strings.HasPrefix(variable, "PATH=") {
			home.Env[i] += ":" + filepath.Dir(client.Install(t))
		}
	}
	home.Write(configs[client.ID].path, configs[client.ID].text)
	return home
}

func drivenSpec(client realclient.Client, server string) string {
	return fmt.Sprintf("client %q { driver = \"cli\" }\nserver \"a\" {\n%s\n}\n", client.ID, server)
}

// TestCLIDriver adds a server, and replaces it with one of another transport, which also removes.
func TestCLIDriver(t *testing.T) {
	clients := []realclient.Client{realclient.Claude, realclient.Codex, realclient.Gemini, realclient.OpenClaw}
	realclient.Each(t, clients, func(t *testing.T, client realclient.Client, binary string) {
		home := drivenHome(t, client, binary)
		first := drivenSpec(client, `command = "srv"
args = ["-y", "--scope", "two words", "8080", "é\"&"]
env = { A = "a b", B = "2" }`)
		if client.ID == "openclaw" { // Each call takes many seconds, and it adds all entries alike.
			first = strings.Replace(first, `"cli"`, `"file"`, 1)
		}
		home.Apply(first)
		home.Apply(drivenSpec(client, `url = "http://127.0.0.1:9/mcp?a=1&b=2"
headers = { Authorization = "Bearer ${env("TOKEN")}" }`))
		home.Nowhere(driverToken)

		path := configs[client.ID].path
		if config := home.Read(path); !strings.Contains(config, "mine") || strings.Contains(config, "two words") || !strings.Contains(config, "a=1&b=2") {
			t.Errorf("unexpected config:\n%s", config)
		}
		if info, err := os.Stat(filepath.Join(home.Dir, path)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the file is no longer private: %v, %v", info, err)
		}
	})
}

func TestCLIDriverInProject(t *testing.T) {
	realclient.Each(t, []realclient.Client{realclient.Claude}, func(t *testing.T, client realclient.Client, binary string) {
		home := drivenHome(t, client, binary)
		home.Apply("scope = \"project\"\n" + drivenSpec(client, `command = "added"`))
		if !strings.Contains(home.Read("work/.mcp.json"), "added") {
			t.Error("not added")
		}
		home.Mcpctl("destroy", "-y")
		if strings.Contains(home.Read("work/.mcp.json"), "added") {
			t.Error("not removed")
		}
	})
}

// TestCLIDriverUndoesDamage provokes what the real commands are known to do.
func TestCLIDriverUndoesDamage(t *testing.T) {
	realclient.Each(t, []realclient.Client{realclient.Codex, realclient.Gemini}, func(t *testing.T, client realclient.Client, binary string) {
		home, path := drivenHome(t, client, binary), configs[client.ID].path
		want := "lost or changed the server mine"
		if client.ID == "gemini" {
			// It writes out the few variables that it has to be given.
			home.Write(path, strings.Replace(home.Read(path), "${TOKEN}", "${HOME}", 1))
		} else {
			home.Write(path, "# Who wrote this file.\n\n[mcp_servers.a]\ncommand = \"old\"\n")
			want = "lost a comment"
		}
		original := home.Read(path)
		home.Write("work/mcp.hcl", drivenSpec(client, `command = "srv"`))
		out, err := home.Command(binary, "apply", "-y").CombinedOutput()
		if said := string(out); err == nil || !strings.Contains(said, want) || strings.Contains(said, driverToken) {
			t.Errorf("%v, want %q:\n%s", err, want, said)
		}
		if now := home.Read(path); now != original {
			t.Errorf("not restored:\n%s", now)
		}
	})
}
