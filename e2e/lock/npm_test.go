//go:build e2e

package lock

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"mcpctl/internal/definitions"
	"mcpctl/internal/host"
	"mcpctl/internal/registry/registrytest"
	"mcpctl/internal/testenv"
)

const npmSpec = `
clients = ["claude"]
server "app" {
  npm  = "app@^1"
  args = ["two words"]
}
`

// npmIndex has app, which prints its own version, that of its dependency and its arguments.
func npmIndex(t *testing.T) *index {
	i := newIndex(t)
	i.publishApp("1.0.0")
	i.publishDep("1.0.0")
	return i
}

func (i *index) publishApp(version string) {
	i.publishNPM("app", version, `"bin":{"app":"index.js"},"dependencies":{"dep":"^1.0.0"}`,
		"#!/usr/bin/env node\nconsole.log('app "+version+" with dep', require('dep'), process.argv.slice(2).join('|'))")
}

func (i *index) publishDep(version string) {
	i.publishNPM("dep", version, `"main":"index.js"`, "module.exports = '"+version+"'")
}

func (i *index) npmEnv() string { return "npm_config_registry=" + i.URL }

func TestNPM(t *testing.T) {
	testenv.Node(t)
	testenv.Offline(t, func() {
		binary := testenv.Build(t, "cmd/mcpctl")
		for name, test := range map[string]func(*testing.T, *index, project){
			"SameBytesInTwoHomes": sameBytes, "NewerDependencyIsNotInstalled": newerDependency, "WrongTarballIsRefused": wrongTarball,
			"CheckAndBadAnswers": checkAndBadAnswers, "ClientsShareOneInstall": oneInstall, "UnusedInstallsGo": unusedInstalls,
			"ProjectClone": projectClone, "MovedStateFolder": movedState, "SystemScope": systemScope,
			"FromTheMCPRegistry": fromRegistry, "InstallScriptsGetNoSecrets": installScripts,
		} {
			t.Run(name, func(t *testing.T) {
				registry := npmIndex(t)
				test(t, registry, newProject(t, binary, npmSpec, registry.npmEnv()))
			})
		}
	})
}

func sameBytes(t *testing.T, registry *index, first project) {
	first.Write("work/mcp.hcl", strings.Replace(npmSpec, `["claude"]`, "detected()", 1))
	second := first.clone(registry.mirror().npmEnv(), "TZ=Asia/Tokyo")
	first.Write(".claude.json", "{}")
	second.Write(".codex/config.toml", "")
	second.Write(".npmrc", "install-strategy=nested\nlockfile-version=1\n")
	first.Mcpctl("lock")
	second.Mcpctl("lock")
	contains(t, first.Mcpctl("plan"), "claude")
	contains(t, second.Mcpctl("plan"), "codex")
	locked := first.locked()
	second.stillLocks(locked)
	if all := string(encode(locked)); len(locked) != 2 || strings.Contains(all, "127.0.0.1") || strings.Contains(all, first.Dir) {
		t.Fatalf("want a lock and a tree, with no address or path: %s", all)
	}

	// With nothing to resolve it starts no npm, or this one would fail it.
	first.Write("bin/npm", "#!/bin/sh\necho started > $HOME/started; exit 1\n")
	must(t, os.Chmod(first.Dir+"/bin/npm", 0o700))
	first.Env = append(first.Env, "PATH="+first.Dir+"/bin")
	first.exits(0, "lock", "is up to date")
	first.stillLocks(locked)
	if _, err := os.Stat(first.Dir + "/started"); err == nil {
		t.Fatal("a second lock started npm")
	}
	first.exits(1, "lock --upgrade")
	contains(t, first.Read("started"), "started")
}

