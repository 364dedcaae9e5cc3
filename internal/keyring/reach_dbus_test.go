//go:build !darwin && !windows

package keyring

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
)

func TestNoBusIsStartedOrWaitedFor(t *testing.T) {
	dir := t.TempDir()
	launched := filepath.Join(dir, "launched")
	if err := os.WriteFile(filepath.Join(dir, "dbus-launch"), []byte("#!/bin/sh\n: >"+launched), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("XDG_RUNTIME_DIR", dir)
	t.Setenv(busVariable, "autolaunch:")
	if _, err := (System{}).Get("item"); !errors.Is(err, ErrUnavailable) {
		t.Errorf("without a bus: %v", err)
	}
	if _, err := os.Stat(launched); err == nil {
		t.Error("dbus-launch was run")
	}

	silent, err := net.Listen("unix", filepath.Join(dir, "bus"))
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	if err := (System{}).Set("item", "value"); !errors.Is(err, ErrUnavailable) {
		t.Errorf("with a silent bus: %v", err)
	}
}
