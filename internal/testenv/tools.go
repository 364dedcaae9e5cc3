// Package testenv installs the real programs that end-to-end tests and benchmarks run,
// and keeps those programs away from the network and from this machine's own configs.
package testenv

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

// The clients that the tests run, at the versions that the providers were checked against.
const (
	ClaudeCode = "@anthropic-ai/claude-code@2.1.358"
	Codex      = "@openai/codex@0.177.4"
	Gemini     = "@google/gemini-cli@0.72.0"
	Opencode   = "opencode-ai@1.19.5"
	OpenClaw   = "openclaw@2026.9.6"
	Qwen       = "@qwen-code/qwen-code@0.24.4"
	Copilot    = "@github/copilot@1.0.102"
	Amp        = "@ampcode/cli@0.0.1790142911-g7618fb"
	Cline      = "cline@3.0.65"
	Droid      = "droid@0.215.0"
	Kilo       = "@kilocode/cli@7.7.7"
	Kimi       = "@moonshot-ai/kimi-code@2.12.0"
	Crush      = "crush=0.46.1" // from conda-forge
)

// Node returns the folder that holds a current node, npm and npx.
func Node(t testing.TB) string { return Conda(t, "nodejs=26.10.0") }

// Conda installs packages from conda-forge and returns the folder of their programs.
func Conda(t testing.TB, packages ...string) string {
	t.Helper()
	dir := installOnce(t, packages, func(dir string) *exec.Cmd {
		args := []string{"create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix", dir}
		return exec.Command("micromamba", append(args, packages...)...)
	})
	return filepath.Join(dir, "bin")
}

// NPM installs packages, each with an exact version, and returns their node_modules folder.
func NPM(t testing.TB, packages ...string) string {
	t.Helper()
	node := Node(t)
	dir := installOnce(t, packages, func(dir string) *exec.Cmd {
		args := []string{"install", "--no-audit", "--no-fund", "--prefix", dir}
		cmd := exec.Command(filepath.Join(node, "npm"), append(args, packages...)...)
		cmd.Env = append(os.Environ(), "PATH="+node+string(os.PathListSeparator)+os.Getenv("PATH"))
		return cmd
	})
	return filepath.Join(dir, "node_modules")
}

// NPMProgram installs one package and returns the path of one of its programs.
func NPMProgram(t testing.TB, pkg, program string) string {
	t.Helper()
	return filepath.Join(NPM(t, pkg), ".bin", program)
}

// Env is the whole environment for a program under test: a scratch home, and a PATH with
// the current Node.
func Env(t testing.TB, home string, more ...string) []string {
	t.Helper()
	return append([]string{"HOME=" + home, "PATH=" + Node(t) + ":/usr/bin:/bin", "LANG=C.UTF-8"}, more...)
}

// Root is the top of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Dir(filepath.Dir(filepath.Dir(file)))
}

// Build compiles a main package, such as "cmd/mcpctl", as it is released and returns its path.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), filepath.Base(pkg))
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "./"+pkg)
	cmd.Dir = Root()
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", pkg, err, out)
	}
	return program
}

// installOnce fills a folder in the cache that MCPCTL_TOOLS names, unless an earlier run did.
func installOnce(t testing.TB, packages []string, install func(dir string) *exec.Cmd) string {
	t.Helper()
	cache := os.Getenv("MCPCTL_TOOLS")
	if cache == "" {
		// Not under the home folder: some tests run these programs as another user.
		cache = "/var/tmp/mcpctl-tools"
	}
	sum := sha256.Sum256([]byte(strings.Join(packages, " ")))
	label := strings.NewReplacer("@", "-", "=", "-").Replace(filepath.Base(packages[0]))
	dir := filepath.Join(cache, label+"-"+hex.EncodeToString(sum[:4]))
	must(t, os.MkdirAll(cache, 0o755))

	lock := flock.New(dir + ".lock")
	must(t, lock.Lock())
	defer func() { must(t, lock.Unlock()) }()
	if _, err := os.Stat(dir + ".done"); err == nil {
		return dir
	}
	must(t, os.RemoveAll(dir))
	if out, err := install(dir).CombinedOutput(); err != nil {
		t.Fatalf("install %v: %v\n%s", packages, err, out)
	}
	must(t, os.WriteFile(dir+".done", nil, 0o644))
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
