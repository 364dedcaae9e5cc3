package launch

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpctl/bridge"
	"mcpctl/bridge/oauth/oauthtest"
	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

func scratchLauncher(t *testing.T, environ ...string) Launcher {
	h := host.Host{OS: runtime.GOOS, Home: t.TempDir()}
	return Launcher{Host: h, StateDir: h.DefaultStateDir(), Environ: environ, ClientInfo: bridge.ClientInfo{Name: "test", Version: "1"}}
}

func script(t *testing.T, text string) *spec.Definition {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	return &spec.Definition{
		Transport: spec.Stdio, Command: spec.Literal("sh"), Args: []spec.Text{spec.Literal("-c"), spec.Literal(text)},
		Env: []spec.Pair{{Name: "KEY", Value: spec.EnvRef("TOKEN")}}, Dir: t.TempDir(),
	}
}

func prepared(t *testing.T, l Launcher, definition *spec.Definition) *Server {
	t.Helper()
	s, err := l.Prepare(t.Context(), "demo", definition)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEnvironmentAndFolder(t *testing.T) {
	l := scratchLauncher(t, "HOME=/h", "KEY=old", "MCPCTL_ENV_TOKEN=canary", "MCPCTL_ENV_SOCKET=s", "OTHER=o", "GONE=${GONE}")
	definition := script(t, "")
	definition.PassEnv = []string{"SOCKET", "GONE"}
	own := prepared(t, l, definition).Endpoint.Program
	if !slices.Equal(own.Env, []string{"HOME=/h", "SOCKET=s", "KEY=canary"}) || own.Dir != definition.Dir {
		t.Errorf("as mcpctl's server: %+v", own)
	}
	l.ForClient = true
	run := prepared(t, l, definition).Endpoint.Program
	if !slices.Equal(run.Env, []string{"HOME=/h", "OTHER=o", "SOCKET=s", "KEY=canary"}) || run.Dir != "" {
		t.Errorf("as a client's server: %+v", run)
	}
}

func TestFailuresHoldNoSecret(t *testing.T) {
	var log bytes.Buffer
	l := scratchLauncher(t, `TOKEN=canary "x"`, "BROKEN=canary\nX: y")
	quoting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "bad key "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	}))
	defer quoting.Close()
	remote := func(variable string) *spec.Definition {
		return &spec.Definition{Transport: spec.HTTP, URL: spec.Literal(quoting.URL), Headers: []spec.Pair{{Name: "authorization", Value: spec.EnvRef(variable)}}}
	}
	for want, definition := range map[string]*spec.Definition{
		"exited_early demo: the server exited with status 3; it said: bad key ***": script(t, `echo "bad key $KEY" >&2; exit 3`),
		"command_not_found demo: cannot start ***":                                 {Transport: spec.Stdio, Command: spec.EnvRef("TOKEN")},
		"command_not_found demo: cannot start in ***":                              {Transport: spec.Stdio, Command: spec.Literal("sh"), Cwd: spec.EnvRef("TOKEN")},
		"check the variable TOKEN":                                                 remote("TOKEN"),
		"bad_endpoint demo: the value of the header authorization":                 remote("BROKEN"),
		"variable_unset demo: the variable ABSENT":                                 remote("ABSENT"),
	} {
		_, err := l.Connect(t.Context(), "demo", definition)
		if err == nil {
			t.Fatalf("%s: connected", want)
		}
		if got := string(fault.From(err).Code) + " " + err.Error() + " " + fault.From(err).Hint; !strings.Contains(got, want) || strings.Contains(got, "canary") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	l.Stderr = &log
	if _, _ = io.WriteString(prepared(t, l, remote("TOKEN")).Options.Log, `saw canary \"x\"`); log.String() != "saw ***" {
		t.Errorf("the log is %q", &log)
	}
}

func TestSignInIsFoundWithoutTheVariableThatMovedIt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symlinks")
	}
	tools := mcp.NewServer(&mcp.Implementation{Name: "guarded"}, nil)
	server := oauthtest.New(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil))
	defer server.Close()
	definition := &spec.Definition{Transport: spec.HTTP, URL: spec.Literal(server.URL + "/mcp")}
	stripped := scratchLauncher(t)
	if _, err := stripped.Connect(t.Context(), "demo", definition); err == nil || fault.From(err).Hint != "run: mcpctl login demo" {
		t.Fatalf("before the sign-in: %v", err)
	}
	if left, _ := os.ReadDir(stripped.Host.Home); len(left) > 0 {
		t.Fatalf("a refusal left %v", left)
	}

	shell := stripped
	shell.StateDir, shell.Browser = t.TempDir(), oauthtest.Visit
	if signedIn, err := shell.Login(t.Context(), "demo", definition, nil); !signedIn {
		t.Fatal(err)
	}
	if files, _ := filepath.Glob(filepath.Join(shell.StateDir, "tokens", "*.json")); len(files) != 1 {
		t.Fatalf("the state folder holds %q", files)
	}
	session, err := stripped.Connect(t.Context(), "demo", definition)
	if err != nil || session.ServerName != "guarded" || session.Close() != nil {
		t.Fatal(err)
	}
}
