//go:build e2e

// Package codemode compiles and runs generated trees with the real tsc, Node and tsx.
package codemode

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/e2e/realclient"
	"mcpctl/internal/codemode/codemodetest"
	"mcpctl/internal/testenv"
)

// project is a scratch home whose working directory has a spec.
type project struct {
	*realclient.Home
	t *testing.T
}

func newProject(t *testing.T, env ...string) project {
	mcpctl := testenv.Build(t, "cmd/mcpctl")
	path := "PATH=" + filepath.Dir(mcpctl) + ":" + testenv.Node(t) + ":/usr/bin:/bin"
	return project{realclient.NewHome(t, mcpctl, append(env, path, "MCPCTL_KEYRING=off")...), t}
}

func (p project) generate(spec string) {
	p.t.Helper()
	p.Write("work/mcp.hcl", spec)
	p.Mcpctl("lock")
	p.Apply(spec)
}

// serve generates the tree for servers that offer these lists.
func (p project) serve(lists map[string][]byte) *codemodetest.Server {
	p.t.Helper()
	upstream := codemodetest.NewServer(p.Dir)
	server := httptest.NewServer(upstream)
	p.t.Cleanup(server.Close)
	var names []string
	for name, content := range lists {
		p.Write(name+".json", string(content))
		names = append(names, name)
	}
	p.generate(codemodetest.Spec(server.URL, names...))
	return upstream
}

// addScript copies a file from testdata, and returns its path from the working directory.
func (p project) addScript(name string) string {
	p.Write("work/codemode/scripts/"+name, string(testdata(p.t, name)))
	return "codemode/scripts/" + name
}

// run returns all that a program prints. It must succeed.
func (p project) run(stdin, program string, args ...string) string {
	p.t.Helper()
	cmd := p.Command(program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s %.200s: %v\n%.6000s", filepath.Base(program), strings.Join(args, " "), err, out)
	}
	return string(out)
}

func testdata(t *testing.T, name string) []byte {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func node(t *testing.T) string { return filepath.Join(testenv.Node(t), "node") }
