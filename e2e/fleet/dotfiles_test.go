//go:build e2e && linux

package fleet

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mcpctl/internal/testenv"
)

// archive packs the test machine's mcpctl as a release does.
func archive(t *testing.T) (url, checksum string) {
	const path = top + "/mcpctl.tar.gz"
	exits(t, 0, root.command("tar", "-I", "gzip -1", "-cf", path, "-C", filepath.Dir(mcpctl), "mcpctl"))
	return "file://" + path, fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, path))))
}

// The machine has no client, secret, terminal, keyring or network, and the spec is on a read-only mount.
func TestBootstrapOnAnEmptyMachine(t *testing.T) {
	onMachine(t, func() {
		const dotfiles = top + "/dot files"
		must(t, os.CopyFS(dotfiles, os.DirFS(example("bootstrap"))))
		write(t, dotfiles+"/mcp.d/more.hcl", `
secret "stored" { keyring = "stored" }
secret "vault" { command = ["op", "read", "op://dev/item/field"] }

server "remote" {
  url     = "https://mcp.example.com"
  headers = { X-Stored = secret.stored, X-Vault = secret.vault }
}

server "signed-in" {
  url = "https://other.example.com"
  oauth { scopes = ["read"] }
}

server "bridged" {
  command = "`+server+`"
  args    = ["/dev/null"]
  env     = { GIVEN = secret.db }
}
`)
		must(t, syscall.Mount(dotfiles, dotfiles, "", syscall.MS_BIND, ""))
		must(t, syscall.Mount("", dotfiles, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
		url, checksum := archive(t)
		user := newAccount(t, 61000)
		bootstrap := func(code int, checksum string) string {
			return exits(t, code, with(user.command(dotfiles+"/bootstrap.sh"), "MCPCTL_ARCHIVE="+url, "MCPCTL_SHA256="+checksum))
		}

		contains(t, bootstrap(1, strings.Repeat("0", 64)), "does not have the checksum")
		absent(t, user.in(".local"))

		contains(t, bootstrap(0, checksum), "Applied: 15 added.")
		before := snapshot(t, user.home)
		contains(t, bootstrap(0, checksum), "No changes.")
		if after := snapshot(t, user.home); after != before {
			t.Errorf("the second run wrote:\n%s\n%s", before, after)
		}

		write(t, user.in(".secrets/db"), "arrived later")
		if command := starts(t, user, user.in(".claude.json"), "bridged"); command != user.in(".local/bin/mcpctl") {
			t.Errorf("the entry starts %s", command)
		}
	})
}

func TestChezmoiAppliesWhenTheSpecOrTheLockChanges(t *testing.T) {
	chezmoi := filepath.Join(testenv.Conda(t, "chezmoi=2.70.0"), "chezmoi")
	onMachine(t, func() {
		user := newAccount(t, 61000)
		source := user.in(".local/share/chezmoi")
		must(t, os.CopyFS(source, os.DirFS(example("chezmoi"))))
		run := func(code int) string {
			user.give(t, user.home)
			return exits(t, code, with(user.command(chezmoi, "apply", "--no-tty"), "PATH="+filepath.Dir(mcpctl)+":/usr/bin:/bin"))
		}
		apply := func() string { return run(0) }

		contains(t, apply(), "Applied: 6 added.")
		if said := apply(); said != "" {
			t.Errorf("mcpctl ran again: %s", said)
		}
		specPath := source + "/dot_config/mcpctl/mcp.hcl"
		write(t, specPath, strings.Replace(read(t, specPath), "db-mcp", "other-mcp", 1))
		contains(t, apply(), "Applied: 3 replaced.")

		write(t, source+"/dot_config/mcpctl/mcp.d/docs.hcl", `server "docs" { url = "https://docs.example.com" }`)
		contains(t, apply(), "Applied: 3 added.")
		contains(t, read(t, user.in(".codex/config.toml")), "docs.example.com")

		for _, comment := range []string{"first", "second"} {
			write(t, source+"/dot_config/mcpctl/mcp.lock", "# "+comment+"\nversion = 1\n")
			contains(t, apply(), "No changes.")
		}

		// These are chezmoi's names for folders of mode 0700.
		const private = "/private_dot_config/private_mcpctl"
		must(t, os.Rename(source+"/dot_config", source+"/private_dot_config"))
		must(t, os.Rename(source+"/private_dot_config/mcpctl", source+private))
		for _, name := range []string{"third", "fourth"} {
			write(t, source+private+"/mcp.d/docs.hcl", `server "docs" { url = "https://`+name+`.example.com" }`)
			contains(t, apply(), "Applied: 3 replaced.")
		}

		must(t, os.RemoveAll(source+private))
		contains(t, run(1), "has no spec for mcpctl")
	})
}
