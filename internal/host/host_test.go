package host

import (
	"path/filepath"
	"testing"
)

func TestStateDir(t *testing.T) {
	home, elsewhere := t.TempDir(), t.TempDir()
	usual := filepath.Join(home, ".local", "state", "mcpctl")
	for moved, want := range map[string]string{
		"": usual, " ": usual, "state": usual,
		"~/state": filepath.Join(home, "state", "mcpctl"),
		elsewhere: filepath.Join(elsewhere, "mcpctl"),
	} {
		h := Host{OS: "linux", Home: home, LookupEnv: func(string) (string, bool) { return moved, true }}
		if got := h.StateDir(); got != want {
			t.Errorf("XDG_STATE_HOME=%q gives %s, want %s", moved, got, want)
		}
		if h.Pinned = true; h.StateDir() != usual {
			t.Errorf("XDG_STATE_HOME=%q moves the state of a pinned home", moved)
		}
	}
}

func TestResolveAndAbbreviate(t *testing.T) {
	h, dir := Host{Home: t.TempDir()}, t.TempDir()
	for path, want := range map[string]string{
		"~/a":          filepath.Join("~", "a"),
		"~other/a":     filepath.Join(dir, "~other", "a"),
		"a/../b":       filepath.Join(dir, "b"),
		h.Home + "2/a": filepath.Join(h.Home+"2", "a"),
	} {
		if got := h.Abbreviate(h.Resolve(dir, path)); got != want {
			t.Errorf("%s gives %s, want %s", path, got, want)
		}
	}
}
