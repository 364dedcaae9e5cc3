//go:build e2e && linux

package recall

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	rt "mcpctl/internal/recall/recalltest"
	"mcpctl/internal/testenv"
)

const (
	decision = "We deploy from the zebra branch"
	gotcha   = "Never deploy on Friday"
)

// onBothStores runs test against a balancer in front of two replicas, which hold a decision
// and a gotcha in the project p of the team acme.
func onBothStores(t *testing.T, test func(t *testing.T, program rt.Program, url string)) {
	path := testenv.Build(t, "cmd/mcpctl-recall")
	for name, database := range map[string]string{"SQLite": rt.SQLite(t), "PostgreSQL": rt.StartPostgres(t).Database(t)} {
		t.Run(name, func(t *testing.T) {
			program := rt.Program{Path: path, DB: database}
			replicas := []*rt.Process{program.Serve(t), program.Serve(t)}
			for _, content := range []string{decision, gotcha} {
				program.Run(t, "remember", "--team", "acme", "--project", "p", content)
			}
			test(t, program, balance(t, replicas))
			for _, replica := range replicas {
				replica.Log.Await(t, `"route":"/v1/mcp","status":20`)
			}
		})
	}
}

// balance sends each POST to the next replica.
func balance(t *testing.T, replicas []*rt.Process) string {
	var proxies []http.Handler
	for _, replica := range replicas {
		target, err := url.Parse(replica.URL(t))
		rt.Must(t, err)
		proxies = append(proxies, httputil.NewSingleHostReverseProxy(target))
	}
	var turn atomic.Int64
	balancer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next := 0
		if r.Method == http.MethodPost {
			next = int(turn.Add(1)) % len(proxies)
		}
		proxies[next].ServeHTTP(w, r)
	}))
	t.Cleanup(balancer.Close)
	return balancer.URL
}

func TestTypeScriptSDK(t *testing.T) {
	modules := testenv.NPM(t, rt.TypeScriptSDK)
	rt.PostgresPrograms(t)
	testenv.Offline(t, func() {
		onBothStores(t, func(t *testing.T, program rt.Program, url string) {
			id, key := program.Key(t, "--team", "acme")
			run := func() string {
				cmd := exec.Command(filepath.Join(testenv.Node(t), "node"), "testdata/client.cjs", url+"/v1/mcp", key)
				cmd.Env = testenv.Env(t, t.TempDir(), "NODE_PATH="+modules)
				return rt.Output(t, cmd)
			}
			rt.Equal(t, "the client's output", run(), `context true object ["`+decision+`"]
recent true object ["`+gotcha+`","`+decision+`"]
search true object ["`+decision+`"]
true projectId is missing; this key's projects are "p"
`)
			program.Run(t, "keys", "revoke", id)
			rt.Contains(t, run(), "failed 401")
		})
	})
}
