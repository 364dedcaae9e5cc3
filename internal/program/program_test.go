package program

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"mcpctl/internal/host"
)

func folder(t *testing.T, files map[string]os.FileMode) string {
	dir := t.TempDir()
	for name, mode := range files {
		if err := os.WriteFile(filepath.Join(dir, name), nil, mode); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFindUsesTheGivenPath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs mode bits")
	}
	first, second := folder(t, map[string]os.FileMode{"tool": 0o644, "here": 0o755}), folder(t, map[string]os.FileMode{"tool": 0o755})
	t.Chdir(folder(t, map[string]os.FileMode{"planted": 0o755}))
	h, env := host.Host{OS: "linux", Home: second}, Environ{"PATH=/ignored", "PATH=.::" + first + ":" + second}
	for command, want := range map[string]string{"tool": second + "/tool", "./here": first + "/here", "~/tool": second + "/tool", "./tool": "", "planted": "", "": ""} {
		if found, err := Find(h, []string{command}, first, env); found.Path != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", command, found.Path, err)
		}
	}
	if _, err := Find(h, []string{"sh"}, first, env); !errors.Is(err, ErrNotFound) {
		t.Errorf("sh: %v", err)
	}
}

func TestWindowsShim(t *testing.T) {
	dir := folder(t, map[string]os.FileMode{"npx": 0o755, "npx.cmd": 0o644, "node.exe": 0o644})
	h, env := host.Host{OS: "windows"}, Environ{"PATH=" + dir, `SystemRoot=D:\Win`}
	found, err := Find(h, []string{"npx", "a&b", `say "hi"`, `%PATH%`, `C:\dir\`, `\"`, ""}, "", env)
	line := `"` + filepath.Join(dir, "npx.cmd") + `" "a&b" "say ""hi""" "%PATH%" "C:\dir\\" "\\""" ""`
	if err != nil || found.Path != `D:\Win\System32\cmd.exe` || found.Env.Get(commandLineVariable) != line {
		t.Errorf("got %+v, %v", found, err)
	}
	if _, err := Find(h, []string{"npx", "a\nb"}, "", env); err == nil {
		t.Error("a line break was accepted")
	}
	if found, _ := Find(h, []string{"node", "a&b"}, "", env); found.Path != filepath.Join(dir, "node.exe") || !slices.Equal(found.Args, []string{"a&b"}) {
		t.Errorf("got %+v", found)
	}
}
