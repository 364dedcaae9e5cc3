//go:build e2e && linux

// Package hardening tries to break the real binary: by killing it, by filling the disk, and with
// hostile and oversized input.
package hardening

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/e2e/realclient"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// files returns the content of every file and the target of every link in a home, but for those under the prefixes.
func files(t *testing.T, home *realclient.Home, except ...string) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(home.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&^fs.ModeSymlink != 0 {
			return err
		}
		for _, prefix := range except {
			if strings.HasPrefix(name, prefix) {
				return nil
			}
		}
		if entry.Type().IsRegular() {
			all[name] = home.Read(name)
			return nil
		}
		target, err := os.Readlink(filepath.Join(home.Dir, name))
		all[name] = "-> " + target
		return err
	}))
	return all
}

func sameFiles(t *testing.T, when string, want, got map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", when, diff)
	}
}
