//go:build e2e && linux

package hardening

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcpctl/e2e/probe"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

// TestPlanOnAHostileSpec watches every system call of a plan.
func TestPlanOnAHostileSpec(t *testing.T) {
	strace := filepath.Join(testenv.Conda(t, "strace=7.2"), "strace")
	binary := testenv.Build(t, "cmd/mcpctl")
	home := realclient.NewHome(t, binary, "TOKEN=canary-env")
	home.Write("private", "canary-file")
	home.Write("work/.env", "OTHER=canary-dotenv")
	pinned := fmt.Sprintf("server \"pinned\" {\n url = %q\n tools { pin = true }\n}\n", probe.NewHTTP(t).URL)
	home.Write("work/mcp.hcl", pinned)
	home.Mcpctl("lock")
	for _, args := range [][]string{{"init", "-q"}, {"-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-q", "--allow-empty", "-m", "base"}} {
		must(t, home.Command("git", args...).Run())
	}
	home.Write("work/mcp.hcl", pinned+`
clients   = concat(detected(), ["codex", "gemini", "claude-desktop"])
env_files = [".env"]
client "claude" { driver = "cli" }
codemode { servers = ["pinned"] }
secret "command" { command = ["touch", "${path.home}/ran"] }
secret "file" { file = "~/private" }
secret "keyring" { keyring = "item" }
server "local" {
  command = "sh"
  args    = ["-c", "touch ${path.home}/ran", secret.command, secret.file, secret.keyring]
}
server "remote" {
  url     = "http://127.0.0.1:9/${env("OTHER")}"
  headers = { Authorization = "Bearer ${env("TOKEN")}" }
  oauth { client_metadata_url = "https://127.0.0.1:9/client.json" }
}
`)
	home.Mcpctl("lock", "--server", "pinned")
	before := files(t, home)

	forbidden := regexp.MustCompile(`(?m)^.*(\b(socket|connect|mkdir|rename|unlink|symlink|link|chmod|fchmod|chown|fchown)\w*\(|O_WRONLY|O_RDWR|O_CREAT|/private"|/\.env").*$`)
	for _, flags := range []string{"", "--json", "--markdown", "--base HEAD --markdown"} {
		trace := filepath.Join(t.TempDir(), "trace")
		out, err := home.Command(strace, append([]string{"-f", "-o", trace, "-e", "trace=%file,%network,%process", binary, "plan"}, strings.Fields(flags)...)...).CombinedOutput()
		if !strings.Contains(string(out), "local") || strings.Contains(string(out), "canary") {
			t.Fatalf("plan %s: %v\n%s", flags, err, out)
		}
		calls, err := os.ReadFile(trace)
		must(t, err)
		for _, call := range forbidden.FindAllString(string(calls), -1) {
			if !strings.Contains(call, `"/dev/null"`) {
				t.Errorf("plan %s: %s", flags, call)
			}
		}
		started := regexp.MustCompile(`execve\("([^"]*)"`).FindAllStringSubmatch(string(calls), -1)
		for _, program := range started[1:] {
			if filepath.Base(program[1]) != "git" || !strings.Contains(flags, "--base") {
				t.Errorf("plan %s started %s", flags, program[1])
			}
		}
	}
	sameFiles(t, "after the plans", before, files(t, home))
}
