//go:build e2e && linux

package fleet

import (
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"mcpctl/internal/testenv"
)

const lockedSpec = `
variable "scope" { default = "user" }

scope = var.scope

client "claude" { exclusive = true }

server "app" { npm = "app@^1" }
`

// npmRegistry serves the package app, which starts the probe. While down is set it hangs up.
func npmRegistry(t *testing.T, down *atomic.Bool) (url string) {
	const manifest = `"name": "app", "version": "1.0.0", "bin": {"app": "index.js"}`
	write(t, top+"/package/package.json", "{"+manifest+"}")
	write(t, top+"/package/index.js", "#!/usr/bin/env node\nrequire('child_process').spawn('"+server+"', ['/dev/null'], {stdio: 'inherit'})")
	tarball := exits(t, 0, root.command("tar", "-czC", top, "package"))
	sum := sha512.Sum512([]byte(tarball))
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case down.Load():
			panic(http.ErrAbortHandler)
		case strings.HasSuffix(r.URL.Path, ".tgz"):
			_, _ = io.WriteString(w, tarball)
		default:
			fmt.Fprintf(w, `{"name": "app", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {%s, "dist": {"tarball": "http://%s/app/-/app-1.0.0.tgz", "integrity": "sha512-%s"}}}}`,
				manifest, r.Host, base64.StdEncoding.EncodeToString(sum[:]))
		}
	}))
	t.Cleanup(registry.Close)
	return registry.URL
}

func TestLockedPackagesStartForOtherUsers(t *testing.T) {
	node := testenv.Node(t)
	onMachine(t, func() {
		var down atomic.Bool
		env := []string{"PATH=" + node + ":/usr/bin:/bin", "npm_config_registry=" + npmRegistry(t, &down)}
		asRoot := func(args ...string) string { return exits(t, 0, with(root.command(mcpctl, args...), env...)) }
		write(t, "/etc/mcpctl/mcp.hcl", lockedSpec)
		asRoot("lock", "-f", "/etc/mcpctl", "--no-exec")

		installed, offline, bare := newAccount(t, 61000), newAccount(t, 61001), newAccount(t, 61002)
		asRoot("apply", "-y", "-f", "/etc/mcpctl", "--home", installed.home)
		installed.ownsHome(t)

		down.Store(true)
		starts(t, installed, installed.in(".claude.json"), "app", env...)
		contains(t, asRoot("apply", "-y", "-f", "/etc/mcpctl", "--home", offline.home), "its first start tries again", "Applied: 1 added.")

		// The system's copy of the dependency tree is all that a user needs of the spec.
		asRoot("apply", "-y", "-f", "/etc/mcpctl", "--var", "scope=system")
		must(t, os.RemoveAll("/etc/mcpctl"))
		down.Store(false)
		starts(t, offline, offline.in(".claude.json"), "app", env...)
		starts(t, bare, "/etc/claude-code/managed-mcp.json", "app", env...)
	})
}
