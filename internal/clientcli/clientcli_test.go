package clientcli

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpctl/internal/clientfile"
	"mcpctl/internal/host"
	"mcpctl/providers"
)

func machine(system, home string, env map[string]string) host.Host {
	return host.Host{OS: system, Home: home, LookupEnv: func(name string) (string, bool) { return env[name], true }}
}

func install(t *testing.T, name, script string) (dir string) {
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestEnvironment(t *testing.T) {
	home := t.TempDir()
	h := machine("linux", home, map[string]string{"PATH": "/bin", "TOKEN": "secret", "CODEX_HOME": "~/moved", "GEMINI_CLI_HOME": "/other"})
	want := []string{"HOME=" + home, "NO_COLOR=1", "PATH=/bin", "CODEX_HOME=" + filepath.Join(home, "moved")}
	if got := environment(providers.Find("codex"), h); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	h.Pinned = true
	if got := environment(providers.Find("codex"), h); !slices.Equal(got, want[:3]) {
		t.Errorf("with --home: got %q", got)
	}
}

func TestShimOnWindows(t *testing.T) {
	dir := install(t, "codex.cmd", "")
	if _, err := Find(providers.Find("codex"), machine("windows", dir, map[string]string{"PATH": dir})); err != nil {
		t.Error(err)
	}
}

func TestLimit(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	dir := install(t, "codex", "#!/bin/sh\nsleep 600 &\nwait\n")
	c, err := Find(providers.Find("codex"), machine(runtime.GOOS, dir, map[string]string{"PATH": dir + ":/usr/bin:/bin"}))
	if err != nil || c.limit != time.Minute {
		t.Fatal(c, err)
	}
	c.limit = 50 * time.Millisecond
	if err := c.Run(t.Context(), providers.Call{}); err == nil || !strings.Contains(err.Error(), "stopped after") {
		t.Errorf("got %v", err)
	}
}

func TestDamage(t *testing.T) {
	const before = `{/* why */ "big": 12345678901234567890, "meta": {"at": 1}, "ui": {"a": 1}, "ok": ["x"],
		"mcp": {"servers": {"s": {/* own */ "command": "a"}, "other": {"command": "b", "future": 1}}}}`
	file := (&clientfile.File{Provider: providers.Find("openclaw")}).With([]byte(before), true)
	for _, c := range []struct{ old, now, want string }{
		{`{/* own */ "command": "a"}`, `{"url": "https://h"}`, ""},
		{`"at": 1`, `"at": 2`, ""},
		{`"a": 1`, `"b": 2, "a": 1.0`, ""},
		{`"command": "b"`, `"args": [], "command": "b"`, ""},
		{`["x"]`, `["x", "y"]`, ""},
		{`["x"]`, `["z", "y"]`, "the setting ok"},
		{`/* why */`, ``, "lost a comment"},
		{`890,`, `000,`, "the setting big"},
		{`"a": 1`, ``, "the setting ui.a"},
		{`, "future": 1`, ``, "the server other"},
		{`"command": "b"`, `"command": "b", "env": {"K": "v"}`, "the server other"},
		{`}}}}`, ``, "cannot be read"},
	} {
		err := Damage(file, file.With([]byte(strings.Replace(before, c.old, c.now, 1)), true), "s")
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s to %s: got %v, want %q", c.old, c.now, err, c.want)
		}
	}
}
