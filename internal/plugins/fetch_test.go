//go:build unix

package plugins

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/upstream"
)

func server(command string) string { return `{"s": {"command": "` + command + `"}}` }

func marketplace(source string) files {
	return files{".claude-plugin/marketplace.json": `{"metadata": {"pluginRoot": "./all"}, "plugins": [{"name": "kit", "source": ` + source + `}]}`}
}

func TestEveryKindOfSource(t *testing.T) {
	seed := newFetcher(t)
	first := seed.commit(t, "team/kit.git", files{".mcp.json": server("top 1"), "sub/.mcp.json": server("sub 1")})
	seed.run(t, "team/kit.git", "tag", "-am", "release", "v1")
	seed.commit(t, "team/kit.git", files{".mcp.json": server("top 2"), "sub/.mcp.json": server("sub 2")})
	url := "file://" + seed.Dir + "/team/kit.git"

	for name, c := range map[string]struct {
		request     lockfile.PluginRequest
		entry, want string
	}{
		"git":          {request: lockfile.PluginRequest{Git: url}, want: "top 2"},
		"tag":          {request: lockfile.PluginRequest{Git: url, Ref: "v1", Subdir: "./sub/"}, want: "sub 1"},
		"short commit": {request: lockfile.PluginRequest{Git: url, Ref: first[:9]}, want: "top 1"},
		"shorthand":    {request: lockfile.PluginRequest{Git: "team/kit"}, want: "top 2"},
		"relative":     {entry: `"./all/near"`, want: "near"},
		"pluginRoot":   {entry: `"near"`, want: "near"},
		"url":          {entry: fmt.Sprintf(`{"source": "url", "url": %q, "ref": "main", "sha": %q}`, url, first), want: "top 1"},
		"git-subdir":   {entry: fmt.Sprintf(`{"source": "git-subdir", "url": %q, "path": "sub", "ref": "main"}`, url), want: "sub 2"},
		"github":       {entry: `{"source": "github", "repo": "team/kit", "ref": "v1"}`, want: "top 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFetcher(t)
			// The user's own settings count, here to stand a folder in for GitHub.
			files{".gitconfig": fmt.Sprintf("[url \"file://%s/\"]\ninsteadOf = https://github.com/\n", seed.Dir)}.writeIn(t, f.Host.Home)
			if c.entry != "" {
				market := marketplace(c.entry)
				market["all/near/.mcp.json"] = server("near")
				market.writeIn(t, filepath.Join(f.Dir, "market"))
				c.request.Marketplace = "./market"
			}
			pinned, err := f.Pin(t.Context(), "kit", c.request)
			must(t, err)
			if got := pinned.Servers["s"].Command; got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			must(t, os.RemoveAll(filepath.Join(f.Store.dir, "cache")))
			must(t, f.Ensure(t.Context(), f.Store.Files("kit", pinned.Plugin)))
		})
	}
}

func TestFilesAreTheCommitsBytes(t *testing.T) {
	f := newFetcher(t)
	all := files{".gitattributes": "*.txt eol=crlf\nsrc export-ignore\n", "a b/é.txt": "one\n", "src/empty": "", "link": "->a b/é.txt"}
	f.commit(t, "kit", all)
	f.Environ = append(f.Environ, "GIT_DIR="+filepath.Join(f.Dir, "other"), "GIT_OBJECT_DIRECTORY="+filepath.Join(f.Dir, "other"))
	fromGit, err := f.Pin(t.Context(), "kit", lockfile.PluginRequest{Git: "./kit"})
	must(t, err)
	root := f.Store.root(f.Store.Files("kit", fromGit.Plugin))
	if content, _ := os.ReadFile(root + "/link"); string(content) != "one\n" || !exists(root+"/src/empty") || exists(root+"/.git") {
		t.Errorf("the copy differs from the commit: %q", content)
	}
	if exists(filepath.Join(f.Dir, "other")) {
		t.Error("git wrote into the repository of its environment")
	}
	fromFolder, err := f.Pin(t.Context(), "kit", lockfile.PluginRequest{Path: "./kit"})
	must(t, err)
	if fromFolder.Tree != fromGit.Tree {
		t.Errorf("the folder has %s, and its commit %s", fromFolder.Tree, fromGit.Tree)
	}
}

func TestPointersInAFolderAreWarnedOf(t *testing.T) {
	pinned, err := newFetcher(t).pinFolder(t, files{"model.bin": "version https://git-lfs.github.com/spec/v1\noid " + string(lockfile.Sum(nil)) + "\nsize 9\n"})
	must(t, err)
	if !strings.Contains(pinned.Pointers, "model.bin") || !strings.Contains(pinned.Pointers, "git lfs pull") {
		t.Errorf("the warning is %q", pinned.Pointers)
	}
}