func newerDependency(t *testing.T, registry *index, p project) {
	p.Mcpctl("lock")
	registry.publishDep("1.1.0")
	out, _ := p.Command(testenv.Node(t)+"/npx", "-y", "--prefer-online", "app@1.0.0").CombinedOutput()
	contains(t, string(out), "app 1.0.0 with dep 1.1.0")

	p.exits(0, "lock", "is up to date")
	p.Mcpctl("apply", "-y")
	registry.answer(http.StatusServiceUnavailable)
	if got := p.start(); got != "app 1.0.0 with dep 1.0.0 two words\n" {
		t.Fatalf("the server printed %q", got)
	}
	registry.answer(0)
	p.exits(0, "lock --upgrade app", "~ app  app 1.0.0 (dependencies ")
	contains(t, p.start(), "dep 1.0.0")
	p.Mcpctl("apply", "-y")
	contains(t, p.start(), "dep 1.1.0")
}

func wrongTarball(t *testing.T, registry *index, p project) {
	p.Mcpctl("lock")
	// The registry vouches for the new tarball, so only the lock can tell.
	registry.publishNPM("dep", "1.0.0", `"main":"index.js"`, "module.exports = 'forged'")
	p.exits(2, "lock --check", "dep@1.0.0 has another hash")
	p.exits(0, "apply -y", "warning: app: cannot install app 1.0.0", "1 added")
	if said := p.start(); !strings.Contains(said, "hash_mismatch") || strings.Contains(said, "forged") || len(p.installed("files-*")) > 0 {
		t.Fatalf("the tarball was not refused:\n%s", said)
	}
}

func checkAndBadAnswers(_ *testing.T, registry *index, p project) {
	p.Mcpctl("lock")
	locked := p.locked()
	registry.publishApp("1.1.0")
	registry.publishApp("2.0.0")
	p.exits(0, "lock --check", "app 1.0.0: --upgrade takes 1.1.0 (the latest is 2.0.0)")
	registry.publishDep("1.1.0")
	registry.withdraw("dep", "1.0.0")
	p.exits(2, "lock --check", "dep@1.0.0 was withdrawn")

	for status, code := range map[int]string{http.StatusNotFound: "package_not_found", http.StatusTooManyRequests: "registry_rate_limited"} {
		registry.answer(status)
		p.exits(1, "lock --upgrade", `server "app"`, code)
	}
	registry.answer(0)
	p.Write("work/mcp.hcl", strings.Replace(npmSpec, "^1", "^9", 1))
	p.exits(1, "lock", `server "app"`, "version_not_found")
	registry.Close()
	p.exits(1, "lock", `server "app"`, "registry_unreachable")
	p.stillLocks(locked)
}

func oneInstall(t *testing.T, registry *index, p project) {
	p.Mcpctl("lock")
	registry.answer(http.StatusNotFound)
	p.exits(0, "apply -y", "warning: app: cannot install")
	registry.answer(0)
	must(t, os.RemoveAll(p.Work+"/.mcpctl"))

	said := make([]string, 6)
	var clients sync.WaitGroup
	for i := range said {
		clients.Go(func() { said[i] = p.start() })
	}
	clients.Wait()
	if all := strings.Join(said, ""); strings.Count(all, "installing") != 1 || strings.Count(all, "with dep 1.0.0") != len(said) {
		t.Fatalf("want one install and %d starts:\n%s", len(said), all)
	}
}

func unusedInstalls(t *testing.T, registry *index, p project) {
	counts := func(installs, trees int) {
		t.Helper()
		if len(p.installed("files-*")) != installs || len(p.installed("tree")) != trees {
			t.Fatalf("want %d installs and %d trees: %q", installs, trees, p.installed("*"))
		}
	}
	p.Mcpctl("lock")
	p.Mcpctl("apply", "-y")
	registry.publishApp("1.1.0")
	p.Mcpctl("lock", "--upgrade")
	counts(1, 1)
	p.Mcpctl("apply", "-y")
	counts(1, 2) // A rollback needs the old tree.
	contains(t, p.start(), "app 1.1.0")
	p.Mcpctl("rollback", "-y")
	contains(t, p.start(), "installing app 1.0.0", "app 1.0.0 with dep")

	p.Write("work/mcp.hcl", `clients = ["claude"]`)
	p.Mcpctl("lock")
	p.Mcpctl("apply", "-y")
	counts(0, 2)
}

