package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpctl/internal/registry/registrytest"
)

// TestLockScripts runs the scripts that need an upstream. $UPSTREAM is an MCP Registry, and has a
// server at /mcp/NAME for each NAME.tools, a file with one tool on each line. While NAME.status
// exists, that server (or the registry, for "registry") answers with the status in it.
func TestLockScripts(t *testing.T) {
	commands := scriptCommands()
	// publish FILE adds the server.json on each line.
	commands["publish"] = func(ts *testscript.TestScript, _ bool, args []string) {
		text := strings.TrimSpace(ts.ReadFile(args[0]))
		ts.Value("registry").(*registrytest.Registry).Publish(strings.Split(text, "\n")...)
	}
	// standing NAME VERSION STATUS deprecates or deletes a version.
	commands["standing"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Value("registry").(*registrytest.Registry).SetStatus(args[0], args[1], args[2])
	}
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "lock"),
		RequireExplicitExec: true,
		Cmds:                commands,
		Setup: func(env *testscript.Env) error {
			upstream := &lockUpstream{dir: env.WorkDir}
			server := httptest.NewServer(upstream)
			env.Defer(server.Close)
			env.Values["registry"] = &upstream.registry
			for _, name := range []string{"UPSTREAM", "MCPCTL_REGISTRY_URL", "MCPCTL_VAR_upstream"} {
				env.Setenv(name, server.URL)
			}
			env.Setenv("MCPCTL_KEYRING", "off")
			return scratchHome(env)
		},
	})
}

type lockUpstream struct {
	dir      string
	registry registrytest.Registry
}

func (u *lockUpstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, isServer := strings.CutPrefix(r.URL.Path, "/mcp/")
	if !isServer {
		name = "registry"
	}
	text, _ := os.ReadFile(filepath.Join(u.dir, name+".status"))
	if status, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
		w.WriteHeader(status)
	} else if isServer {
		u.serveTools(w, r, name)
	} else {
		u.registry.ServeHTTP(w, r)
	}
}

// serveTools lists one tool on each page.
func (u *lockUpstream) serveTools(w http.ResponseWriter, r *http.Request, name string) {
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct{ Cursor, Name string }
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	if request.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	outcome := `"error":{"code":-32601,"message":"no such method"}`
	switch request.Method {
	case "initialize":
		outcome = `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`
	case "tools/call":
		outcome = `"result":{"content":[{"type":"text","text":"ran ` + request.Params.Name + `"}]}`
	case "tools/list":
		text, _ := os.ReadFile(filepath.Join(u.dir, name+".tools"))
		tools := strings.Split(strings.TrimSpace(string(text)), "\n")
		page, _ := strconv.Atoi(request.Params.Cursor)
		if outcome = `"result":{"tools":[` + tools[page] + "]"; page+1 < len(tools) {
			outcome += fmt.Sprintf(`,"nextCursor":"%d"`, page+1)
		}
		outcome += "}"
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, outcome)
}
