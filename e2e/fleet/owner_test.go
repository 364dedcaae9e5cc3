//go:build e2e && linux

package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

const userSpec = `
clients = ["claude", "codex", "gemini"]

server "bridged" {
  command = "` + server + `"
  args    = ["/dev/null", "for ${host.user}"]
  launch  = "bridge"
}
`

// sudo is root with the environment that a sudo which keeps HOME leaves.
func sudo(by account, args ...string) *exec.Cmd {
	return with(root.command(mcpctl, args...), "HOME="+by.home, fmt.Sprint("SUDO_UID=", by.id), "SUDO_USER=admin", "USER=root")
}

func TestRootBecomesTheHomesOwner(t *testing.T) {
	onMachine(t, func() {
		const specPath = "/etc/mcpctl/mcp.hcl"
		write(t, specPath, userSpec)
		applyFor := func(a account) *exec.Cmd {
			return with(root.command(mcpctl, "apply", "-y", "-f", specPath, "--home", a.home), "XDG_STATE_HOME="+root.in("state"))
		}
		converged := func(t *testing.T, a account, name string) {
			a.ownsHome(t)
			contains(t, read(t, a.in(".local/state/mcpctl/definitions.jsonl")), `"for `+name+`"`)
			starts(t, a, a.in(".claude.json"), "bridged")
		}

		t.Run("with --home", func(t *testing.T) {
			user := newAccount(t, 61000)
			user.register(t, "dev")
			exits(t, 0, applyFor(user))
			converged(t, user, "dev")
			exits(t, 0, user.command(mcpctl, "plan", "-f", specPath, "--detailed-exitcode"))
			exits(t, 0, user.command(mcpctl, "rollback", "-y", "-f", specPath))
			absent(t, user.in(".claude.json"), root.in("state"), root.in(".local"))
		})

		t.Run("a missing home is not created", func(t *testing.T) {
			missing := account{home: top + "/home/missing"}
			contains(t, exits(t, 1, applyFor(missing)), missing.home+" does not exist", "home_owner_refused")
			absent(t, missing.home)
		})

		t.Run("under sudo", func(t *testing.T) {
			user := newAccount(t, 61001)
			exits(t, 0, sudo(user, "apply", "-y", "-f", specPath))
			converged(t, user, "admin")
		})

		t.Run("a spec that the user cannot read is not passed over", func(t *testing.T) {
			user := newAccount(t, 61005)
			write(t, user.in(".config/mcpctl/mcp.hcl"), userSpec)
			user.give(t, user.home)
			write(t, root.in("infra/mcp.hcl"), userSpec)
			cmd := root.command(mcpctl, "apply", "-y", "--home", user.home)
			cmd.Dir = root.in("infra")
			contains(t, exits(t, 1, cmd), "permission denied", "mcpctl acts as user 61005")
			absent(t, user.in(".claude.json"))
		})

		t.Run("links lead nowhere that the user cannot write", func(t *testing.T) {
			guarded := top + "/guarded"
			write(t, guarded+"/file.json", "{}")
			before := snapshot(t, guarded)

			user := newAccount(t, 61002)
			must(t, os.Symlink(guarded+"/file.json", user.in(".claude.json")))
			must(t, os.Symlink(guarded, user.in(".codex")))
			must(t, os.Symlink(guarded, user.in("linked home")))
			user.give(t, user.home)
			contains(t, exits(t, 3, applyFor(user)), "error: claude", "error: codex")
			contains(t, exits(t, 1, applyFor(account{home: user.in("linked home")})), "home_owner_refused")
			user.ownsHome(t)

			other := newAccount(t, 61003)
			must(t, os.Symlink(guarded, other.in(".local")))
			other.give(t, other.home)
			contains(t, exits(t, 1, applyFor(other)), "state_unwritable")

			// Root stays root in its own home, here with a user's project.
			write(t, user.in("project/mcp.hcl"), `scope = "project"`+userSpec)
			must(t, os.Symlink(guarded, user.in("project/.codex")))
			user.give(t, user.home)
			contains(t, exits(t, 3, root.command(mcpctl, "apply", "-y", "-f", user.in("project"))), "not among the project's files")
			write(t, user.in("project/mcp.hcl"), userSpec+`client "codex" { path = ".codex/config.toml" }`)
			contains(t, exits(t, 3, root.command(mcpctl, "apply", "-y", "-f", user.in("project"))), "root does not follow it")
			user.ownsHome(t)

			if after := snapshot(t, guarded); after != before {
				t.Errorf("root's files changed:\n%s", after)
			}
		})

		t.Run("a system spec keeps root only for the user who ran sudo", func(t *testing.T) {
			user := newAccount(t, 61004)
			write(t, user.in(".config/mcpctl/mcp.hcl"), systemSpec)
			user.give(t, user.home)
			exits(t, 1, root.command(mcpctl, "apply", "-y", "--home", user.home))
			exits(t, 1, with(root.command(mcpctl, "apply", "-y"), "HOME="+user.home))
			absent(t, "/etc/codex")

			before := snapshot(t, user.home)
			exits(t, 0, sudo(user, "apply", "-y"))
			contains(t, read(t, "/etc/codex/config.toml"), "bridged")
			exits(t, 0, sudo(user, "rollback", "-y"))
			absent(t, "/etc/codex")
			if after := snapshot(t, user.home); after != before {
				t.Errorf("the home changed:\n%s", after)
			}
		})
	})
}
