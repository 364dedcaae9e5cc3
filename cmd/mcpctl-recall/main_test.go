package main

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"mcpctl/internal/recall"
	rt "mcpctl/internal/recall/recalltest"
	"mcpctl/internal/testenv"
)

// The test binary is also the program, when it is given the environment of rt.Program.
func TestMain(m *testing.M) {
	if _, isProgram := os.LookupEnv("MCPCTL_RECALL_DB"); isProgram && !strings.HasPrefix(os.Args[len(os.Args)-1], "-test.") {
		main()
		return
	}
	os.Exit(m.Run())
}

func newProgram(t *testing.T) rt.Program {
	path, err := os.Executable()
	rt.Must(t, err)
	return rt.Program{Path: path, DB: rt.SQLite(t)}
}

func fails(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	out, _ := cmd.CombinedOutput()
	rt.Contains(t, string(out), want)
	rt.Equal(t, "the exit code", cmd.ProcessState.ExitCode(), 1)
}

func with(cmd *exec.Cmd, stdin string, env ...string) *exec.Cmd {
	cmd.Stdin, cmd.Env = strings.NewReader(stdin), append(cmd.Env, env...)
	return cmd
}

func TestProcess(t *testing.T) { rt.ProcessSuite(t, newProgram(t).Path, rt.SQLite) }

func TestNoSetUp(t *testing.T) {
	program, home := newProgram(t), t.TempDir()
	program.DB = ""
	env := []string{"HOME=" + home, "USERPROFILE=" + home, "XDG_STATE_HOME=" + home}
	url := rt.Start(t, with(program.Command("serve", "--listen", "127.0.0.1:0"), "", env...)).URL(t)
	key := regexp.MustCompile(`mcr_[0-9a-f]{48}`).FindString(rt.Output(t, with(program.Command("keys", "create", "--team", "acme"), "", env...)))
	rt.Client{URL: url, Key: key}.Do(t, 200, "GET", "/v1/projects", nil)
	_, err := os.Stat(filepath.Join(home, "mcpctl", "recall.db"))
	rt.Must(t, err)
	rt.Contains(t, program.Run(t, "serve", "--help"), "127.0.0.1:7733")
	rt.Contains(t, program.Run(t, "help", "keys", "create"), "--expires")
	rt.Contains(t, program.Run(t, "--version", "--no-color"), "mcpctl-recall dev")
}

func TestKeys(t *testing.T) {
	program := newProgram(t)
	rt.Contains(t, program.Run(t, "keys", "create", "--team", "acme", "--url", "https://recall.example/v1/mcp/"), `
server "recall" {
  url     = "https://recall.example/v1/mcp"
  headers = { Authorization = "Bearer ${env("MCPCTL_RECALL_KEY")}" }
}
`, `claude mcp add --transport http recall 'https://recall.example/v1/mcp' --header 'Authorization: Bearer ${MCPCTL_RECALL_KEY}'`)
	id, secret := program.Key(t, "--db", program.DB, "--team", "beta", "--project", "web", "--scope", "memories:write", "--expires", "90d", "--name", "CI")
	rt.Contains(t, program.Run(t, "keys", "revoke", id), "Revoked "+id)

	var list struct{ Keys []recall.Key }
	listed := program.Run(t, "keys", "list", "--json")
	rt.Must(t, json.Unmarshal([]byte(listed), &list))
	rt.Equal(t, "the default", list.Keys[0].Grant, recall.Grant{Team: "acme", Scopes: []recall.Scope{recall.Read}})
	rt.Equal(t, "the life", time.Until(list.Keys[1].Expires).Round(time.Hour), 90*24*time.Hour)
	rt.Equal(t, "shows a secret or hash", strings.Contains(listed, secret) || strings.Contains(listed, "hash"), false)
	rt.Contains(t, program.Run(t, "keys", "list", "--team", "beta"), "NAME\n"+id+"  beta  web      memories:write  revoked")
}

func TestUsageErrors(t *testing.T) {
	program := newProgram(t)
	for _, command := range []string{"keys list", "keys revoke x", "audit", "export"} {
		fails(t, program.Command(strings.Fields(command)...), "cannot use the database")
	}
	for command, want := range map[string]string{
		"keys create":                              "--team",
		"keys create --team=":                      "team is missing",
		"keys create --team t --project=":          "--project is empty",
		"keys create --team t --scope admin":       "memories:read",
		"keys create --team t --expires 0s":        "not a duration",
		"keys create --team t --expires 999999d":   "not a duration",
		"keys create --team t --url http://x/$(y)": "URL is not like",
		"keys create --team t --db=":               "--db is empty",
		"serve --listen=":                          "--listen is empty",
		"serve --listen 127.0.0.1":                 "missing port",
		"serve --origin *":                         "not an origin",
		"serve --tls-cert x":                       "--tls-key",
		"serve --tls-cert x --tls-key y":           "cannot use --tls-cert",
		"serve --tls-cert= --tls-key=":             "cannot use --tls-cert",
		"remember x":                               "MCPCTL_RECALL_KEY is not set",
		"remember --db x x":                        "--db needs --team",
		"remember --team t x":                      "projectId is missing",
		"remember --team t --metadata { x":         "not JSON",
		"audit prune":                              "--older-than",
		"import --json":                            `{"format_version":1,"failures":[{"code":"archive_invalid"`,
		"keys create --json":                       `"code":"usage"`,
		"remember --team t -race":                  "goes after --",
	} {
		fails(t, program.Command(strings.Fields(command)...), want)
	}
	fails(t, program.Command("keys", "revoke", "key_0"), "no key has that id")
}

