//go:build e2e

package lock

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/internal/testenv"
)

var withSecrets = []string{"GITHUB_TOKEN=canary", "LICENSE_KEY=passed", "BUILD_FLAVOR=plain"}

// sawNoSecret checks the environment that a package's script wrote to ~/built.
func (p project) sawNoSecret() {
	p.t.Helper()
	if contains(p.t, p.Read("built"), "passed", "plain"); strings.Contains(p.Read("built"), "canary") {
		p.t.Fatalf("a package's script saw a secret:\n%s", p.Read("built"))
	}
	must(p.t, os.Remove(filepath.Join(p.Dir, "built")))
}

func installScripts(t *testing.T, registry *index, p project) {
	registry.publishNPM("dep", "1.0.1", `"main":"index.js","scripts":{"postinstall":"env > $HOME/built"}`, "")
	p.Env = append(p.Env, withSecrets...)
	p.Write("work/mcp.hcl", strings.Replace(npmSpec, `args = ["two words"]`, `pass_env = ["LICENSE_KEY"]`, 1))
	p.Mcpctl("lock")
	p.Mcpctl("apply", "-y")
	p.sawNoSecret()

	must(t, os.RemoveAll(filepath.Join(p.Dir, ".local/state/mcpctl/installs")))
	contains(t, p.start(), "app 1.0.0")
	p.sawNoSecret()
}

func TestPythonBuilds(t *testing.T) {
	uv := testenv.Conda(t, "uv=0.12.21", "python=3.12")
	testenv.Node(t)
	testenv.Offline(t, func() {
		index := newIndex(t)
		index.publishWheel("app", "1.0", "", "def main(): print('app started')\n")
		index.publishWheel("needy", "1.0", "Requires-Dist: app>1\n", "")
		index.publishSource("app", "2.0")
		p := newProject(t, testenv.Build(t, "cmd/mcpctl"), `clients = ["claude"]`, append([]string{"PATH=" + uv, "UV_DEFAULT_INDEX=" + index.URL + "/simple"}, withSecrets...)...)
		p.exits(0, "add app --pypi app<2 --apply", "Applied: 1 added")
		contains(t, p.start(), "app started")
		p.exits(0, "lock --upgrade --no-exec", "is up to date")
		p.exits(0, "lock --check --no-exec", "the latest is 2.0")

		for _, request := range []string{"needy", "app==2.0", "app"} {
			p.Write("work/mcp.hcl", "server \"app\" {\npypi = \""+request+"\"\npass_env = [\"LICENSE_KEY\"]\n}")
			p.exits(1, "lock --no-exec", "from wheels alone", "without --no-exec")
		}
		if _, err := os.Stat(filepath.Join(p.Dir, "built")); err == nil {
			t.Fatal("a package was built under --no-exec")
		}
		p.exits(0, "lock", "app 2.0")
		p.sawNoSecret()
		p.exits(0, "lock --check --no-exec")
	})
}
