//go:build e2e && unix

package bridge

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"mcpctl/bridge/bridgetest"
	"mcpctl/internal/testenv"
)

func TestSessionEndsWithTheBridge(t *testing.T) {
	mcpctl := testenv.Build(t, "cmd/mcpctl")
	server, err := url.Parse(strings.TrimSuffix(bridgetest.NewServer(t, bridgetest.JSON).URL, "/mcp"))
	must(t, err)
	for name, signal := range map[string]syscall.Signal{"end of input": 0, "SIGTERM": syscall.SIGTERM, "SIGINT": syscall.SIGINT, "SIGHUP": syscall.SIGHUP} {
		t.Run(name, func(t *testing.T) {
			var deletes atomic.Int32
			front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodDelete {
					deletes.Add(1)
				}
				httputil.NewSingleHostReverseProxy(server).ServeHTTP(w, r)
			}))
			t.Cleanup(front.Close)
			cmd := exec.Command(mcpctl, "run", "--url", front.URL+"/mcp")
			cmd.Env = []string{"HOME=" + t.TempDir()}
			c := bridgetest.Spawn(t, cmd)
			_, err := c.Greet("{}")
			must(t, err)
			must(t, c.Echo())
			if signal == 0 {
				must(t, c.Close())
			} else {
				must(t, cmd.Process.Signal(signal))
			}
			if must(t, cmd.Wait()); deletes.Load() != 1 {
				t.Errorf("the session was ended %d times", deletes.Load())
			}
		})
	}
}
