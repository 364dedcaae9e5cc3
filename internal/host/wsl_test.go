package host

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOSOfHome(t *testing.T) {
	profile := t.TempDir()
	if err := os.WriteFile(filepath.Join(profile, "NTUSER.DAT"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ home, running, want string }{
		{`\\wsl$\Ubuntu\home\me`, "windows", "linux"},
		{`\\WSL.localhost\Ubuntu\home\me`, "windows", "linux"},
		{`C:\Users\me`, "windows", "windows"},
		{profile, "linux", "windows"},
		{t.TempDir(), "linux", "linux"},
		{profile, "darwin", "darwin"},
	} {
		if got := osOf(c.home, c.running); got != c.want {
			t.Errorf("%s on %s: got %s, want %s", c.home, c.running, got, c.want)
		}
	}
}
