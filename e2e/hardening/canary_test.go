//go:build e2e && linux

package hardening

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpctl/bridge/oauth/oauthtest"
	"mcpctl/e2e/probe"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

// The spec takes a secret from every source into every field. Of its servers one works, and the
// others fail while repeating what they were given.
const canarySpec = `
clients   = ["claude", "codex", "cursor", "gemini", "opencode", "hermes"]
env_files = [".env"]

secret "file" { file = "~/planted/file" }
secret "command" { command = ["cat", "${path.home}/planted/command"] }
secret "keyring" { keyring = "item" }
secret "failing" { command = ["sh", "-c", "cat ~/planted/command; exit 1"] }

locals {
  all = [env("FROM_ENV"), env("FROM_DOTENV"), secret.file, secret.command, secret.keyring]
}

gateway "corp" {
  url   = "%[1]s/refuses"
  token = secret.file
}
server "gated" { gateway = "corp" }

server "works" {
  command = %[2]q
  args    = concat([%[3]q], local.all)
  env     = { A = join(" ", local.all) }
  tools { pin = true }
}
server "dies" {
  command = "sh"
  args    = ["-c", "echo $0 $A >&2; exit 1", secret.file]
  env     = { A = join(" ", local.all) }
  timeout = "5s"
}
server "missing" { command = "/missing/${secret.file}" }
server "nowhere" {
  command = "sh"
  cwd     = "/missing/${secret.command}"
}
server "unresolved" {
  command = "sh"
  env     = { A = secret.failing }
}
server "repeats" {
  url     = "%[1]s/${secret.file}?key=${env("FROM_ENV")}"
  headers = { Authorization = "Bearer ${secret.command}", X-Key = env("FROM_DOTENV") }
}
server "closed" { url = "http://me:${secret.command}@127.0.0.1:9/${secret.file}?key=${env("FROM_ENV")}" }
server "malformed" { url = "${secret.file}://[" }
server "signin" {
  url = "%[1]s/refuses"
  oauth {
    client_id     = "id"
    client_secret = secret.file
  }
}
server "guarded" { url = "%[4]s/mcp" }
server "proxied" { url = "https://mcp.example/${secret.keyring}" }
server "taken" { command = "false" }

variable "api_token" { default = "" }
plugin "kit" {
  path   = "./kit"
  config = { key = secret.keyring }
}

role "all" { servers = ["works", "dies", "repeats", "gated"] }
codemode { servers = ["works"] }
`

// The clients already hold secrets in plain text, also under a name that the spec takes over.
const canaryEntries = `{"mcpServers": {
  "taken": {"command": "sh", "args": ["-c", "echo $0 $1 $KEY >&2", "--token", "canary-plain-1"], "env": {"KEY": "canary-plain-2"}},
  "local": {"command": "sh", "args": ["-c", "echo $0 $1 $API_KEY >&2", "--api-key=canary-plain-3", "postgres://me:canary-plain-4@db/x"], "env": {"API_KEY": "canary-plain-5"}},
  "remote": {"type": "http", "url": "%s/mcp?token=canary-plain-6", "headers": {"Authorization": "Bearer canary-plain-7"}}
}}`

// canaryFiles hold secrets, or are specs with one where none belongs.
var canaryFiles = map[string]string{
	"planted/file":         "canary-file-1\n",
	"planted/command":      "canary-command-1\n",
	"work/.env":            "FROM_DOTENV=canary-dotenv-1\n",
	".hermes/config.yaml":  "mcp_servers: [canary-broken-1\n",
	"planted/snippet.json": `{"pasted": {"command": "sh", "env": {"API_KEY": "canary-snippet-1"}}}`,
	"work/planted/packages/mcp.hcl": `
		clients = ["claude"]
		server "a" { npm = "git+https://me:canary-npm-1@git.example/a.git" }
		server "b" { pypi = "b @ git+https://me:canary-pypi-1@git.example/b.git" }
		server "c" { oci = "me:canary-oci-1@images.example/c" }
		server "d" { registry = "https://me:canary-registry-1@registry.example/d" }
		`,
	"work/planted/plugins/mcp.hcl": `
		plugin "a" { git = "https://me:canary-git-1@git.example/a.git" }
		plugin "b" { marketplace = "https://me:canary-git-2@git.example/b.git" }
		`,
	"work/kit/.claude-plugin/plugin.json": `{"name": "kit", "userConfig": {"key": {"type": "string"}}}`,
	"work/kit/.mcp.json":                  `{"kit": {"command": "sh", "args": ["-c", "echo $KEY >&2"], "env": {"KEY": "${user_config.key}"}}}`,
	"work/kit/skills/s/SKILL.md":          "Use ${user_config.key}.",
}

