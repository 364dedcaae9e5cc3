package plugins

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/lockfile"
	"mcpctl/spec"
)

// files maps a path to its content. Content that starts with "->" makes a link.
type files map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (all files) writeIn(t *testing.T, dir string) {
	t.Helper()
	for name, content := range all {
		name = filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(content, "->"); isLink {
			must(t, os.Symlink(target, name))
		} else {
			must(t, os.WriteFile(name, []byte(content), 0o644))
		}
	}
}

// newFetcher has a scratch home, whose git may reach nothing but folders.
func newFetcher(t *testing.T) *Fetcher {
	t.Helper()
	h := host.Host{OS: runtime.GOOS, Home: t.TempDir(), LookupEnv: func(string) (string, bool) { return "", false }}
	f := &Fetcher{Host: h, Store: StoreIn(h.StateDir()), Dir: t.TempDir(), Environ: []string{
		"HOME=" + h.Home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
	}}
	t.Cleanup(f.Close)
	return f
}

func (f *Fetcher) run(t *testing.T, dir string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = filepath.Join(f.Dir, dir), f.Environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit adds files to the repository in a folder beside the spec, and returns the new commit.
func (f *Fetcher) commit(t *testing.T, dir string, all files) string {
	t.Helper()
	all.writeIn(t, filepath.Join(f.Dir, dir))
	f.run(t, dir, "init", "-q", "-b", "main")
	f.run(t, dir, "add", "-A")
	f.run(t, dir, "commit", "-qm", "change")
	return f.run(t, dir, "rev-parse", "HEAD")
}

func (f *Fetcher) pinFolder(t *testing.T, all files) (*Pinned, error) {
	t.Helper()
	all.writeIn(t, filepath.Join(f.Dir, "kit"))
	return f.Pin(t.Context(), "kit", lockfile.PluginRequest{Path: "./kit"})
}

func (f *Fetcher) bindFolder(t *testing.T, all files, config ...spec.Pair) (*spec.Spec, []*Plugin, error) {
	t.Helper()
	pinned, err := f.pinFolder(t, all)
	must(t, err)
	s := &spec.Spec{Dir: f.Dir, Plugins: []spec.Plugin{{Name: "kit", Path: "./kit", Enabled: true, Config: config}}}
	bound, err := Bind(s, f.Host, map[string]lockfile.Plugin{"kit": pinned.Plugin})
	return s, bound, err
}

// refused checks an error, and that nothing was installed.
func (f *Fetcher) refused(t *testing.T, err error, code fault.Code, text string) {
	t.Helper()
	if err == nil || fault.From(err).Code != code || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %s with %q", err, code, text)
	}
	f.Close()
	if left, _ := filepath.Glob(filepath.Join(f.Store.dir, "*", "*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
