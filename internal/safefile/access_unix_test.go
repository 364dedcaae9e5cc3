//go:build unix

package safefile_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mcpctl/internal/safefile"
)

func TestRootWritesThroughAUsersLinkOnlyToThatUsersFiles(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	const user = 61001
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(
		os.Mkdir(at("roots"), 0o755), os.Mkdir(at("users"), 0o755), os.Chown(at("users"), user, user),
		os.Symlink("roots", at("out")), os.Lchown(at("out"), user, user),
		os.Symlink("users", at("in")), os.Lchown(at("in"), user, user),
		os.Symlink("out/chained", at("chain")),
	); err != nil {
		t.Fatal(err)
	}
	for name, allowed := range map[string]bool{"in/file": true, "out/file": false, "out/new/file": false, "chain": false} {
		if err := safefile.Write(at(name), []byte("x"), safefile.Private); (err == nil) != allowed {
			t.Errorf("write %s: %v", name, err)
		}
	}
	if left, _ := os.ReadDir(at("roots")); len(left) > 0 {
		t.Errorf("root's folder now holds %v", left)
	}
}

func TestSharedFilesArePublicUnderAnyUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	top := t.TempDir()
	shared, private, link := filepath.Join(top, "a/b/file"), filepath.Join(top, "c/file"), filepath.Join(top, "link")
	if err := errors.Join(safefile.Write(shared, nil, safefile.Shared), safefile.Write(private, nil, safefile.Private), os.Symlink("c/file", link)); err != nil {
		t.Fatal(err)
	}
	if err := safefile.CheckPublic(top, shared); err != nil {
		t.Error(err)
	}
	for _, path := range []string{private, link} {
		if err := safefile.CheckPublic(top, path); err == nil || !strings.HasSuffix(err.Error(), private) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
