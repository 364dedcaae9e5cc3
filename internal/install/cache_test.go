//go:build unix

package install

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/lockfile"
	"mcpctl/spec"
)

// The real npm and uv run in e2e/lock. This one counts its runs, and hangs while told to.
const fakeNPM = `#!/bin/sh
echo run >> "$CONTROL/runs"
mkdir -p node_modules/.bin node_modules/p
[ -e "$CONTROL/hang" ] && exec sleep 60
printf '#!/bin/sh\n' > node_modules/p/cli
ln -s ../p/cli node_modules/.bin/p
`

const tree = `{"packages":{"node_modules/p":{"version":"1.0.0","integrity":"sha512-x","bin":{"p":"cli"}}}}` + "\n"

type fixture struct {
	*testing.T
	Cache
	control string
	source  Source
	pkg     spec.Package
}

func setUp(t *testing.T) fixture {
	f := fixture{T: t, control: t.TempDir(), source: Source{SpecDir: t.TempDir()},
		pkg: spec.Package{Ecosystem: spec.NPM, Name: "p", Version: "1.0.0", Program: "p", Tree: string(lockfile.Sum([]byte(tree)))}}
	f.Cache = Cache{Host: host.Host{OS: "linux"}, Environ: []string{"PATH=" + f.control + ":/usr/bin:/bin", "CONTROL=" + f.control}, StateDir: t.TempDir()}
	f.write(filepath.Join(f.control, "npm"), fakeNPM)
	f.write(f.treePath(), tree)
	return f
}

func (f fixture) treePath() string {
	return filepath.Join(f.source.SpecDir, lockfile.TreePart(spec.NPM, lockfile.Digest(f.pkg.Tree)).Path())
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) write(path, content string) {
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	f.must(os.WriteFile(path, []byte(content), 0o700))
}

func (f fixture) runs() int {
	content, _ := os.ReadFile(filepath.Join(f.control, "runs"))
	return strings.Count(string(content), "\n")
}

func (f fixture) installs() int {
	found, _ := filepath.Glob(filepath.Join(f.root(), "*", attemptPrefix+"*"))
	return len(found)
}

func (f fixture) ensure() *Installed {
	f.Helper()
	installed, err := f.Ensure(f.Context(), f.pkg, f.source)
	f.must(err)
	return installed
}

func TestParallelStartsShareOneInstall(t *testing.T) {
	f := setUp(t)
	var all sync.WaitGroup
	for range 12 {
		all.Go(func() {
			installed, err := f.Ensure(t.Context(), f.pkg, f.source)
			if err != nil {
				t.Error(err)
				return
			}
			defer installed.Release()
			argv, env := f.Command(installed, []string{"x"}, []string{"PATH=/bin"})
			if _, err := os.Stat(argv[0]); err != nil || argv[1] != "x" || env.Get("PATH") != filepath.Dir(argv[0])+":/bin" && installed.NodeDir == "" {
				t.Error(argv, env, err)
			}
		})
	}
	if all.Wait(); f.runs() != 1 {
		t.Errorf("npm ran %d times", f.runs())
	}
}

func TestInterruptedOrDamagedInstallIsRedone(t *testing.T) {
	f := setUp(t)
	f.write(filepath.Join(f.control, "hang"), "")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for f.runs() == 0 && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	if _, err := f.Ensure(ctx, f.pkg, f.source); err == nil {
		t.Fatal("an interrupted install succeeded")
	}
	f.must(os.Remove(filepath.Join(f.control, "hang")))
	installed := f.ensure()
	f.must(os.Remove(installed.path(installed.Program)))
	installed.Release()
	if f.ensure().Release(); f.runs() != 3 || f.installs() != 1 {
		t.Errorf("%d runs left %d installs", f.runs(), f.installs())
	}
}

func TestOnlyTheLockedTreeIsInstalled(t *testing.T) {
	f := setUp(t)
	other := f.pkg
	other.Version = "2.0.0"
	f.write(f.treePath(), strings.Replace(tree, "sha512-x", "sha512-y", 1))
	if _, err := f.Ensure(t.Context(), f.pkg, f.source); err == nil || fault.From(err).Code != lockfile.Stale {
		t.Errorf("an edited tree gave %v", err)
	}
	f.write(f.treePath(), tree)
	if _, err := f.Ensure(t.Context(), other, f.source); err == nil || fault.From(err).Code != lockfile.Invalid || f.runs() != 0 {
		t.Errorf("another version's tree gave %v", err)
	}
}

func TestCleanSparesWhatIsReferredTo(t *testing.T) {
	f := setUp(t)
	named := []lockfile.Digest{lockfile.Digest(f.pkg.Tree)}
	clean := func(why string, references References, want int) {
		t.Helper()
		f.must(f.Clean(func() (References, error) { return references, nil }))
		if f.installs() != want {
			t.Errorf("%s: %d installs", why, f.installs())
		}
	}
	f.ensure().Release()
	clean("in a lock", References{}, 1)
	f.must(os.RemoveAll(f.source.SpecDir))
	clean("applied", References{Live: named}, 1)
	running := f.ensure()
	clean("running", References{}, 1)
	running.Release()
	clean("only in history", References{Past: named}, 0)
	f.ensure().Release() // The spec is gone, and the cache's copy of the tree is enough.
	clean("unreferenced", References{}, 0)
	if left, _ := os.ReadDir(f.root()); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
