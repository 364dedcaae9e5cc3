package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpctl/internal/host"
	"mcpctl/internal/testenv"
	"mcpctl/providers"
	"mcpctl/spec"
)

// corpusScript adds two servers, swaps their transports, and removes them.
const corpusScript = `
mkdir $DIR
cp $ORIGINAL $CONFIG
chmod 600 $CONFIG
exec mcpctl apply -y -f added.hcl
stdout '2 added'
exec mcpctl apply -y -f changed.hcl
stdout '2 replaced'
exec mcpctl plan --detailed-exitcode -f changed.hcl
exec mcpctl list
stdout 'added-one .*example.com'
exec mcpctl apply -y -f none.hcl
stdout '2 removed'
cmp $CONFIG $ORIGINAL
`

// TestCorpusComesBackByteForByte runs on people's real configs, which are not in the repository.
func TestCorpusComesBackByteForByte(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Root(), "..", "shared", "corpus", "*", "*"))
	if len(files) == 0 {
		t.Skip("no corpus beside the repository")
	}
	for _, file := range files {
		provider := providers.Find(strings.TrimSuffix(filepath.Base(filepath.Dir(file)), "-code"))
		t.Run(provider.ID+"/"+filepath.Base(file), func(t *testing.T) {
			script := filepath.Join(t.TempDir(), "corpus.txtar")
			if err := os.WriteFile(script, []byte(corpusScript+corpusSpecs(provider.ID)), 0o600); err != nil {
				t.Fatal(err)
			}
			testscript.Run(t, testscript.Params{Files: []string{script}, Setup: func(env *testscript.Env) error {
				if err := scratchHome(env); err != nil {
					return err
				}
				h, err := host.Current(env.Getenv("HOME"))
				config := provider.Locate(spec.User, h, "")[0]
				env.Vars = append(env.Vars, "ORIGINAL="+file, "CONFIG="+config, "DIR="+filepath.Dir(config))
				return err
			}})
		})
	}
}

func corpusSpecs(client string) string {
	var out strings.Builder
	const local, remote = `{
  command = "srv"
  args    = ["a b", "é\""]
  env     = { KEY = env("KEY") }
}`, `{
  url     = "https://example.com/mcp"
  headers = { X-Team = "a" }
}`
	for _, file := range [][3]string{{"added", local, remote}, {"changed", remote, local}} {
		fmt.Fprintf(&out, "-- %s.hcl --\nname = \"corpus\"\nclients = [%q]\nserver \"added-one\" %s\nserver \"added-two\" %s\n", file[0], client, file[1], file[2])
	}
	fmt.Fprintf(&out, "-- none.hcl --\nname = \"corpus\"\nclients = [%q]\n", client)
	return out.String()
}
