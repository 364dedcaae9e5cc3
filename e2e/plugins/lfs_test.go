//go:build e2e

package plugins

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

const (
	model     = "the real weights\n"
	lfsFolder = "all, [new]/kit"
)

func pointerTo(content string, size int) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", sha256.Sum256([]byte(content)), size)
}

// lfsHome has git-lfs, and a spec for a plugin in the repository "repo".
type lfsHome struct {
	*realclient.Home
	t       *testing.T
	program string
}

// newLFSHome commits files over those of the plugin. Pointers among them get no object.
func newLFSHome(t *testing.T, binary string, files map[string]string) lfsHome {
	h := lfsHome{realclient.NewHome(t, binary), t, binary}
	h.Env = append(h.Env, "PATH="+h.Dir+"/bin:/usr/bin:/bin")
	h.Write("bin/git-lfs", "")
	h.useLFS(filepath.Join(testenv.Conda(t, "git-lfs=3.7.1"), "git-lfs"))
	h.Write("repo/.gitattributes", "*.bin filter=lfs -text\n")
	h.Write("repo/"+lfsFolder+"/skills/guess/SKILL.md", "Guesses.\n")
	h.Write("repo/"+lfsFolder+"/skills/guess/model.bin", model)
	for name, text := range files {
		h.Write("repo/"+name, text)
	}
	for _, args := range []string{"init", "lfs install --local", "add -A", "-c user.name=Test -c user.email=test@example.com commit -m first"} {
		output(t, h.Command("git", append([]string{"-C", "../repo"}, strings.Fields(args)...)...))
	}
	h.Write("work/mcp.hcl", fmt.Sprintf("clients = [\"claude\"]\nplugin \"kit\" {\n git = \"../repo\"\n subdir = %q\n}\n", lfsFolder))
	return h
}

func (h lfsHome) useLFS(program string) {
	must(h.t, os.Remove(h.Dir+"/bin/git-lfs"))
	must(h.t, os.Symlink(program, h.Dir+"/bin/git-lfs"))
}

func (h lfsHome) lock(args ...string) string {
	return output(h.t, h.Command(h.program, slices.Insert(args, 0, "lock")...))
}

// installs applies with an empty cache, and checks what the client then finds.
func (h lfsHome) installs(want string) {
	h.t.Helper()
	must(h.t, os.RemoveAll(h.Dir+"/.local/state/mcpctl/plugins/cache"))
	h.Mcpctl("apply", "-y")
	if got := h.Read(".claude/skills/kit-guess/model.bin"); got != want {
		h.t.Errorf("got %q, want %q", got, want)
	}
	h.lock("--check")
}

func TestFilesInGitLFS(t *testing.T) {
	binary := testenv.Build(t, "cmd/mcpctl")

	t.Run("arrive, from the plugin's folder alone", func(t *testing.T) {
		h := newLFSHome(t, binary, map[string]string{"other/lost.bin": pointerTo("lost", 4)})
		h.Write(".gitconfig", "[lfs]\nfetchexclude = *\n")
		h.lock()
		h.installs(model)

		h.useLFS("/bin/false")
		must(t, os.RemoveAll(h.Dir+"/.local/state/mcpctl/plugins/cache"))
		said, err := h.Command(binary, "apply", "-y").CombinedOutput()
		if contains(t, string(said), "git-lfs is not installed"); err == nil {
			t.Error("pointers were installed in place of the locked files")
		}
	})

	t.Run("stay pointers in a lock that has those", func(t *testing.T) {
		h := newLFSHome(t, binary, nil)
		h.useLFS("/bin/false")
		contains(t, h.lock(), "skills/guess/model.bin, are locked as pointers", "git-lfs is not installed")
		contains(t, h.lock("--upgrade"), "are locked as pointers")

		h.useLFS(filepath.Join(testenv.Conda(t, "git-lfs=3.7.1"), "git-lfs"))
		h.installs(pointerTo(model, len(model)))
		h.lock("--upgrade")
		h.installs(model)
	})

	t.Run("count towards the limit", func(t *testing.T) {
		h := newLFSHome(t, binary, map[string]string{lfsFolder + "/huge.bin": pointerTo("huge", 256<<20)})
		contains(t, h.lock(), "are locked as pointers", "more than 256 MiB")
	})

	for served, want := range map[string]string{model: model, strings.ToUpper(model): pointerTo(model, len(model))} {
		t.Run("from a server that gives "+served, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					fmt.Fprint(w, served)
					return
				}
				w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
				fmt.Fprintf(w, `{"objects": [{"oid": "%x", "size": %d, "actions": {"download": {"href": "http://%s/model"}}}]}`, sha256.Sum256([]byte(model)), len(model), r.Host)
			}))
			defer server.Close()
			h := newLFSHome(t, binary, map[string]string{".lfsconfig": "[lfs]\nurl = " + server.URL + "\n"})
			must(t, os.RemoveAll(h.Dir+"/repo/.git/lfs"))
			h.Write(".gitconfig", "[lfs]\nstorage = "+h.Dir+"/objects\n[lfs \"transfer\"]\nmaxretries = 1\n")
			if said := h.lock(); strings.Contains(said, "are locked as pointers") == (want == model) {
				t.Errorf("lock said:\n%s", said)
			}
			h.installs(want)
		})
	}
}
