//go:build unix

package safefile_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"mcpctl/internal/safefile"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestReadRefusesWhatIsNoSmallFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("pipe", 0o600), os.WriteFile("large", []byte("12345"), 0o600), os.Symlink("loop", "loop"))
	for _, path := range []string{"pipe", "large", "loop", ".", os.DevNull} {
		if _, err := safefile.Read(path, 4); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestWriteFollowsAChainOfDanglingLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("real/deep", 0o755), os.Symlink("real/deep", "folder"), os.Symlink("folder/second", "first"), os.Symlink("../new/file", "real/deep/second"))
	must(t, safefile.Write("first", []byte("x"), safefile.Private))
	if content, err := os.ReadFile("real/new/file"); string(content) != "x" {
		t.Errorf("got %q, %v", content, err)
	}
	if _, err := os.Readlink("first"); err != nil {
		t.Error(err)
	}
}

func TestSweepRemovesOnlyWhatWasStagedForThatFile(t *testing.T) {
	dir := t.TempDir()
	_, errA := safefile.Stage(filepath.Join(dir, "a"), nil, safefile.Private)
	b, errB := safefile.Stage(filepath.Join(dir, "b"), nil, safefile.Private)
	safefile.Sweep(filepath.Join(dir, "a"))
	must(t, errA, errB, b.Commit())
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "b" {
		t.Errorf("left %v", left)
	}
}

func TestOwners(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	const user, group = 61001, 61002
	dir := t.TempDir()
	must(t, os.Chmod(filepath.Dir(dir), 0o755), os.Chown(dir, user, group))
	t.Chdir(dir)

	must(t, safefile.Write("new/file", nil, safefile.Private), safefile.Write("new/file", []byte("x"), safefile.Private))
	for _, path := range []string{"new", "new/file"} {
		if uid, gid := safefile.Owner(path); uid != user || gid != group {
			t.Errorf("root left %s to %d:%d", path, uid, gid)
		}
	}

	// The user is not in the file's group, and so cannot keep it.
	for mode, written := range map[fs.FileMode]bool{0o600: true, 0o644: true, 0o640: false} {
		must(t, os.Chmod("new/file", mode), os.Chown("new/file", user, group), syscall.Seteuid(user))
		err := safefile.Write("new/file", nil, safefile.Private)
		must(t, syscall.Seteuid(0))
		if (err == nil) != written {
			t.Errorf("mode %o: %v", mode, err)
		}
	}
}
