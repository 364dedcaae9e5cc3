package lockfile

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/bridge"
	"mcpctl/internal/fault"
	"mcpctl/internal/registry"
	"mcpctl/spec"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var imageDigest = Sum([]byte("image"))

func tools(raws ...string) *Snapshot {
	snapshot := &Snapshot{}
	for _, raw := range raws {
		var named struct{ Name string }
		_ = json.Unmarshal([]byte(raw), &named)
		snapshot.Tools = append(snapshot.Tools, bridge.Item{Name: named.Name, JSON: json.RawMessage(raw)})
	}
	return snapshot
}

// sample saves a lock with an entry of every kind.
func sample(t testing.TB) string {
	dir := t.TempDir()
	lock := must(Load(InDir(dir)))
	npm := Package{Ecosystem: spec.NPM, Request: "@a/b@^1", Name: "@a/b", Version: "1.2.0", Hashes: []string{"sha512-x"}, Program: "b", Tree: lock.Add(NPMTree, []byte("{\n}\n"))}
	lock.Packages["n"] = npm
	npm.Request, npm.Version = "@a/b@next", "2.0.0"
	lock.Packages["n/codex"] = npm
	lock.Packages["p"] = Package{Ecosystem: spec.PyPI, Request: "My_Tool[cli]", Name: "my-tool[cli]", Version: "3.1", Program: "my-tool", Tree: lock.Add(PythonTree, []byte("a\nb\n"))}
	lock.Packages["o"] = Package{Ecosystem: spec.OCI, Request: "r.example/i:1", Name: "r.example/i", Version: "1", Image: imageDigest}
	remote := &registry.Server{Name: "com.example/r", Version: "1.0.0", Remotes: []registry.Remote{{Type: "sse", URL: "https://h.example/"}}}
	lock.Listings["r"] = Listing{"com.example/r", "com.example/r", "1.0.0", must(lock.AddManifest(remote))}
	lock.Snapshots["n"] = must(lock.AddSnapshot(tools(`{"name":"t","description":"a\r\nb"}`)))
	if err := lock.Save(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func server(name string, ecosystem spec.Ecosystem, request string) *spec.Server {
	return &spec.Server{Name: name, Enabled: true, Transport: spec.Stdio, Package: &spec.Package{Ecosystem: ecosystem, Request: request}}
}

func bound(t *testing.T, read ReadFile) []string {
	t.Helper()
	n, direct, p, o := server("n", spec.NPM, "@a/b@^1"), server("n", spec.NPM, "@a/b@next"), server("p", spec.PyPI, "My_Tool[cli]"), server("o", spec.OCI, "r.example/i:1")
	sameButPinned, uvx := server("n", spec.NPM, "@a/b@^1"), server("p", spec.PyPI, "My_Tool[cli]")
	direct.Launch, uvx.Launch, sameButPinned.Tools.Pin = spec.Direct, spec.Direct, true
	n.Overrides, p.Overrides = map[string]*spec.Server{"codex": direct, "zed": sameButPinned}, map[string]*spec.Server{"zed": uvx}
	o.Args, o.PassEnv = literals("stdio"), []string{"TZ"}
	o.Env = []spec.Pair{{Name: "HOME", Value: spec.Literal("/data")}, {Name: "TOKEN", Value: spec.EnvRef("T")}}
	r, off := server("r", spec.Registry, "com.example/r"), server("off", spec.NPM, "unlocked")
	off.Enabled = false
	if err := must(Load(read)).Bind(&spec.Spec{Servers: []*spec.Server{n, p, o, r, off}}); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, s := range []*spec.Server{n, direct, sameButPinned, p, uvx, o, r} {
		line := fmt.Sprintf("%s %s%s %s %s", s.Transport, s.Command, s.URL, s.Args, s.Env)
		if s.Package != nil {
			line = fmt.Sprintf("%s %s %s %v", s.Package.Name, s.Package.Version, s.Package.Program, s.Tools.Pinned)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestBind(t *testing.T) {
	dir := sample(t)
	want := []string{
		"@a/b 1.2.0 b map[]",
		"stdio npx [-y @a/b@2.0.0] []",
		"@a/b 1.2.0 b map[t:" + bridge.ToolDigest([]byte(`{"name":"t","description":"a\r\nb"}`)) + "]",
		"my-tool[cli] 3.1 my-tool map[]",
		"stdio uvx [my-tool[cli]==3.1] []",
		"stdio docker [run -i --rm -e HOME=/data -e TOKEN -e TZ r.example/i@" + string(imageDigest) + " stdio] [{TOKEN ${T}}]",
		"sse https://h.example/ [] []",
	}
	for name, mangle := range map[string]func(string) string{
		"as written":       func(s string) string { return s },
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":              func(s string) string { return "\ufeff" + s },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
	} {
		read := func(name string) ([]byte, error) {
			content, err := InDir(dir)(name)
			return []byte(mangle(string(content))), err
		}
		if diff := cmp.Diff(want, bound(t, read)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if must(must(Load(read)).Unsaved()) {
			t.Errorf("%s: the lock would be written again", name)
		}
	}
}

func TestBindSaysWhatIsMissing(t *testing.T) {
	dir := sample(t)
	lock := must(Load(InDir(dir)))
	pinned := &spec.Server{Name: "c", Enabled: true, Tools: spec.Tools{Pin: true}}
	if err := os.WriteFile(filepath.Join(dir, TreePart(spec.PyPI, lock.Packages["p"].Tree).Path()), []byte("edited\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, s := range map[string]*spec.Server{
		`server "n": npm = "@a/b@^2" is not in mcp.lock`:  server("n", spec.NPM, "@a/b@^2"),
		`server "x": registry = "a/b" is not in mcp.lock`: server("x", spec.Registry, "a/b"),
		`server "c": its tools are not in mcp.lock`:       pinned,
		`.txt does not match its digest in mcp.lock`:      server("p", spec.PyPI, "My_Tool[cli]"),
	} {
		err := lock.BindServer(s)
		if err == nil || !strings.HasSuffix(err.Error(), want) || fault.From(err).Code != Stale || !strings.Contains(fault.From(err).Hint, "run mcpctl lock") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBadLocks(t *testing.T) {
	good := string(must(os.ReadFile(filepath.Join(sample(t), Name))))
	for want, content := range map[string]string{
		"lock_invalid: mcp.lock:2: unresolved merge conflict":               "version = 1\n<<<<<<< HEAD\na = 1\n=======\n>>>>>>> other\n",
		"lock_too_new: mcp.lock has format 2, and this mcpctl reads format": "version = 2\npackage = 'another type'\n",
		"lock_invalid: mcp.lock: it has no version":                         "",
		"lock_invalid: mcp.lock:2: ":                                        "version = 1\n[package\n",
		`lock_invalid: mcp.lock: package n: "../b" is not a program's name`: strings.Replace(good, "program = 'b'", "program = '../b'", 1),
		`lock_invalid: mcp.lock: package n: "@a/b@^1" was asked for, but`:   strings.Replace(good, "name = '@a/b'", "name = 'other'", 1),
		`lock_invalid: mcp.lock: "sha256:../`:                               strings.Replace(good, "manifest = 'sha256:", "manifest = 'sha256:../", 1),
	} {
		_, err := Load(func(string) ([]byte, error) { return []byte(content), nil })
		if err == nil || !strings.HasPrefix(fmt.Sprintf("%s: %v", fault.From(err).Code, err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func files(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func TestSaveRemovesOnlyItsOwnParts(t *testing.T) {
	dir := sample(t)
	const foreign = ".mcpctl/trees/0123456789abcdef.json"
	if err := os.WriteFile(filepath.Join(dir, foreign), []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	lock, late := must(Load(InDir(dir))), must(Load(InDir(dir)))
	kept := TreePart(spec.PyPI, lock.Packages["p"].Tree)
	lock.Tables = Tables{}
	if err := lock.Save(dir, kept); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{foreign, kept.Path()}, files(dir)); diff != "" {
		t.Error(diff)
	}
	if err := late.Save(dir); err == nil || fault.From(err).Code != NotSaved {
		t.Errorf("a lock that was loaded before another's save gave %v", err)
	}
}

func TestSnapshotsAreRawAndSorted(t *testing.T) {
	lock := must(Load(InDir(t.TempDir())))
	b := `{"name":"b","timestamp":12345678901234567890.0,"description":"\ud83d <&>"}`
	lock.Snapshots["s"] = must(lock.AddSnapshot(tools(b, `{"name":"a","x":[2,1]}`)))
	if other := must(lock.AddSnapshot(tools(`{ "x":[2,1], "name":"a" }`, b, b))); other != lock.Snapshots["s"] {
		t.Error("the order of tools or keys changed the snapshot")
	}
	got := must(lock.Snapshot("s"))
	if stored := string(got.Tools[1].JSON); !strings.Contains(stored, `12345678901234567890.0`) || !strings.Contains(stored, `"\ud83d <&>"`) {
		t.Errorf("stored as %s", stored)
	}
	if got.Pins()["b"] != bridge.ToolDigest([]byte(b)) {
		t.Error("the stored tool has another digest than the one that the server sends")
	}
	if _, err := lock.AddSnapshot(tools(b, `{"name":"b"}`)); err == nil {
		t.Error("two tools of one name were accepted")
	}
}

func TestParseRequest(t *testing.T) {
	for request, want := range map[string]string{
		"npm @s/p": "@s/p latest", "npm p@>=1 <2": "p >=1 <2", "npm p@npm:q@1": "", "npm user/repo": "", "npm p@../dir": "", "npm p@..": "", "npm --help": "", "npm p.tgz": "",
		"pypi A_b": "a-b ", "pypi a@1.2": "a ==1.2", "pypi a@latest": "a ", "pypi a[x,y] >=1, <2": "a[x,y] >=1,<2", "pypi a @ https://h.example/a.whl": "", "pypi a\n-i x": "", "pypi -e.": "",
		"oci redis": "redis latest", "oci h:5000/a/b:^1.2": "h:5000/a/b ^1.2", "oci a@" + string(imageDigest): "a ", "oci a@sha256:12": "", "oci a/../b": "", "oci --privileged": "",
		"registry com.example/a@^1": "com.example/a ^1", "registry a": "",
	} {
		ecosystem, text, _ := strings.Cut(request, " ")
		parsed, err := ParseRequest(spec.Ecosystem(ecosystem), text)
		if got := parsed.Name + " " + parsed.Wanted; (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%s gave %q, %v", request, got, err)
		}
	}
}

func TestTreesHoldOnlyWhatIsPinned(t *testing.T) {
	for _, entry := range []string{`"node_modules/a":{"version":"1.0.0"}`, `"node_modules/a":{"link":true}`, `"../a":{"integrity":"x"}`,
		`"node_modules/a":{"resolved":"git+ssh://h.example/a#main"}`} {
		if _, err := ParseNPMLock([]byte(`{"packages":{` + entry + `}}`)); err == nil {
			t.Errorf("accepted %s", entry)
		}
	}
	for _, line := range []string{"a==1", "a>=1 --hash=sha256:00", "--index-url https://h.example", "a @ https://h.example/a.whl --hash=sha256:00"} {
		if _, err := ParseRequirements([]byte(line)); err == nil {
			t.Errorf("accepted %s", line)
		}
	}
	const tree = "# python >= 3.11\na==1.0 ; sys_platform == 'win32' \\\n    --hash=sha256:00 \\\n    --hash=sha256:11\n"
	if got := string(must(ParseRequirements([]byte(tree))).Encode()); got != tree {
		t.Errorf("got %s", got)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(must(os.ReadFile(filepath.Join(sample(f), Name))))
	f.Fuzz(func(t *testing.T, content []byte) {
		lock, err := Load(func(string) ([]byte, error) { return content, nil })
		if err != nil {
			return
		}
		for _, part := range lock.parts() {
			if !filepath.IsLocal(part.Path()) {
				t.Errorf("a part lies at %s", part.Path())
			}
		}
		if _, err := parse(must(lock.Encode())); err != nil {
			t.Errorf("it cannot be read back: %v", err)
		}
	})
}