func projectClone(t *testing.T, registry *index, p project) {
	colleague := p.clone(registry.npmEnv())
	startInClone := func(want string) {
		t.Helper()
		must(t, os.RemoveAll(colleague.Work))
		must(t, os.CopyFS(colleague.Work, os.DirFS(p.Work)))
		colleague.exits(0, strings.Join(p.entry("work/.mcp.json")[1:], " "), want)
	}
	p.Write("work/mcp.hcl", `scope = "project"`+npmSpec)
	p.Mcpctl("lock")
	p.Mcpctl("apply", "-y")
	registry.publishApp("1.1.0")
	p.Mcpctl("lock", "--upgrade")
	startInClone("app 1.0.0 with dep")
	p.Mcpctl("apply", "-y")
	startInClone("app 1.1.0 with dep")
	if trees, err := os.ReadDir(p.Work + "/.mcpctl/trees"); len(trees) != 1 {
		t.Fatalf("want one tree: %v %v", trees, err)
	}
	if installs := colleague.installed("files-*"); len(installs) != 1 {
		t.Fatalf("the old install stayed with someone who never applies: %q", installs)
	}
}

func movedState(t *testing.T, registry *index, p project) {
	clients := p.Env
	p.Env = append(p.Env, "XDG_STATE_HOME="+p.Dir+"/moved")
	p.Mcpctl("lock")
	p.Mcpctl("apply", "-y")
	p.Env = clients
	registry.answer(http.StatusNotFound)
	contains(t, p.start(), "app 1.0.0 with dep")
}

// systemScope starts the server as a user who cannot read the spec. The system is a scratch folder.
func systemScope(t *testing.T, registry *index, p project) {
	root := t.TempDir()
	p.Write("work/mcp.hcl", `scope = "system"`+strings.Replace(npmSpec, "claude", "codex", 1))
	p.Mcpctl("lock")
	p.Mcpctl("apply", "-y", "--root", root)
	if installs := p.installed("files-*"); len(installs) > 0 {
		t.Fatalf("the administrator got an install: %q", installs)
	}
	var digest string
	system := root + host.Host{OS: "linux"}.SystemStateDir()
	stored, err := os.ReadFile(system + "/definitions.jsonl")
	must(t, err)
	for line := range strings.Lines(string(stored)) {
		digest = definitions.Stored(strings.TrimSpace(line)).Digest()
	}
	must(t, os.RemoveAll(p.Work))
	newProject(t, p.binary, "", registry.npmEnv()).exits(0, "run app --digest "+digest+" --root "+root+" --state-dir "+system, "app 1.0.0 with dep")
}

func fromRegistry(t *testing.T, _ *index, p project) {
	var listings registrytest.Registry
	listings.Publish(`{"name":"com.example/app","version":"3.0.0","packages":[{"registryType":"npm","identifier":"app","version":"1.0.0",
		"transport":{"type":"stdio"},"packageArguments":[{"type":"named","name":"--port","default":"80"}]}]}`)
	server := httptest.NewServer(&listings)
	defer server.Close()
	p.Env = append(p.Env, "MCPCTL_REGISTRY_URL="+server.URL)
	p.Write("work/mcp.hcl", strings.Replace(npmSpec, `npm  = "app@^1"`, `registry = "com.example/app"`, 1))
	p.exits(0, "lock", "com.example/app 3.0.0", "app 1.0.0")
	p.Mcpctl("apply", "-y")
	contains(t, p.start(), "app 1.0.0 with dep 1.0.0 --port|80|two words")

	p.Write("work/mcp.hcl", `clients = ["claude"]`)
	p.exits(0, "add app --registry com.example/app --apply -- --port 81")
	contains(t, p.start(), "app 1.0.0 with dep 1.0.0 --port|81\n")
}
