//go:build e2e

package lock

import (
	"bufio"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/internal/testenv"
)

// TestOCI pushes to crane's registry, and takes crane's word for each digest.
func TestOCI(t *testing.T) {
	program := filepath.Join(testenv.Conda(t, "crane=0.21.6"), "crane")
	testenv.Node(t)
	testenv.Offline(t, func() {
		p := newProject(t, testenv.Build(t, "cmd/mcpctl"), "")
		serve := p.Command(program, "registry", "serve", "--address", "127.0.0.1:0")
		log, err := serve.StderrPipe()
		must(t, err)
		must(t, serve.Start())
		defer func() { _, _ = serve.Process.Kill(), serve.Wait() }()
		line, err := bufio.NewReader(log).ReadString('\n')
		must(t, err)
		_, port, _ := strings.Cut(strings.TrimSpace(line), "serving on port ")
		image := "127.0.0.1:" + port + "/team/app"

		crane := func(args ...string) string {
			out, err := p.Command(program, args...).Output()
			must(t, err)
			return strings.TrimSpace(string(out))
		}
		// push makes the tag an index, as that of an image for several platforms is.
		push := func(tag, content string) (digest string) {
			p.Write("layer/file", content)
			must(t, p.Command("tar", "-cf", "../layer.tar", "../layer").Run())
			crane("append", "--oci-empty-base", "-f", "../layer.tar", "-t", image+":staging")
			crane("index", "append", "-m", image+":staging", "-t", image+":"+tag)
			return crane("digest", image+":"+tag)
		}
		push("1.0.0", "old")
		pinned := push("1.2.0", "pinned")
		p.Write("work/mcp.hcl", `
clients = ["claude"]
server "app" {
  oci  = "`+image+`:^1"
  args = ["--read-only"]
  env  = { MODE = "a b" }
}`)
		p.exits(0, "lock", "app 1.2.0")
		p.Mcpctl("apply", "-y")
		want := []string{"docker", "run", "-i", "--rm", "-e", "MODE", image + "@" + pinned, "--read-only"}
		if diff := cmp.Diff(want, p.entry(".claude.json")); diff != "" {
			t.Fatalf("entry (-want +got):\n%s", diff)
		}

		p.exits(0, "add other --oci "+image+":1.0.0 --apply -e MODE=b -- -v", "other", "Applied: 1 added")
		contains(t, p.Read(".claude.json"), image+"@"+crane("digest", image+":1.0.0"))
		p.exits(0, "remove other --apply")

		newer := push("1.3.0", "newer")
		p.exits(0, "lock --check", "--upgrade takes 1.3.0")
		push("1.2.0", "forged")
		p.exits(2, "lock --check", ":1.2.0 has another hash")
		p.exits(0, "lock", "is up to date")
		p.Mcpctl("lock", "--upgrade")
		contains(t, p.Read("work/mcp.lock"), newer)
		crane("delete", image+"@"+newer)
		p.exits(2, "lock --check", "was withdrawn")
	})
}
