//go:build e2e

package lock

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"mcpctl/internal/testenv"
)

func TestPyPI(t *testing.T) {
	uv := testenv.Conda(t, "uv=0.12.21", "python=3.12")
	testenv.Node(t)
	testenv.Offline(t, func() {
		index := newIndex(t)
		const app = "import dep, sys\ndef main(): print('app with dep', dep.version, sys.argv[1:])\n"
		index.publishWheel("app", "1.0", "Requires-Dist: dep>=1\nRequires-Dist: win; sys_platform == 'win32'\n", app)
		index.publishWheel("dep", "1.0", "", "version = '1.0'")
		index.publishWheel("win", "1.0", "", "")
		var downloads atomic.Int32
		pythons := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { downloads.Add(1) }))
		defer pythons.Close()
		env := []string{"PATH=" + uv, "UV_DEFAULT_INDEX=" + index.URL + "/simple", "UV_PYTHON_INSTALL_MIRROR=" + pythons.URL}
		p := newProject(t, testenv.Build(t, "cmd/mcpctl"), strings.Replace(npmSpec, `npm  = "app@^1"`, `pypi = "App<2"`, 1), env...)
		second := p.clone(env...)

		p.exits(0, "lock", "+ app  app 1.0")
		if downloads.Load() > 0 {
			t.Fatal("uv tried to download a Python, although one is installed")
		}
		second.Mcpctl("lock")
		locked := p.locked()
		second.stillLocks(locked)
		if all := string(encode(locked)); strings.Contains(all, "127.0.0.1") || !strings.Contains(all, "win==1.0 ; sys_platform == 'win32'") {
			t.Fatalf("want a tree for every platform, with no address: %s", all)
		}

		index.publishWheel("dep", "1.1", "", "version = '1.1'")
		index.publishWheel("app", "1.1", "Requires-Dist: dep>=1\n", app)
		index.publishWheel("app", "2.0", "", app)
		p.exits(0, "lock --check", "app 1.0: --upgrade takes 1.1 (the latest is 2.0)")
		p.Mcpctl("apply", "-y")
		index.answer(http.StatusServiceUnavailable)
		contains(t, p.start(), "app with dep 1.0 ['two words']")
		index.answer(0)

		index.publishWheel("dep", "1.0", "", "version = 'forged'")
		p.exits(2, "lock --check", "dep==1.0 has another hash")
		third := p.clone(env...)
		third.exits(0, "apply -y", "warning: app: cannot install")
		contains(t, third.start(), "hash_mismatch")
		index.withdraw("dep", "1.0")
		p.exits(2, "lock --check", "dep==1.0 was withdrawn")
		p.stillLocks(locked)

		p.exits(0, "lock --upgrade", "app 1.0 -> app 1.1")
		p.Mcpctl("apply", "-y")
		contains(t, p.start(), "app with dep 1.1")
		p.Write("work/mcp.hcl", `server "app" { pypi = "app>9" }`)
		p.exits(1, "lock", `server "app"`, "version_not_found")
		p.Write("work/mcp.hcl", `server "app" { pypi = "absent" }`)
		p.exits(1, "lock", `server "app"`, "package_not_found")
	})
}
