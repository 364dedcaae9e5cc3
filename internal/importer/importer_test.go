package importer

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpctl/apply"
	"mcpctl/internal/author"
	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/internal/inventory"
	"mcpctl/internal/value"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

type machine struct {
	*testing.T
	options workspace.Options
}

func newMachine(t *testing.T) machine {
	h := host.Host{OS: "linux", Home: t.TempDir(), Pinned: true, LookupEnv: func(string) (string, bool) { return "", false }}
	return machine{t, workspace.Options{Host: h, File: filepath.Join(t.TempDir(), spec.FileName)}}
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func (m machine) check(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) hold(p *providers.Provider, content []byte) {
	path := p.Files.User(m.options.Host)[0]
	m.check(os.MkdirAll(filepath.Dir(path), 0o755))
	m.check(os.WriteFile(path, content, 0o644))
}

func (m machine) holdEntries(p *providers.Provider, entries value.Map) {
	for _, key := range slices.Backward(p.Files.Key) {
		entries = value.Map{{Key: key, Value: entries.Value()}}
	}
	m.hold(p, must(edit.Encode(p.Files.Syntax, entries)))
}

func (m machine) importAll() *Result {
	e := must(author.Open(m.options))
	result := must(FromClients(e, Options{}))
	m.check(e.Prepare())
	m.check(e.Save())
	m.check(result.Adopt(m.Context(), e))
	return result
}

func (m machine) apply() *plan.Report {
	done := must(apply.Run(m.Context(), must(must(workspace.OpenBound(m.options)).Plan(plan.Filter{})), apply.Options{}))
	if len(done.Failures) > 0 {
		m.Fatal(done.Failures)
	}
	return done.Report()
}

// received is what each entry really starts, secrets and all, by client and name.
func (m machine) received() map[[2]string]string {
	e := must(author.Open(m.options))
	all := map[[2]string]string{}
	for _, entry := range inventory.Take(e.Spec, e.Host, must(e.Records()), nil).Entries {
		if entry.Definition != nil {
			d := e.Vault.Reveal(entry.Definition)
			all[[2]string{entry.Client, entry.Server}] = string(plan.Describe(d).Without("transport", "timeout").Value().AppendJSON(nil))
		}
	}
	return all
}

// TestEveryClient imports the same servers from all clients at once.
func TestEveryClient(t *testing.T) {
	m, literal := newMachine(t), spec.Literal
	servers := map[string]*spec.Definition{
		"plain": {Transport: spec.Stdio, Command: literal("plain-mcp"), Args: []spec.Text{literal("two words"), literal(`é"\%{`)}},
		"local": {
			Transport: spec.Stdio, Command: literal("local-mcp"), Args: []spec.Text{literal("--token"), literal("planted-arg")},
			Env: []spec.Pair{{Name: "API_KEY", Value: literal("planted-env")}},
		},
		"remote": {
			Transport: spec.HTTP, URL: literal("https://me:planted-user@x.example/mcp?key=planted-query"),
			Headers: []spec.Pair{{Name: "Authorization", Value: literal("Bearer planted-header")}},
		},
		"bearer": {
			Transport: spec.HTTP, URL: literal("https://x.example/mcp"),
			Headers: []spec.Pair{{Name: "Authorization", Value: literal("Bearer ").Append(spec.Part{Env: "TOKEN"})}},
		},
	}
	for _, p := range providers.All() {
		var entries value.Map
		for name, d := range servers {
			if entry, err := p.Encode(d); err == nil {
				entries.Set(name, p.Entry.Complete(name, entry).Value())
			}
		}
		m.holdEntries(p, entries)
	}
	before, result := m.received(), m.importAll()
	if len(result.Servers) != len(servers) || len(result.Skipped) > 0 || len(result.Secrets) != 5 || strings.Contains(result.HCL, "override") {
		t.Errorf("not one plain block for each server: %+v", result)
	}
	shown := string(must(os.ReadFile(m.options.File))) + string(must(json.Marshal(result))) + string(must(json.Marshal(m.apply())))
	for _, p := range providers.All() {
		shown += string(must(os.ReadFile(p.Files.User(m.options.Host)[0])))
	}
	if i := strings.Index(shown, "planted"); i >= 0 {
		t.Errorf("a secret shows: %s", shown[max(0, i-200):i+20])
	}
	after := m.received()
	for key, want := range before {
		if after[key] != want {
			t.Errorf("%s got %s, and now gets %s", key, want, after[key])
		}
	}
	if len(after) != len(before) {
		t.Errorf("%d entries became %d", len(before), len(after))
	}
}

func TestEntries(t *testing.T) {
	for _, c := range [][3]string{
		{"gemini", `{httpUrl: "https://x.example/mcp"}`, `url = "https://x.example/mcp"`},
		{"windsurf", `{serverUrl: "https://x.example/sse"}`, `url = "https://x.example/sse" transport = "sse"`},
		{"gemini", `{command: "x", args: ["$HOME/a", "${B:-c}"], includeTools: ["a"]}`, `command = "x" args = ["${env("HOME")}/a", env("B", "c")] tools { allow = ["a"] }`},
		{"gemini", `{command: "x", env: {PASSWORD: "pa$word"}}`, "has a $ inside a value"},
		{"gemini", `{command: "x", env: {PYTHONPATH: "/lib"}}`, "may not pass its PYTHONPATH"},
		{"hermes", `{command: "x", tools: {include: ["a"], prompts: false}}`, `command = "x"`},
		{"goose", `{type: "stdio", cmd: "x", env_keys: ["KEY"], timeout: 300, enabled: true}`, `command = "x" env = { KEY = env("KEY") }`},
		{"zed", `{command: {path: "x", args: ["a"], env: {A: "${B}"}}}`, `command = "x" args = ["a"] env = { A = "$${B}" }`},
		{"codex", `{url: "https://x.example", bearer_token: "t"}`, "its bearer_token would be lost"},
		{"vscode", `{command: "x", env: {A: null}}`, "env holds something other than text"},
		{"vscode", `{command: "x", args: "a b"}`, "its args would be lost"},
		{"crush", `{type: "stdio", command: "x", env: {A: "$(pass show a)"}}`, "uses $(…)"},
		{"cursor", `{command: "cmd", args: ["/c", "npx -y x"]}`, `command = "npx" args = ["-y", "x"]`},
		{"cursor", `{command: "cmd", args: ["/c", "a", "&&", "b"]}`, `command = "cmd" args = ["/c", "a", "&&", "b"]`},
		{"cursor", `{command: "cmd.exe", args: ["/c", "x"]}`, `command = "cmd.exe" args = ["/c", "x"]`},
		{"cursor", `{command: "cmd", args: ["/c", "npx", "mcp-remote", "https://x.example/a", "--transport", "sse-only"]}`, `url = "https://x.example/a" transport = "sse"`},
		{"claude-desktop", `{command: "npx", args: ["mcp-remote", "https://x.example", "--header", "X-Team: ${TEAM}"]}`, `url = "https://x.example" headers = { X-Team = env("TEAM") }`},
		{"claude-desktop", `{command: "npx", args: ["mcp-remote", "https://x.example", "9696"]}`, `command = "npx" args = ["mcp-remote", "https://x.example", "9696"]`},
		{"claude-desktop", `{command: "mcp-remote", args: ["https://x.example"], env: {A: "b"}}`, `command = "mcp-remote" args = ["https://x.example"] env = { A = "b" }`},
		{"claude", `{type: "http", url: "https://x.example", oauth: {clientId: "a"}}`, `url = "https://x.example" oauth { client_id = "a" } override "claude" { launch = "direct" }`},
		{"opencode", `{type: "remote", url: "https://x.example", oauth: {clientId: "a", clientSecret: "b"}}`, `url = "https://x.example"`},
		{"opencode", `{type: "remote", url: "https://x.example?key=k", oauth: {clientId: "a", clientSecret: "b"}}`, "its oauth would be lost"},
	} {
		m := newMachine(t)
		m.holdEntries(providers.Find(c[0]), value.Map{{Key: "s", Value: must(edit.Decode(edit.JSON5, []byte(c[1])))}})
		result := m.importAll()
		if got := strings.Join(strings.Fields(result.HCL), " "); got != `server "s" { `+c[2]+" }" &&
			(got != "" || len(result.Skipped) != 1 || !strings.Contains(result.Skipped[0].Reason, c[2])) {
			t.Errorf("%s %s: got %s %v", c[0], c[1], got, result.Skipped)
		}
	}
}

// TestCorpus imports real files, applies the result, and then gives it to other clients.
func TestCorpus(t *testing.T) {
	files, _ := filepath.Glob("../../../shared/corpus/*/*")
	if len(files) == 0 {
		t.Skip("no corpus beside the checkout")
	}
	for _, file := range files {
		client := strings.TrimSuffix(filepath.Base(filepath.Dir(file)), "-code")
		t.Run(client+"/"+filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			m.hold(providers.Find(client), must(os.ReadFile(file)))
			before, result := m.received(), m.importAll()
			if len(result.Servers) == 0 {
				if len(result.Skipped) < len(before) {
					t.Errorf("%d entries, and only these are named: %v", len(before), result.Skipped)
				}
				return
			}
			m.apply()
			after := m.received()
			for key, want := range before {
				got, found := after[key]
				if !found {
					got = after[[2]string{client, author.ServerName(key[1])}]
				}
				if url, isRemote := strings.CutPrefix(got, `{"url":`); got != want && (!isRemote || !strings.HasSuffix(want, `"mcp-remote",`+strings.TrimSuffix(url, "}")+"]}")) {
					t.Errorf("%s got %s, and now gets %s", key, want, got)
				}
			}

			e := must(author.Open(m.options))
			e.Target([]string{"claude", "codex", "gemini", "opencode", "cursor", "goose"})
			m.check(e.Check())
			m.check(e.Save())
			m.apply()
			spread := m.received()
			for _, target := range e.TargetIDs() {
				for _, server := range result.Servers {
					if got, want := spread[[2]string{target, server.Name}], after[[2]string{client, server.Name}]; got != want || want == "" {
						t.Errorf("%s in %s gets %s, want %s", server.Name, target, got, want)
					}
				}
			}
		})
	}
}

// Goose may take a listed variable from its own keyring, so `mcpctl run` needs it listed too.
func TestGooseKeepsPassingItsVariables(t *testing.T) {
	m, goose := newMachine(t), providers.Find("goose")
	m.hold(goose, []byte("extensions:\n  s: {type: stdio, name: s, enabled: true, cmd: x, args: [--token, abc], env_keys: [KEY]}\n"))
	m.importAll()
	m.apply()
	entry := must(edit.Decode(edit.YAML, must(os.ReadFile(goose.Files.User(m.options.Host)[0])))).At("extensions", "s")
	if entry.At("args").Items[0].Text != "run" || !entry.At("env_keys").Equal(value.Strings([]string{"KEY"})) {
		t.Errorf("got %s", entry.AppendJSON(nil))
	}
}
