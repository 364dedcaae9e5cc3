package apply

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"mcpctl/internal/clientfile"
	"mcpctl/internal/fault"
	"mcpctl/providers"
)

func expectHeldByClient(t *testing.T, file *clientfile.File) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	if _, err := lockClient(ctx, file); err == nil || fault.From(err).Code != FileLocked {
		t.Fatalf("got %v, want %s", err, FileLocked)
	}
}

func TestCopilotLock(t *testing.T) {
	dir := t.TempDir()
	file := clientfile.At(providers.Find("copilot-cli"), filepath.Join(dir, "mcp-config.json"))
	unlock, err := lockClient(t.Context(), file)
	if left, _ := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Fatalf("where the client never ran: %v, %v", left, err)
	}
	unlock()

	reader := flock.New(filepath.Join(dir, ".mcp-writer.lock"))
	if err := reader.RLock(); err != nil {
		t.Fatal(err)
	}
	expectHeldByClient(t, file)
	_ = reader.Unlock()

	if unlock, err = lockClient(t.Context(), file); err != nil {
		t.Fatal(err)
	}
	defer unlock()
	if taken, _ := reader.TryRLock(); taken {
		t.Error("the client can read during a write")
	}
}

func TestClineLock(t *testing.T) {
	dir := t.TempDir()
	file := clientfile.At(providers.Find("cline"), filepath.Join(dir, "settings.json"))
	if _, err := lockClient(t.Context(), file); err != nil {
		t.Fatal(err)
	}
	if marks, _ := os.ReadDir(file.Path + ".lock"); len(marks) != 1 {
		t.Errorf("the client would take an empty lock: %v", marks)
	}
	expectHeldByClient(t, file)

	old := time.Now().Add(-time.Minute)
	if err := os.Chtimes(file.Path+".lock", old, old); err != nil {
		t.Fatal(err)
	}
	unlock, err := lockClient(t.Context(), file)
	if err != nil {
		t.Fatalf("a stale lock: %v", err)
	}
	unlock()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
