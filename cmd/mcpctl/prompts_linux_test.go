package main

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	keys "mcpctl/internal/terminal/terminaltest"
)

// promptHome has three clients, of which Cursor holds a server. The spec goes in the home itself.
type promptHome struct {
	*testing.T
	dir string
}

func newPromptHome(t *testing.T) promptHome {
	t.Parallel()
	h := promptHome{t, t.TempDir()}
	for name, text := range map[string]string{
		".claude.json": "{}", ".codex/config.toml": "", ".cursor/mcp.json": `{"mcpServers": {"notes": {"command": "notes-mcp"}}}`,
	} {
		h.write(name, text)
	}
	return h
}

func (h promptHome) write(name, text string) {
	path := filepath.Join(h.dir, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o755) // WriteFile reports it.
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		h.Fatal(err)
	}
}

func (h promptHome) start(args ...string) *keys.Terminal {
	cmd := exec.Command("mcpctl", args...)
	cmd.Dir, cmd.Env = h.dir, []string{"HOME=" + h.dir, "MCPCTL_KEYRING=off"}
	return keys.Start(h.T, cmd)
}

func (h promptHome) spec() string {
	content, _ := os.ReadFile(filepath.Join(h.dir, "mcp.hcl")) // A missing file reads as empty.
	return string(content)
}

func (h promptHome) succeeds(terminal *keys.Terminal, inSpec ...string) {
	h.Helper()
	if code := terminal.Wait(); code != 0 {
		h.Fatalf("exit code %d", code)
	}
	for _, text := range inSpec {
		if !strings.Contains(h.spec(), text) {
			h.Errorf("the spec lacks %s:\n%s", text, h.spec())
		}
	}
}

func TestInitAsks(t *testing.T) {
	h := newPromptHome(t)
	terminal := h.start("init")
	terminal.Answer("> [x] claude", keys.Down)
	terminal.Answer("> [x] codex", " ")
	terminal.Answer("> [ ] codex", keys.Enter)
	terminal.Answer("Import the servers", keys.Enter)
	terminal.Expect("Imported 1 server")
	h.succeeds(terminal, `clients = ["claude", "cursor"]`, `server "notes"`)
}

func TestInitScrollsThroughEveryClient(t *testing.T) {
	t.Parallel()
	h := promptHome{t, t.TempDir()}
	terminal := h.start("init")
	terminal.Answer("> [ ] claude", keys.Up)
	terminal.Answer("> [ ] kimi", " "+keys.Enter)
	h.succeeds(terminal, `clients = ["kimi"]`)
}

func TestAddAndRemoveAsk(t *testing.T) {
	h := newPromptHome(t)
	terminal := h.start("add", "--apply")
	terminal.Answer("Name of the server", "files"+keys.Enter)
	terminal.Answer("URL, command line", `files-mcp "C:\My Files"`+keys.Enter)
	terminal.Answer("Variable", "API_KEY=canary"+keys.Enter)
	terminal.Answer("Variable", keys.Enter)
	terminal.Answer("[x] cursor", keys.Enter)
	terminal.Expect("Applied: 3 added")
	h.succeeds(terminal, `["C:\\My Files"]`, "API_KEY = secret.files_api_key")

	terminal = h.start("remove", "files", "--apply")
	terminal.Answer("[x] cursor", "a "+keys.Enter)
	terminal.Expect("Applied: 1 removed")
	h.succeeds(terminal, `override "claude"`)

	terminal = h.start("remove", "files")
	terminal.Answer("[x] cursor", keys.Enter)
	terminal.Expect("Removed files")
	h.succeeds(terminal)
}

func TestLockAsksAboutABreakingChange(t *testing.T) {
	h := newPromptHome(t)
	server := httptest.NewServer(&lockUpstream{dir: h.dir})
	defer server.Close()
	h.write("mcp.hcl", "clients = [\"claude\"]\nserver \"notes\" {\n url = \""+server.URL+"/mcp/notes\"\n tools { pin = true }\n}\n")
	h.write("notes.tools", `{"name": "read"}`)
	h.succeeds(h.start("lock"))

	h.write("notes.tools", `{"name": "write"}`)
	for _, c := range []struct {
		answer      string
		exit, check int
	}{{"", 1, 2}, {"yes", 0, 0}} {
		terminal := h.start("lock")
		terminal.Expect("read")
		terminal.Answer("Accept the breaking changes?", c.answer+keys.Enter)
		if exit, check := terminal.Wait(), h.start("lock", "--check").Wait(); exit != c.exit || check != c.check {
			t.Errorf("after %q, lock exits %d and lock --check %d", c.answer, exit, check)
		}
	}
}

func TestGivingUpChangesNothing(t *testing.T) {
	h := newPromptHome(t)
	giveUp := func(terminal *keys.Terminal, question, key string) {
		t.Helper()
		before := h.spec()
		terminal.Answer(question, key)
		if code := terminal.Wait(); code == 0 || h.spec() != before {
			t.Errorf("%q at %q: exit code %d, and the spec is:\n%s", key, question, code, h.spec())
		}
	}
	for _, key := range []string{keys.CtrlC, keys.CtrlD} {
		giveUp(h.start("init"), "[x] cursor", key)
		terminal := h.start("init")
		terminal.Answer("[x] cursor", keys.Enter)
		giveUp(terminal, "Import the servers", key)
		giveUp(h.start("add", "x"), "URL, command line", key)
	}
	giveUp(h.start("init"), "[x] cursor", "a"+keys.Enter)
	h.succeeds(h.start("add", "x", "--", "x"))
	giveUp(h.start("remove", "x"), "[x] cursor", keys.CtrlC)
}
