package resolve

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/upstream"
	"mcpctl/spec"
)

func TestImageNames(t *testing.T) {
	for name, want := range map[string]string{
		"redis": dockerHub + " library/redis", "team/x": dockerHub + " team/x", "docker.io/redis": dockerHub + " library/redis",
		"r.example/a/b": "r.example a/b", "localhost/a": "localhost a", "h:5000/a": "h:5000 a",
	} {
		if repo := openRepository(upstream.Machine{}, name); repo.address+" "+repo.path != want {
			t.Errorf("%s is %s at %s", name, repo.path, repo.address)
		}
	}
}

// The registry wants a token, which it gives for a login, and lists one tag on each page.
func TestImageBehindAToken(t *testing.T) {
	manifest := func(n int) string { return fmt.Sprintf(`{"schemaVersion":2,"n":%d}`, n) }
	digest := func(n int) lockfile.Digest { return lockfile.Sum([]byte(manifest(n))) }
	manifests := map[string]string{"1.0.0": manifest(1), "1.1.0": manifest(2), "latest": manifest(2), string(digest(1)): manifest(1), string(digest(2)): manifest(2)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		switch reference, _ := strings.CutPrefix(r.URL.Path, "/v2/team/x/manifests/"); {
		case r.URL.Path == "/token" && user+password+r.FormValue("service")+r.FormValue("scope") == "mepwsrepository:team/x:pull":
			fmt.Fprint(w, `{"access_token":"granted"}`)
		case r.Header.Get("Authorization") != "Bearer granted":
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="s",scope="repository:team/x:pull,push"`)
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/v2/team/x/tags/list" && r.FormValue("last") == "":
			w.Header().Set("Link", `</v2/team/x/tags/list?last=1.0.0>; rel="next"`)
			fmt.Fprint(w, `{"tags":["1.0.0"]}`)
		case r.URL.Path == "/v2/team/x/tags/list":
			fmt.Fprint(w, `{"tags":["1.1.0"]}`)
		case manifests[reference] != "":
			fmt.Fprint(w, manifests[reference])
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()
	address := server.Listener.Addr().String()
	name := address + "/team/x"
	machine := upstream.Machine{Host: host.Host{Home: t.TempDir(), LookupEnv: func(string) (string, bool) { return "", false }}}
	pin := func(suffix string) (lockfile.Package, fault.Code) {
		resolved, err := Package(t.Context(), machine, spec.Package{Ecosystem: spec.OCI, Request: name + suffix})
		if err != nil {
			return lockfile.Package{}, fault.From(err).Code
		}
		return resolved.Package, ""
	}
	if _, code := pin(""); code != upstream.Denied {
		t.Fatalf("without a login: %s", code)
	}
	config := fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, address, base64.StdEncoding.EncodeToString([]byte("me:pw")))
	if err := os.CopyFS(filepath.Join(machine.Host.Home, ".docker"), fstest.MapFS{"config.json": {Data: []byte(config)}}); err != nil {
		t.Fatal(err)
	}
	for suffix, want := range map[string]string{
		"": "latest" + string(digest(2)), ":^1": "1.1.0" + string(digest(2)), ":1.1.0@" + string(digest(1)): "1.1.0" + string(digest(1)),
		":^2": string(upstream.NoMatch), ":nope": string(upstream.NotFound),
	} {
		if pkg, code := pin(suffix); pkg.Version+string(pkg.Image)+string(code) != want {
			t.Errorf("%q gave %+v %s", suffix, pkg, code)
		}
	}

	exact, _ := pin(":1.0.0")
	moving, _ := pin("")
	check := func(pkg lockfile.Package, want Audit) {
		t.Helper()
		got, err := Check(t.Context(), machine, pkg, nil)
		if diff := cmp.Diff(&want, got); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
	check(exact, Audit{Latest: "1.1.0"})
	manifests["1.0.0"], manifests["latest"] = manifest(3), manifest(3)
	check(exact, Audit{Broken: []Breakage{{Package: name + ":1.0.0"}}, Latest: "1.1.0"})
	check(moving, Audit{Wanted: "latest@" + string(digest(3))})
	delete(manifests, string(digest(1)))
	check(exact, Audit{Broken: []Breakage{{name + "@" + string(digest(1)), true}}, Wanted: "1.0.0@" + string(digest(3)), Latest: "1.1.0"})
}
