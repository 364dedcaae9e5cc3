package providers_test

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpctl/internal/host"
	"mcpctl/providers"
	"mcpctl/spec"
)

// eachClient runs body for every provider, with its case.
func eachClient(t *testing.T, body func(t *testing.T, p *providers.Provider, c clientCase)) {
	if len(cases) != len(providers.All()) {
		t.Fatalf("%d cases for %d providers", len(cases), len(providers.All()))
	}
	for _, p := range providers.All() {
		t.Run(p.ID, func(t *testing.T) { body(t, p, cases[p.ID]) })
	}
}

func machine(system, home string, env map[string]string) host.Host {
	return host.Host{OS: system, Home: home, LookupEnv: func(name string) (string, bool) {
		value, found := env[name]
		return value, found
	}}
}

func userFile(p *providers.Provider, h host.Host) string {
	return strings.TrimPrefix(filepath.ToSlash(p.Locate(spec.User, h, "")[0]), filepath.ToSlash(h.Home)+"/")
}

// create makes a folder for a path that ends with a slash, and otherwise a file.
func create(t *testing.T, home string, paths ...string) {
	t.Helper()
	for _, path := range paths {
		dir, name := filepath.Split(path)
		err := os.MkdirAll(filepath.Join(home, dir), 0o755)
		if err == nil && name != "" {
			err = os.WriteFile(filepath.Join(home, path), nil, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestPaths(t *testing.T) {
	home := t.TempDir()
	eachClient(t, func(t *testing.T, p *providers.Provider, c clientCase) {
		for system, want := range map[string]string{"linux": c.linux, "darwin": cmp.Or(c.darwin, c.linux), "windows": cmp.Or(c.windows, c.linux)} {
			if got := userFile(p, machine(system, home, nil)); got != want {
				t.Errorf("on %s: got %s, want %s", system, got, want)
			}
		}
		if rest, found := strings.CutPrefix(c.windows, roaming); found {
			if got := userFile(p, machine("windows", home, map[string]string{"APPDATA": filepath.Join(home, "moved")})); got != "moved/"+rest {
				t.Errorf("with APPDATA: got %s", got)
			}
		}
		got := p.Locate(spec.Project, machine("linux", home, nil), home)
		if c.project == "" && len(got) > 0 || c.project != "" && !slices.Equal(got, []string{filepath.Join(home, c.project)}) {
			t.Errorf("in a project: got %s, want %q", got, c.project)
		}
	})
}

func TestVariablesThatMoveFiles(t *testing.T) {
	home := t.TempDir()
	eachClient(t, func(t *testing.T, p *providers.Provider, c clientCase) {
		if want := slices.Sorted(maps.Keys(c.moved)); !slices.Equal(slices.Sorted(slices.Values(p.Files.MovedBy)), want) {
			t.Errorf("MovedBy is %s, want %s", p.Files.MovedBy, want)
		}
		for name, moved := range c.moved {
			for value, want := range map[string]string{filepath.Join(home, "moved"): moved[1:], "~/moved": moved[1:], "": c.linux, " \t": c.linux} {
				h := machine("linux", home, map[string]string{name: value})
				if got := userFile(p, h); got != want {
					t.Errorf("%s=%q: got %s, want %s", name, value, got, want)
				}
				if h.Pinned = true; userFile(p, h) != c.linux {
					t.Errorf("%s moves the file in spite of --home", name)
				}
			}
		}
	})
}

func TestOtherPlaces(t *testing.T) {
	const (
		msix     = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/"
		desktop  = "Claude/claude_desktop_config.json"
		oldCline = ".config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"
	)
	for _, c := range []struct {
		id, system string
		present    []string
		want       string
	}{
		{"claude-desktop", "windows", []string{msix}, msix + "LocalCache/Roaming/" + desktop},
		{"claude-desktop", "windows", []string{msix, roaming + desktop}, roaming + desktop},
		{"claude-desktop", "windows", []string{msix + "LocalCache/Roaming/" + desktop, roaming + desktop}, msix + "LocalCache/Roaming/" + desktop},
		{"cline", "linux", []string{oldCline}, oldCline},
		{"cline", "linux", []string{oldCline, ".cline/data/"}, cases["cline"].linux},
		{"antigravity", "linux", []string{".gemini/antigravity/mcp_config.json"}, ".gemini/antigravity/mcp_config.json"},
		{"antigravity", "linux", []string{".gemini/antigravity/mcp_config.json", ".gemini/config/"}, cases["antigravity"].linux},
		{"lmstudio", "linux", []string{".cache/lm-studio/"}, ".cache/lm-studio/mcp.json"},
		{"lmstudio", "linux", []string{".cache/lm-studio/", ".lmstudio/mcp.json"}, ".lmstudio/mcp.json"},
		{"amp", "linux", []string{".config/amp/settings.jsonc"}, ".config/amp/settings.jsonc"},
		{"kilo", "linux", []string{".config/kilo/kilo.jsonc"}, ".config/kilo/kilo.jsonc"},
	} {
		home := filepath.Join(t.TempDir(), "[me]")
		create(t, home, c.present...)
		if got := userFile(providers.Find(c.id), machine(c.system, home, nil)); got != c.want {
			t.Errorf("%s with %s: got %s, want %s", c.id, c.present, got, c.want)
		}
	}
}

func TestEachConfigShowsOnlyItsOwnClient(t *testing.T) {
	t.Setenv("PATH", "")
	eachClient(t, func(t *testing.T, p *providers.Provider, c clientCase) {
		h := machine("linux", t.TempDir(), nil)
		create(t, h.Home, c.linux)
		for _, other := range providers.All() {
			if other.Installed(h) != (other == p) {
				t.Errorf("%s is detected: %t", other.ID, other != p)
			}
		}
	})
}
