//go:build e2e

// Package lock runs mcpctl lock with the real npm, uv, an OCI registry and a real client.
package lock

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/e2e/realclient"
)

// project is a scratch home with a spec in its working directory.
type project struct {
	*realclient.Home
	t      *testing.T
	binary string
}

func newProject(t *testing.T, binary, spec string, env ...string) project {
	p := project{realclient.NewHome(t, binary, env...), t, binary}
	p.Write("work/mcp.hcl", spec)
	return p
}

// clone is another machine with a checkout of the same project.
func (p project) clone(env ...string) project {
	other := project{realclient.NewHome(p.t, p.binary, env...), p.t, p.binary}
	must(p.t, os.CopyFS(other.Work, os.DirFS(p.Work)))
	return other
}

// exits runs mcpctl, and checks its exit code and that it said each of the phrases.
func (p project) exits(code int, args string, phrases ...string) {
	p.t.Helper()
	cmd := p.Command(p.binary, strings.Fields(args)...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("mcpctl %s: %v, want exit code %d\n%s", args, cmd.ProcessState, code, out)
	}
	contains(p.t, string(out), phrases...)
}

// entry returns the command line that Claude Code was given for app.
func (p project) entry(file string) []string {
	p.t.Helper()
	var config struct {
		Servers map[string]struct {
			Command string
			Args    []string
		} `json:"mcpServers"`
	}
	must(p.t, json.Unmarshal([]byte(p.Read(file)), &config))
	return append([]string{config.Servers["app"].Command}, config.Servers["app"].Args...)
}

// start runs app as its client would, and returns all that it printed.
func (p project) start() string {
	p.t.Helper()
	argv := p.entry(".claude.json")
	out, _ := p.Command(argv[0], argv[1:]...).CombinedOutput()
	return string(out)
}

// locked returns mcp.lock and its parts, by path.
func (p project) locked() map[string]string {
	files := map[string]string{}
	must(p.t, fs.WalkDir(os.DirFS(p.Work), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path != "mcp.hcl" {
			files[path] = p.Read("work/" + path)
		}
		return err
	}))
	return files
}

func (p project) stillLocks(want map[string]string) {
	p.t.Helper()
	if diff := cmp.Diff(want, p.locked()); diff != "" {
		p.t.Fatalf("the lock differs (-want +got):\n%s", diff)
	}
}

// installed lists what matches a pattern in the folders of the install cache.
func (p project) installed(pattern string) []string {
	found, err := filepath.Glob(filepath.Join(p.Dir, ".local/state/mcpctl/installs/*", pattern))
	must(p.t, err)
	return found
}

func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("want %q in:\n%s", phrase, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