func TestRememberAndAudit(t *testing.T) {
	program := newProgram(t)
	c := program.Writer(t)
	c.URL = program.Serve(t).URL(t)
	remote := []string{"MCPCTL_RECALL_URL=" + c.URL + "/v1/mcp", "MCPCTL_RECALL_KEY=" + c.Key}
	first := program.Run(t, "remember", "--team", "acme", "--project", "p", "--kind", "decision", "--metadata", `{"pr": 7}`, "Use", "tabs")
	rt.Output(t, with(program.Command("remember"), "\ufefffrom a hook\r\nline two\r\n", remote...))
	fails(t, with(program.Command("remember", "--project", "q", "x"), "", remote...), `bound to the project "p"`)
	fails(t, with(program.Command("remember"), "caf\xe9", remote...), "not UTF-8")
	fails(t, with(program.Command("remember"), "\n", remote...), "content is missing")
	found := c.Call(t, "rest", "recent", nil).Observations
	rt.Equal(t, "contents", rt.Contents(found), []string{"from a hook\r\nline two", "Use tabs"})
	rt.Equal(t, "the first", found[1].ID+"\n"+found[1].Kind+string(found[1].Metadata), first+`decision{"pr":7}`)

	c.Call(t, "legacy", "search", rt.Object{"query": "tabs\x1b\n"})
	rt.Contains(t, program.Run(t, "audit", "--key", c.ID, "--since", "1h", "--limit", "1"), c.ID+`  acme  p        mcp  search  ok       1    tabs\x1b\n`)
	rt.Contains(t, program.Run(t, "audit", "prune", "--older-than", "1d"), "Pruned 0 records")
	rt.Contains(t, program.Run(t, "audit", "prune", "--older-than", "1us", "--json"), `{"format_version":1,"pruned":8}`)
	rt.Contains(t, program.Run(t, "audit", "list", "--json"), `"records":[{`, `"action":"audit.prune"`)
}

func TestRememberTakesTextAsItComes(t *testing.T) {
	program := newProgram(t)
	remember := func(args ...string) *exec.Cmd {
		return program.Command(append([]string{"remember", "--json", "--team", "acme", "--project", "p"}, args...)...)
	}
	rt.Contains(t, rt.Output(t, with(remember(), "\xff\xfec\x00a\x00f\x00\xe9\x00\r\x00\n\x00")), `"content":"café"`)
	rt.Contains(t, rt.Output(t, remember("--", "--force", "is banned")), `"content":"--force is banned"`)
	fails(t, with(remember(), "\ufeffcaf\xe9"), "not UTF-8")
}

func TestExportAndImport(t *testing.T) {
	from, to, file := newProgram(t), newProgram(t), filepath.Join(t.TempDir(), "all.jsonl")
	from.Run(t, "remember", "--team", "acme", "--project", "p", "moving house")
	rt.Contains(t, from.Run(t, "export", file), "Exported 3 items")
	fails(t, from.Command("export", file), "does not exist yet")
	rt.Contains(t, to.Run(t, "import", file), "Imported 3 items, and skipped 0")
	rt.Contains(t, rt.Output(t, with(to.Command("import"), from.Run(t, "export"))), "Imported 1 item, and skipped 3")
	rt.Contains(t, to.Run(t, "export"), "moving house")
}

func TestTLS(t *testing.T) {
	// Borrowed for its certificate, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	rt.Must(t, err)
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	rt.Must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	rt.Must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))

	program := newProgram(t)
	c := program.Writer(t)
	c.URL, c.HTTP = program.Serve(t, "--tls-cert", certFile, "--tls-key", keyFile).URL(t), lender.Client()
	rt.Contains(t, c.Do(t, 201, "POST", "/v1/keys", nil).URL, "https://127.0.0.1:")
	c.Remember(t, "", "sealed")
	rt.Equal(t, "by MCP", rt.Contents(c.Call(t, "modern", "recent", nil).Observations), []string{"sealed"})
	c.URL = strings.Replace(c.URL, "https", "http", 1)
	plain, _ := c.Try("GET", "/healthz", nil)
	rt.Equal(t, "serves plain HTTP", plain.Status == 200, false)
}

func TestMcpctlLinksNoneOfThis(t *testing.T) {
	cmd := exec.Command("go", "list", "-deps", "./cmd/mcpctl")
	cmd.Dir = testenv.Root()
	rt.Equal(t, "packages", regexp.MustCompile(`.*(internal/recall|sqlite|pgx|go-sdk/mcp|database/sql$).*`).FindAllString(rt.Output(t, cmd), -1), nil)
}