func TestAPluginMayHoldItsOwnLock(t *testing.T) {
	f := newFetcher(t)
	files{".mcp.json": server("x")}.writeIn(t, f.Dir)
	pinned, err := f.Pin(t.Context(), "kit", lockfile.PluginRequest{Path: "."})
	must(t, err)
	files{"mcp.lock": "new", ".mcpctl/ledger.json": "{}"}.writeIn(t, f.Dir)
	must(t, f.Verify(t.Context(), f.Store.Files("kit", pinned.Plugin)))
}

func TestRefusedSources(t *testing.T) {
	for entry, want := range map[string]struct {
		code fault.Code
		text string
	}{
		`{"source": "command", "command": "true"}`:                    {SourceRefused, "running a command"},
		`{"source": "npm", "package": "kit"}`:                         {SourceRefused, `kind "npm"`},
		`{"source": "url", "url": "--upload-pack=true"}`:              {SourceRefused, "not the address"},
		`{"source": "url", "url": "ext::true"}`:                       {SourceRefused, "not the address"},
		`{"source": "url", "url": "helper://localhost/x"}`:            {SourceRefused, "not the address"},
		`{"source": "url", "url": "ssh://-v/x"}`:                      {SourceRefused, "not the address"},
		`{"source": "url", "url": "https://me:hunter2@localhost/x"}`:  {SourceRefused, "https://***@localhost/x holds a credential"},
		`{"source": "url", "url": "./x", "ref": "--upload-pack=x"}`:   {SourceRefused, "not the name of a branch"},
		`{"source": "url", "url": "./x", "sha": "main:refs/heads/x"}`: {SourceRefused, "not the name of a branch"},
		`{"source": "git-subdir", "url": "./x", "path": "../y"}`:      {Invalid, "leaves"},
		`"../outside"`:        {Invalid, "leaves"},
		`"/outside"`:          {Invalid, "leaves"},
		`"./out"`:             {Invalid, "escapes"},
		`"./missing"`:         {NotFound, `no folder "missing"`},
		`null`:                {Invalid, "no source"},
		"\n\n{\"source\": ,}": {Invalid, "marketplace.json:3:"},
	} {
		t.Run(entry, func(t *testing.T) {
			f := newFetcher(t)
			market := marketplace(entry)
			market["out"], market["../outside/.mcp.json"] = "->../outside", server("x")
			market.writeIn(t, filepath.Join(f.Dir, "market"))
			_, err := f.Pin(t.Context(), "kit", lockfile.PluginRequest{Marketplace: "./market"})
			f.refused(t, err, want.code, want.text)
		})
	}
}

func TestARemoteMarketplaceCannotNameALocalRepository(t *testing.T) {
	for _, url := range []string{"/srv/private", "file:///srv/private", "../private"} {
		listing := &Listing{Source: fmt.Appendf(nil, `{"source": "url", "url": %q}`, url)}
		if _, _, err := (&Marketplace{}).locate(listing, false); err == nil || fault.From(err).Code != SourceRefused {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestAWrongHashInstallsNothing(t *testing.T) {
	f := newFetcher(t)
	pin := lockfile.Plugin{Git: "./kit", Tree: lockfile.Sum(nil)}
	pin.Commit = f.commit(t, "kit", files{".mcp.json": server("x")})
	f.refused(t, f.Ensure(t.Context(), f.Store.Files("kit", pin)), upstream.HashMismatch, "do not match the hash")
}

// cutShort drops the connection in the middle of a response.
type cutShort struct {
	http.ResponseWriter
	room int
}

func (c *cutShort) Write(data []byte) (int, error) {
	if c.room -= len(data); c.room < 0 {
		_ = http.NewResponseController(c.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	return c.ResponseWriter.Write(data)
}

func TestACloneThatDiesInstallsNothing(t *testing.T) {
	f := newFetcher(t)
	var noise strings.Builder
	for i := range 10_000 {
		noise.WriteString(lockfile.Sum(fmt.Append(nil, i)).Hex())
	}
	f.commit(t, "kit", files{".mcp.json": server("x"), "noise": noise.String()})
	git, _ := exec.LookPath("git")
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + f.Dir, "GIT_HTTP_EXPORT_ALL=1"}}
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { backend.ServeHTTP(&cutShort{w, 100_000}, r) }))
	defer remote.Close()
	f.Environ = append(f.Environ, "GIT_ALLOW_PROTOCOL=http")
	_, err := f.Pin(t.Context(), "kit", lockfile.PluginRequest{Git: remote.URL + "/kit"})
	f.refused(t, err, FetchFailed, "early EOF")
}

func TestAPluginOverTheLimitIsNotRead(t *testing.T) {
	f := newFetcher(t)
	files{"kit/big": ""}.writeIn(t, f.Dir)
	must(t, os.Truncate(filepath.Join(f.Dir, "kit/big"), maxBytes+1))
	_, err := f.pinFolder(t, nil)
	f.refused(t, err, Invalid, "256 MiB")
}