// canaryCommands are in an order that gives each something to work on. One that starts with ! is a usage error.
func canaryCommands(remote string) []string {
	commands := []string{
		"version", "clients", "completion bash", "search anything", "validate", "fmt --check", "fmt", "list", "show taken", "show remote", "doctor",
		"lock", "lock --markdown", "lock --check", "lock --upgrade --skip-missing-auth", "plan", "plan --markdown", "plan --staged .",
		"plan --base HEAD", "plan --base HEAD --markdown", "plan --out var.plan --var api_token=canary-var-1", "plan --out saved.plan", "apply", "apply saved.plan",
		"doctor --strict", "list", "show works", "tools", "tools --search hello", "call works hello {}", "call works hello {} --full", "call dies hello {}",
		"call kit hello {}", "login signin --no-browser", "logout signin", "login guarded",
		"export", "export --strict", "export --format agent-sdk", "export --format codex", "exec --role all -- sh -c cat<$MCPCTL_MCP_CONFIG",
		"run --url " + remote + "/mcp?key=${FROM_ENV} --header X-Key:${FROM_ENV}",
	}
	// Under run, a local server's stderr is its own, so those that die are not among these.
	for _, name := range []string{"gated", "missing", "nowhere", "unresolved", "repeats", "closed", "malformed", "signin", "guarded", "proxied"} {
		commands = append(commands, "call "+name+" hello {}", "call "+name+" --lines", "run "+name)
	}
	for _, folder := range []string{"packages", "plugins"} {
		for _, command := range []string{"validate", "plan", "plan --markdown", "plan --base HEAD --markdown", "lock", "lock --check --markdown", "show a", "tools", "export"} {
			commands = append(commands, command+" -f planted/"+folder)
		}
	}
	return append(commands,
		"doctor", "logout guarded", "history", "history 1", "rollback -y", "init --import -f other/mcp.hcl --client codex", "import --dry-run", "import",
		"import --from ../planted/snippet.json --dry-run", "import --from ../planted/snippet.json", "plan", "apply -y", "remove local --apply", "destroy -y",
		"add new --apply --url "+remote+"/mcp?token=canary-typed-1 --header Authorization:canary-typed-2",
		"add package --npm git+https://me:canary-typed-3@git.example/a.git",
		"!plan --frobnicate=canary-typed-4", "!run --url "+remote+" --header Authorization: Bearer canary-typed-5",
	)
}

// repeatRequest answers with an error that holds all that it was sent.
func repeatRequest(w http.ResponseWriter, r *http.Request) {
	status := http.StatusBadRequest
	if strings.HasPrefix(r.URL.Path, "/refuses") {
		status = http.StatusUnauthorized
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":%q}}`, fmt.Sprint(r.RequestURI, r.Header))
}

var canary = regexp.MustCompile(`.{0,200}(canary-|` + oauthtest.AccessPrefix + "|" + oauthtest.RefreshPrefix + `).{0,40}`)

func TestNoCommandLeaksASecret(t *testing.T) {
	testenv.Node(t)
	dbus := testenv.Conda(t, "dbus=1.16.2")
	testenv.Offline(t, func() {
		binary, local := testenv.Build(t, "cmd/mcpctl"), testenv.Build(t, probe.Program)
		remote, guarded := httptest.NewServer(http.HandlerFunc(repeatRequest)), oauthtest.New(http.HandlerFunc(repeatRequest))
		defer remote.Close()
		defer guarded.Close()
		commands := canaryCommands(remote.URL)

		for _, output := range []string{"text", "json"} {
			bus := serveKeyring(t, dbus, "item", "canary-keyring-1")
			home := realclient.NewHome(t, binary, "FROM_ENV=canary-env-1", "MCPCTL_OUTPUT="+output, "DBUS_SESSION_BUS_ADDRESS="+bus,
				"HTTPS_PROXY=http://me:canary-proxy-1@127.0.0.1:9", "BROWSER=node -e fetch(process.argv[1])")
			for _, args := range [][]string{{"init", "-q"}, {"-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-q", "--allow-empty", "-m", "base"}} {
				must(t, home.Command("git", args...).Run())
			}
			for name, text := range canaryFiles {
				home.Write(name, text)
			}
			home.Write(".claude.json", fmt.Sprintf(canaryEntries, remote.URL))
			report := probe.NewReportFile(t)
			home.Write("work/mcp.hcl", fmt.Sprintf(canarySpec, remote.URL, local, report, guarded.URL))

			for _, command := range commands {
				searchForCanaries(t, home, binary, command)
			}
			if got := report.Read(t).Env["A"]; got != "canary-env-1 canary-dotenv-1 canary-file-1 canary-command-1 canary-keyring-1" {
				t.Errorf("the server got %q", got)
			}
			if config := home.Read(".claude.json"); !strings.Contains(config, `"new"`) || canary.MatchString(config) {
				t.Errorf("import and add did not move the secrets out:\n%s", config)
			}
			for _, listed := range regexp.MustCompile(`(?m)^  (\w+)  `).FindAllStringSubmatch(home.Mcpctl("--help"), -1) {
				if !slices.ContainsFunc(commands, func(command string) bool { return strings.Fields(command)[0] == listed[1] }) {
					t.Errorf("%s is not tried", listed[1])
				}
			}
		}
		if signIns := guarded.Counts().Tabs; signIns != 2 {
			t.Errorf("%d sign-ins, want one for each output", signIns)
		}
	})
}

// searchForCanaries runs a command, and searches its output and every file outside the private stores.
func searchForCanaries(t *testing.T, home *realclient.Home, binary, command string) {
	t.Helper()
	command, wrong := strings.CutPrefix(command, "!")
	cmd := home.Command(binary, strings.Fields(command)...)
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}` + "\n")
	out, _ := cmd.CombinedOutput()
	if leaks := canary.FindAll(out, 3); len(leaks) > 0 {
		t.Errorf("%s printed %q", command, leaks)
	}
	if strings.Contains(string(out), "#usage") != wrong || strings.Contains(string(out), "#spec_invalid") || cmd.ProcessState.ExitCode() > 3 {
		t.Errorf("%s did not run as meant:\n%s", command, out)
	}
	const state = ".local/state/mcpctl/"
	for name, text := range files(t, home, state+"history/", state+"secrets/", state+"tokens/") {
		if name == ".claude.json" {
			text = strings.ReplaceAll(text, "canary-plain-", "")
		}
		if leak := canary.FindString(text); leak != "" && text != canaryFiles[name] {
			t.Fatalf("after %s, %s holds %q", command, name, leak)
		}
	}
}
