//go:build e2e && linux

package fleet

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"mcpctl/internal/testenv"
)

// develop runs a tool with this process's own environment, where Go finds its caches.
func develop(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOFLAGS=-buildvcs=auto") // Go's default, whatever this machine has set
	return exits(t, 0, cmd)
}

// clone commits the checkout's files to a new repository, tags them v1.2.3 and clones that by URL.
// Its release is for this platform alone.
func clone(t *testing.T) (dir, commit string) {
	origin, dir := t.TempDir(), filepath.Join(t.TempDir(), "a clone")
	develop(t, testenv.Root(), "sh", "-c", `git ls-files -coz --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -xC "$0"`, origin)
	config := filepath.Join(origin, ".goreleaser.yaml")
	write(t, config, regexp.MustCompile(`targets: .*`).ReplaceAllString(read(t, config), "targets: [linux_"+runtime.GOARCH+"]"))
	develop(t, origin, "sh", "-ec", `export GIT_CONFIG_GLOBAL=/dev/null
		git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm release; git tag v1.2.3`)
	develop(t, origin, "git", "clone", "-q", "file://"+origin, dir)
	return dir, strings.TrimSpace(develop(t, dir, "git", "rev-parse", "HEAD"))
}

func TestMakeExpandsATilde(t *testing.T) {
	home := t.TempDir()
	for variable, want := range map[string]string{
		"PREFIX=~/.local": home + "/.local", "PREFIX=~": home, "PREFIX=/~a ~/b": "/~a ~/b", "DESTDIR=~/a b": home + "/a b/usr/local",
	} {
		contains(t, develop(t, testenv.Root(), "env", "HOME="+home, "make", "--dry-run", "install", variable), `"`+want+`/bin/"`)
	}
}

func TestPackagesInstallAndUpgrade(t *testing.T) {
	goreleaser := testenv.Conda(t, "goreleaser=2.11.2") + "/goreleaser"
	onMachine(t, func() {
		checkout, commit := clone(t)
		develop(t, checkout, "make", "dist", "GORELEASER="+goreleaser)
		released := func(name, ending string) string {
			file := name + "_1.2.3_linux_" + runtime.GOARCH + ending
			path := filepath.Join(checkout, "dist", file)
			contains(t, read(t, checkout+"/dist/checksums.txt"), fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, path))), file))
			return path
		}
		released("mcpctl", ".rpm")
		released("mcpctl-recall", ".rpm")

		const deb, unpacked, prefix, goBin = top + "/deb", top + "/archive", top + "/a prefix", top + "/go"
		develop(t, top, "dpkg-deb", "--extract", released("mcpctl", ".deb"), deb)
		develop(t, top, "dpkg-deb", "--extract", released("mcpctl-recall", ".deb"), deb)
		must(t, os.Mkdir(unpacked, 0o755))
		develop(t, unpacked, "tar", "-xf", released("mcpctl", ".tar.gz"))
		develop(t, checkout, "make", "install", "PREFIX="+prefix)
		develop(t, checkout, "env", "CGO_ENABLED=0", "GOBIN="+goBin, "go", "install", "./cmd/...")
		develop(t, checkout, "make", "install", "DESTDIR="+top+"/staged")
		develop(t, checkout, "make", "uninstall", "DESTDIR="+top+"/staged")
		if left := develop(t, top, "find", "staged", "-type", "f"); left != "" {
			t.Errorf("uninstall left %s", left)
		}
		must(t, os.RemoveAll(checkout))

		for _, path := range []string{deb + "/usr/share/bash-completion/completions/mcpctl", unpacked + "/completions/mcpctl.fish", prefix + "/share/zsh/site-functions/_mcpctl"} {
			contains(t, read(t, path), "mcpctl")
		}
		contains(t, read(t, deb+"/usr/lib/systemd/system/mcpctl-recall.service"), "ExecStart=mcpctl-recall serve")

		write(t, "/etc/mcpctl/mcp.hcl", userSpec)
		ids := 61000
		applies := func(t *testing.T, program string) account {
			ids++
			user := newAccount(t, ids)
			exits(t, 2, user.command(program, "plan", "-f", "/etc/mcpctl", "--detailed-exitcode"))
			exits(t, 0, user.command(program, "apply", "-y", "-f", "/etc/mcpctl"))
			return user
		}
		works := func(t *testing.T, user account, program string) {
			if command := starts(t, user, user.in(".claude.json"), "bridged"); command != program {
				t.Errorf("the entry starts %s, want %s", command, program)
			}
			exits(t, 0, user.command(program, "plan", "-f", "/etc/mcpctl", "--detailed-exitcode"))
		}

		for name, bin := range map[string]string{"deb": deb + "/usr/bin", "archive": unpacked, "make install": prefix + "/bin", "go install": goBin} {
			t.Run(name, func(t *testing.T) {
				user := applies(t, bin+"/mcpctl")
				works(t, user, bin+"/mcpctl")
				for _, program := range []string{"mcpctl", "mcpctl-recall"} {
					contains(t, exits(t, 0, user.command(bin+"/"+program, "version")), program+" v1.2.3 (commit "+commit[:12]+")")
				}
			})
		}

		// The test machine's own mcpctl is another build, and stands for the old version.
		t.Run("upgrade in place", func(t *testing.T) {
			const program = top + "/in place/mcpctl"
			develop(t, top, "install", "-D", mcpctl, program)
			user := applies(t, program)
			develop(t, top, "install", unpacked+"/mcpctl", program)
			works(t, user, program)
		})
		t.Run("upgrade behind a link", func(t *testing.T) {
			const link = top + "/brew/mcpctl"
			develop(t, top, "install", "-D", mcpctl, top+"/brew/1.0.0/mcpctl")
			must(t, os.Symlink("1.0.0/mcpctl", link))
			user := applies(t, link)
			develop(t, top, "install", "-D", unpacked+"/mcpctl", top+"/brew/1.2.3/mcpctl")
			develop(t, top, "ln", "-sf", "1.2.3/mcpctl", link)
			must(t, os.RemoveAll(top+"/brew/1.0.0"))
			works(t, user, link)
		})
	})
}
