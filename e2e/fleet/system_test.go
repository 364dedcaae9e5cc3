//go:build e2e && linux

package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"mcpctl/e2e/probe"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

const systemSpec = `
scope   = "system"
clients = ["codex", "gemini", "qwen", "opencode"]

client "claude" { exclusive = true }

secret "token" { file = "~/token" }

server "direct" {
  command = "` + server + `"
  args    = ["/dev/null"]
}

server "bridged" {
  command = "` + server + `"
  args    = ["${env("HOME")}/report.json"]
  env     = { GIVEN = secret.token }
}
`

const ownSpec = `
clients = ["claude", "codex", "gemini", "qwen", "opencode"]

server "own" {
  command = "` + server + `"
  args    = ["/dev/null"]
}
`

// clientHome is the scratch home of an ordinary user, who has a token and a server of their own.
func clientHome(t *testing.T, id int) *realclient.Home {
	h := realclient.NewHome(t, mcpctl)
	h.Through = []string{"setpriv", fmt.Sprint("--reuid=", id), fmt.Sprint("--regid=", id), "--clear-groups"}
	h.Write("token", fmt.Sprint("token of ", id))
	h.Write("work/mcp.hcl", ownSpec)
	h.TrustClaude()
	user := account{id, h.Dir}
	user.register(t, fmt.Sprint("user", id))
	user.give(t, filepath.Dir(h.Dir))
	h.Mcpctl("apply", "-y")
	return h
}

func TestRealClientsLoadSystemServersForAnOrdinaryUser(t *testing.T) {
	clients := []realclient.Client{realclient.Claude, realclient.Gemini, realclient.Codex, realclient.Opencode}
	for _, client := range clients {
		client.Install(t)
	}
	qwen := testenv.NPMProgram(t, testenv.Qwen, "qwen")
	onMachine(t, func() {
		// The spec is in root's private home, and root's umask is strict.
		write(t, root.in("mcp.hcl"), systemSpec)
		exits(t, 0, root.command("sh", "-c", "umask 077; "+mcpctl+" apply -y"))
		exits(t, 0, root.command(mcpctl, "plan", "--detailed-exitcode"))

		gotOwnToken := func(t *testing.T, h *realclient.Home, id int) {
			if got := probe.ReportFile(filepath.Join(h.Dir, "report.json")).Read(t).Env["GIVEN"]; got != fmt.Sprint("token of ", id) {
				t.Errorf("user %d's server got %q", id, got)
			}
		}
		for i, client := range clients {
			t.Run(client.ID, func(t *testing.T) {
				h := clientHome(t, 61000+i)
				if client.ID == "claude" {
					h.Connects(client, "direct", "bridged")
				} else {
					h.Connects(client, "direct", "bridged", "own")
				}
				gotOwnToken(t, h, 61000+i)
			})
		}
		t.Run("qwen", func(t *testing.T) {
			h := clientHome(t, 61010)
			said := exits(t, 0, h.Command(qwen, "mcp", "list"))
			if len(regexp.MustCompile(`(direct|bridged|own): .* - Connected`).FindAllString(said, -1)) != 3 {
				t.Error(said)
			}
			gotOwnToken(t, h, 61010)
		})
		t.Run("destroy gives users their servers back", func(t *testing.T) {
			h := clientHome(t, 61011)
			contains(t, exits(t, 0, h.Command(mcpctl, "plan")), "Claude Code ignores the servers in ~/.claude.json")
			exits(t, 0, root.command(mcpctl, "destroy", "-y"))
			absent(t, "/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/qwen-code", "/etc/opencode")
			h.Connects(realclient.Claude, "own")
		})
	})
}

func TestSystemEntriesThatWouldNotStartAreRefused(t *testing.T) {
	onMachine(t, func() {
		write(t, "/etc/mcpctl/mcp.hcl", systemSpec)
		plan := func(as account, program string, code int) string {
			return exits(t, code, as.command(program, "plan", "-f", "/etc/mcpctl"))
		}
		contains(t, plan(newAccount(t, 61000), mcpctl, 1), "the system scope needs root")

		must(t, os.Link(mcpctl, root.in("mcpctl")))
		contains(t, plan(root, root.in("mcpctl"), 3), "not every user can start "+root.in("mcpctl"))

		must(t, os.Chmod(server, 0o775))
		contains(t, plan(root, mcpctl, 3), "Gemini CLI would skip "+server)

		write(t, "/etc/gemini-cli/settings.json", "{}")
		must(t, os.Chown("/etc/gemini-cli", 61000, 61000))
		contains(t, plan(root, mcpctl, 3), "Gemini CLI would skip /etc/gemini-cli/settings.json")
	})
}

func TestAnImageWorksOnceItRuns(t *testing.T) {
	onMachine(t, func() {
		image := top + "/image"
		write(t, image+"/etc/mcpctl/mcp.hcl", systemSpec)
		write(t, image+mcpctl, "")
		exits(t, 0, root.command(mcpctl, "apply", "-y", "--root", image, "-f", image+"/etc/mcpctl"))
		absent(t, "/etc/codex", "/var/lib/mcpctl")

		exits(t, 0, root.command("cp", "-a", image+"/etc", image+"/var", "/"))
		must(t, os.RemoveAll(image))
		before := snapshot(t, "/var/lib")
		contains(t, exits(t, 0, root.command(mcpctl, "apply", "-y", "-f", "/etc/mcpctl")), "No changes.\n")
		if after := snapshot(t, "/var/lib"); after != before {
			t.Errorf("the records changed:\n%s\n%s", before, after)
		}

		user := newAccount(t, 61000)
		write(t, user.in("token"), "mine")
		starts(t, user, "/etc/claude-code/managed-mcp.json", "bridged")
		exits(t, 0, root.command(mcpctl, "destroy", "-y", "-f", "/etc/mcpctl"))
		absent(t, "/etc/claude-code")
	})
}
