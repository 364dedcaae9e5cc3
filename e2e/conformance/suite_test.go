//go:build e2e

// Package conformance runs `mcpctl run` against the official conformance suite, the reference
// server, and an authorization server of our own.
package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"go.yaml.in/yaml/v4"

	"mcpctl/internal/testenv"
)

const suitePackage = "@modelcontextprotocol/conformance@0.2.0-alpha.12"

// required lists the client scenarios that a revision demands, from the suite's own files.
func required(t *testing.T, modules, revision string) []string {
	content, err := os.ReadFile(filepath.Join(modules, "@modelcontextprotocol/conformance/requirements", revision+".yaml"))
	must(t, err)
	var requirements struct{ Client []string }
	must(t, yaml.Unmarshal(content, &requirements))
	return requirements.Client
}

// Scenarios run one at a time, since some measure how long the client waits.
func TestOfficialSuite(t *testing.T) {
	modules := testenv.NPM(t, suitePackage)
	testenv.Offline(t, func() {
		command := testenv.Build(t, "e2e/conformance/client") + " " + testenv.Build(t, "cmd/mcpctl")
		for _, set := range []struct {
			name, revision, client string
			count                  int
			without                []string
		}{
			{"2025-11-25", "2025-11-25", "2025-11-25", 18, nil},
			{"2026-07-28", "2026-07-28", "2026-07-28", 32, nil},
			// The two that are left out judge the form of the client's first request, its handshake.
			{"legacy-client", "2026-07-28", "2025-11-25", 30, []string{"request-metadata", "http-standard-headers"}},
		} {
			scenarios := slices.DeleteFunc(required(t, modules, set.revision), func(name string) bool { return slices.Contains(set.without, name) })
			passed := 0
			for _, scenario := range scenarios {
				if t.Run(set.name+"/"+scenario, func(t *testing.T) {
					cmd := exec.Command(filepath.Join(modules, ".bin/conformance"), "client", "--command", command, "--scenario", scenario, "--spec-version", set.revision)
					cmd.Dir = t.TempDir()
					cmd.Env = testenv.Env(t, cmd.Dir, "CLIENT_VERSION="+set.client)
					if out, err := cmd.CombinedOutput(); err != nil {
						t.Fatalf("%v\n%s", err, out)
					}
				}) {
					passed++
				}
			}
			if t.Logf("%s: %d/%d", set.name, passed, len(scenarios)); passed != set.count {
				t.Errorf("%s: want %d", set.name, set.count)
			}
		}
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
