//go:build e2e && linux

package hardening

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

func nested(open, inner string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat("]", depth)
}

// TestLimits goes just past each limit, with less memory and processor time than reading on would take.
func TestLimits(t *testing.T) {
	binary := testenv.Build(t, "cmd/mcpctl")
	doubling := "locals {\n l0 = \"xxxxxxxx\"\n"
	for i := range 40 {
		doubling += fmt.Sprintf(" l%d = \"${local.l%d}${local.l%[2]d}\"\n", i+1, i)
	}
	const megabyte = 1 << 20
	for _, c := range []struct {
		name, file, text string
		// size pads the file, and memory is the cap in MiB where the usual one is too low.
		size, memory int64
		want         string
	}{
		{name: "spec", file: "work/mcp.hcl", size: 16*megabyte + 1, want: "limit of 16 MiB"},
		{name: "spec with its parts", file: "work/mcp.d/a.hcl", size: 16 * megabyte, want: "limit of 16 MiB"},
		{name: "spec depth", file: "work/mcp.hcl", text: "locals { a = " + nested("[", "1", 200) + " }", want: "200 levels"},
		{name: "doubling locals", file: "work/mcp.hcl", text: doubling + "}", memory: 3072, want: "takes more than"},
		{name: "nested loops", file: "work/mcp.hcl", text: "locals { a = " + nested("[for i in range(1000) : ", "i", 4) + " }", memory: 1024, want: "takes more than"},
		{name: "config", file: ".claude.json", size: 256*megabyte + 1, want: "256 MiB"},
		{name: "JSON depth", file: ".claude.json", text: `{"a":` + nested("[", "1", 200) + "}", want: "200"},
		{name: "TOML depth", file: ".codex/config.toml", text: "a = " + nested("[", "1", 200), want: "200"},
		{name: "YAML depth", file: ".hermes/config.yaml", text: "a: " + nested("[", "1", 200), want: "200"},
		{name: "far deeper JSON", file: ".claude.json", text: `{"a":` + strings.Repeat("[", 8*megabyte), want: "200"},
		{name: "far deeper TOML", file: ".codex/config.toml", text: "a = " + strings.Repeat("[", 8*megabyte), want: "200"},
		{name: "far deeper YAML", file: ".hermes/config.yaml", text: "a: " + strings.Repeat("[", 8*megabyte), want: "200"},
		{name: "lock", file: "work/mcp.lock", size: 32*megabyte + 1, want: "32 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			home := realclient.NewHome(t, binary)
			home.Write("work/mcp.hcl", `clients = ["claude", "codex", "hermes"]`)
			if home.Write(c.file, c.text); c.size > 0 {
				must(t, os.Truncate(filepath.Join(home.Dir, c.file), c.size))
			}
			capped := fmt.Sprintf(`ulimit -d %d && ulimit -t 20 && exec "$0" plan`, max(c.memory, 200)*1024)
			out, err := home.Command("sh", "-c", capped, binary).CombinedOutput()
			if err == nil || !strings.Contains(string(out), c.want) || !strings.Contains(string(out), filepath.Base(c.file)) || strings.Contains(string(out), "goroutine") {
				t.Errorf("got %v\n%.600s\nwant an error with %q and the file's name", err, out, c.want)
			}
		})
	}
}
