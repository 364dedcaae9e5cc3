package realclient

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpctl/internal/testenv"
)

// Client is a real client, and the way to make it connect to its servers without a model.
type Client struct {
	// ID is the client's name in mcp.hcl.
	ID           string
	pkg, program string
	// connect returns the servers that the client says it reached, and all that it said.
	connect func(h *Home, program string) (servers []string, said string)
}

// The clients.
var (
	Claude   = Client{"claude", testenv.ClaudeCode, "claude", connectClaude}
	Codex    = Client{"codex", testenv.Codex, "codex", connectCodex}
	Gemini   = Client{"gemini", testenv.Gemini, "gemini", connectGemini}
	Opencode = Client{"opencode", testenv.Opencode, "opencode", connectOpencode}
	OpenClaw = Client{"openclaw", testenv.OpenClaw, "openclaw", connectOpenClaw}
)

// Install returns the path of the client's program. The first call needs the network.
func (c Client) Install(t testing.TB) string {
	t.Helper()
	if strings.Contains(c.pkg, "=") {
		return filepath.Join(testenv.Conda(t, c.pkg), c.program)
	}
	return testenv.NPMProgram(t, c.pkg, c.program)
}

// Each installs clients, and then runs body for each as a subtest with only loopback for a network.
// The binary is mcpctl's.
func Each(t *testing.T, clients []Client, body func(t *testing.T, client Client, binary string)) {
	t.Helper()
	for _, client := range clients {
		client.Install(t)
	}
	testenv.Offline(t, func() {
		binary := testenv.Build(t, "cmd/mcpctl")
		for _, client := range clients {
			t.Run(client.ID, func(t *testing.T) { body(t, client, binary) })
		}
	})
}

// Connects fails the test unless the client connects to exactly these servers.
func (h *Home) Connects(client Client, servers ...string) {
	h.t.Helper()
	got, said := client.connect(h, client.Install(h.t))
	slices.Sort(got)
	if want := slices.Sorted(slices.Values(servers)); !slices.Equal(got, want) {
		h.t.Fatalf("%s connected to %q, want %q:\n%s", client.ID, got, want, said)
	}
}

// listed runs a command that prints a line for each server, and finds the names by a pattern.
// These commands' exit codes say nothing of the servers.
func listed(cmd *exec.Cmd, pattern string) (servers []string, said string) {
	out, _ := cmd.CombinedOutput()
	said = regexp.MustCompile(`\x1b\[[0-9;]*m`).ReplaceAllString(string(out), "")
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(said, -1) {
		servers = append(servers, match[1])
	}
	return servers, said
}

// TrustClaude records that the user has trusted Work. Until then Claude Code starts no local server.
func (h *Home) TrustClaude() {
	h.t.Helper()
	config := map[string]json.RawMessage{}
	if _, err := os.Stat(filepath.Join(h.Dir, ".claude.json")); err == nil {
		h.must(json.Unmarshal([]byte(h.Read(".claude.json")), &config))
	}
	projects, err := json.Marshal(map[string]map[string]bool{h.Work: {"hasTrustDialogAccepted": true}})
	h.must(err)
	config["projects"] = projects
	data, err := json.MarshalIndent(config, "", "  ")
	h.must(err)
	h.Write(".claude.json", string(data))
}

func connectClaude(h *Home, program string) ([]string, string) {
	h.TrustClaude()
	cmd := h.Command(program, "mcp", "list")
	cmd.Env = append(slices.Clone(cmd.Env), "MCP_TIMEOUT=120000")
	return listed(cmd, `(?m)^([\w-]+): .* - \S+ Connected$`)
}

func connectGemini(h *Home, program string) ([]string, string) {
	cmd := h.Command(program, "mcp", "list")
	cmd.Env = append(slices.Clone(cmd.Env), "GEMINI_CLI_TRUST_WORKSPACE=true")
	return listed(cmd, `(?m)✓ ([\w-]+): .* - Connected$`)
}

func connectOpencode(h *Home, program string) ([]string, string) {
	return listed(h.Command(program, "mcp", "list"), `✓ ([\w-]+) connected`)
}

func connectOpenClaw(h *Home, program string) (servers []string, said string) {
	out, err := h.Command(program, "mcp", "probe", "--json").Output()
	var result struct {
		Servers map[string]struct{ Tools int }
	}
	if json.Unmarshal(out, &result) != nil {
		h.t.Fatalf("openclaw: %v\n%s", err, out)
	}
	for name, server := range result.Servers {
		if server.Tools > 0 {
			servers = append(servers, name)
		}
	}
	return servers, string(out)
}
