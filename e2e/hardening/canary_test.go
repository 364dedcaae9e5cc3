//go:build e2e && linux

package hardening

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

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
secret "failing" { command = ["sh", "-c", "cat ~/planted/command; exit 1"] }

locals {
  all = [env("FROM_ENV"), env("FROM_DOTENV"), secret.file, secret.command]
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
server "taken" { command = "false" }

role "all" { servers = ["works", "dies", "repeats", "gated"] }
codemode { servers = ["works"] }
`

// The clients already hold secrets in plain text, also under a name that the spec takes over.
const canaryEntries = `{"mcpServers": {
  "taken": {"command": "sh", "args": ["-c", "echo $0 $1 $KEY >&2", "--token", "canary-plain-1"], "env": {"KEY": "canary-plain-2"}},
  "local": {"command": "sh", "args": ["-c", "echo $0 $1 $API_KEY >&2", "--api-key=canary-plain-3", "postgres://me:canary-plain-4@db/x"], "env": {"API_KEY": "canary-plain-5"}},
  "remote": {"type": "http", "url": "%s/mcp?token=canary-plain-6", "headers": {"Authorization": "Bearer canary-plain-7"}}
}}`

func TestNoCommandLeaksASecret(t *testing.T) {
	testenv.Node(t)
	testenv.Offline(t, func() {
		binary, local := testenv.Build(t, "cmd/mcpctl"), testenv.Build(t, probe.Program)
		remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			status := http.StatusBadRequest
			if strings.HasPrefix(r.URL.Path, "/refuses") {
				status = http.StatusUnauthorized
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":%q}}`, fmt.Sprint(r.RequestURI, r.Header))
		}))
		defer remote.Close()

		commands := []string{
			"validate", "fmt --check", "list", "show taken", "show remote", "doctor", "lock", "lock --check",
			"plan", "plan --markdown", "plan --base HEAD", "plan --base HEAD --markdown", "plan --out saved.plan", "apply", "apply saved.plan",
			"doctor", "list", "show works", "tools", "tools --search hello", "call works hello {}", "call dies hello {}", "login signin --no-browser", "logout signin",
			"export", "export --format agent-sdk", "export --format codex", "exec --role all -- sh -c cat<$MCPCTL_MCP_CONFIG",
			"run --url " + remote.URL + "/mcp?key=${FROM_ENV} --header X-Key:${FROM_ENV}",
			"history", "history 1", "rollback -y", "import", "plan", "apply -y", "remove local", "destroy -y",
			"add new --url " + remote.URL + "/mcp?token=canary-typed-1 --header Authorization:canary-typed-2", "plan --frobnicate=canary-typed-3",
		}
		// Under run, a local server's stderr is its own, so the one that dies is not among these.
		for _, name := range []string{"gated", "missing", "nowhere", "unresolved", "repeats", "closed", "malformed", "signin"} {
			commands = append(commands, "call "+name+" hello {}", "run "+name)
		}
		for _, output := range []string{"text", "json"} {
			home := realclient.NewHome(t, binary, "FROM_ENV=canary-env-1", "MCPCTL_OUTPUT="+output)
			for _, args := range [][]string{{"init", "-q"}, {"-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-q", "--allow-empty", "-m", "base"}} {
				must(t, home.Command("git", args...).Run())
			}
			home.Write("planted/file", "canary-file-1\n")
			home.Write("planted/command", "canary-command-1\n")
			home.Write("work/.env", "FROM_DOTENV=canary-dotenv-1\n")
			home.Write(".claude.json", fmt.Sprintf(canaryEntries, remote.URL))
			home.Write(".hermes/config.yaml", "mcp_servers: [canary-broken-1\n")
			report := probe.NewReportFile(t)
			home.Write("work/mcp.hcl", fmt.Sprintf(canarySpec, remote.URL, local, report))

			canary := regexp.MustCompile(`.{0,200}canary-.{0,40}`)
			for _, command := range commands {
				cmd := home.Command(binary, strings.Fields(command)...)
				cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}` + "\n")
				out, _ := cmd.CombinedOutput()
				leaks := canary.FindAll(out, 3)
				if len(leaks) > 0 {
					t.Errorf("%s, as %s, printed %q", command, output, leaks)
				}
				if strings.Contains(string(out), "#usage") && !strings.Contains(command, "frobnicate") {
					t.Errorf("%s did not run:\n%s", command, out)
				}
				const state = ".local/state/mcpctl/"
				for name, text := range files(t, home, "planted/", "work/.env", ".hermes/", state+"history/", state+"secrets/") {
					if name == ".claude.json" {
						text = strings.ReplaceAll(text, "canary-plain-", "")
					}
					if leak := canary.FindString(text); leak != "" {
						t.Fatalf("after %s, %s holds %q", command, name, leak)
					}
				}
			}
			if got := report.Read(t).Env["A"]; got != "canary-env-1 canary-dotenv-1 canary-file-1 canary-command-1" {
				t.Errorf("the server got %q", got)
			}
		}
	})
}
