package edit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/internal/testenv"
)

func TestCorpusRoundTrips(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Root(), "..", "shared", "corpus", "*", "*"))
	if len(files) == 0 {
		t.Skip("no corpus beside the checkout")
	}
	clients := map[string]struct {
		syntax Syntax
		path   string
	}{
		"claude-code": {JSON, "mcpServers"}, "claude-desktop": {JSON, "mcpServers"}, "codex": {TOML, "mcp_servers"},
		"cursor": {JSONC, "mcpServers"}, "gemini": {JSONC, "mcpServers"}, "goose": {YAML, "extensions"},
		"hermes": {YAML, "mcp_servers"}, "openclaw": {JSON5, "mcp/servers"}, "opencode": {JSONC, "mcp"},
		"vscode": {JSONC, "servers"}, "windsurf": {JSON, "mcpServers"}, "zed": {JSONC, "context_servers"},
	}
	for _, name := range files {
		client := filepath.Base(filepath.Dir(name))
		t.Run(client+"/"+filepath.Base(name), func(t *testing.T) {
			c, ok := clients[client]
			if !ok {
				t.Skip("unknown client")
			}
			src, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			for _, text := range savedVariants(string(src)) {
				f := &file{t: t, syntax: c.syntax, path: strings.Split(c.path, "/"), text: text}
				f.checkRoundTrip()
				f.checkEachEntry()
			}
		})
	}
}
