package plan

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/internal/host"
	"mcpctl/providers"
	"mcpctl/spec"
)

func TestBatchFilesOnWindows(t *testing.T) {
	bin := t.TempDir()
	for _, name := range []string{"shim.cmd", "pnpm.exe"} {
		if err := os.WriteFile(filepath.Join(bin, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const bridged = "mcpctl run"
	for _, c := range []struct {
		os      string
		scope   spec.Scope
		command string
		arg     spec.Text
		want    string
	}{
		{"windows", spec.User, "npx", spec.Literal("pkg"), "cmd /c npx pkg"},
		{"windows", spec.User, "shim", spec.Literal(`C:\My Files`), `cmd /c shim C:\My Files`},
		{"windows", spec.User, "start.BAT", spec.Literal("a"), "cmd /c start.BAT a"},
		{"windows", spec.User, "pnpm", spec.Literal("a&b"), "pnpm a&b"},
		{"windows", spec.User, "cmd", spec.Literal("/c"), "cmd /c"},
		{"windows", spec.User, "uvx", spec.Literal("pkg"), "uvx pkg"},
		{"windows", spec.User, "npx", spec.Literal("https://h/?a&b"), bridged},
		{"windows", spec.User, "npx", spec.Literal("pkg@^1"), bridged},
		{"windows", spec.User, "npx", spec.Literal("%PATH%"), bridged},
		{"windows", spec.User, "npx", spec.Literal(`{"a":1}`), bridged},
		{"windows", spec.User, "npx", spec.EnvRef("ANYTHING"), bridged},
		{"windows", spec.User, "my tool.cmd", spec.Literal("a"), bridged},
		{"windows", spec.Project, "npx", spec.Literal("pkg"), "npx pkg"},
		{"linux", spec.User, "npx", spec.Literal("a&b"), "npx a&b"},
	} {
		h := host.Host{OS: c.os, Home: bin, LookupEnv: func(name string) (string, bool) { return map[string]string{"PATH": bin}[name], true }}
		encoder := Encoder{Host: h, Program: func() (string, error) { return "mcpctl", nil }}
		server := &spec.Server{Name: "s", Launch: spec.Auto, Transport: spec.Stdio, Command: spec.Literal(c.command), Args: []spec.Text{c.arg}}
		claude := providers.Find("claude")
		entry, err := encoder.Encode(server, claude, c.scope)
		if err != nil {
			t.Fatal(err)
		}
		decoded, _ := claude.Decode(entry.Fields)
		got := decoded.Command.String()
		for _, arg := range decoded.Args {
			got += " " + arg.String()
		}
		if got != c.want && (c.want != bridged || !strings.HasPrefix(got, bridged)) {
			t.Errorf("%s %s on %s: got %q, want %q", c.command, c.arg, c.os, got, c.want)
		}
	}
}
