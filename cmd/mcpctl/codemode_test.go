package main

import (
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpctl/internal/codemode/codemodetest"
)

// TestCodemodeScripts runs scripts in $WORK/project. var.url is a codemodetest.Server for $WORK.
func TestCodemodeScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "codemode"),
		RequireExplicitExec: true,
		Cmds:                scriptCommands(),
		Setup: func(env *testscript.Env) error {
			server := httptest.NewServer(codemodetest.NewServer(env.WorkDir))
			env.Defer(server.Close)
			env.Setenv("MCPCTL_VAR_url", server.URL)
			env.Setenv("MCPCTL_KEYRING", "off")
			env.Cd = filepath.Join(env.WorkDir, "project")
			return scratchHome(env)
		},
	})
}
