//go:build e2e && linux

package hardening

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"mcpctl/e2e/probe"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

const megabyte = 1 << 20

func nested(open, inner string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat("]", depth)
}

// padded fills the @ in text, so that it has size bytes.
func padded(text string, size int) string {
	return strings.Replace(text, "@", strings.Repeat("x", size-len(text)+1), 1)
}

// capped prepares a program with little processor time, and memory in MiB.
func capped(home *realclient.Home, memory int, argv ...string) *exec.Cmd {
	script := fmt.Sprintf(`ulimit -d %d && ulimit -t 20 && exec "$@"`, memory*1024)
	return home.Command("sh", append([]string{"-c", script, "sh"}, argv...)...)
}

// limit is an input just past a limit, and the refusal that it gets.
type limit struct {
	name, spec string
	// file holds text, padded to size. The refusal of a plan must name it.
	file, text string
	size       int64
	prepare    func(*testing.T, *realclient.Home)
	// command is plan, if it is not given.
	command, stdin string
	// memory is the cap in MiB where the usual one is too low.
	memory int
	want   string
	// survives is set where the refusal is an answer, and the command goes on.
	survives bool
}

// TestLimits goes just past each limit, with less memory and processor time than reading on would take.
func TestLimits(t *testing.T) {
	binary := testenv.Build(t, "cmd/mcpctl")
	for _, c := range slices.Concat(planLimits(), secretLimits(), messageLimits(t), pluginLimits()) {
		t.Run(c.name, func(t *testing.T) {
			home := realclient.NewHome(t, binary, "MCPCTL_KEYRING=off")
			home.Write("work/mcp.hcl", `clients = ["claude", "codex", "hermes"]`+"\n"+c.spec)
			if c.file != "" {
				home.Write(c.file, c.text)
			}
			if c.size > 0 {
				must(t, os.Truncate(filepath.Join(home.Dir, c.file), c.size))
			}
			if c.prepare != nil {
				c.prepare(t, home)
			}
			cmd := capped(home, max(c.memory, 200), append([]string{binary}, strings.Fields(cmp.Or(c.command, "plan"))...)...)
			cmd.Stdin = strings.NewReader(c.stdin)
			printed, err := cmd.CombinedOutput()
			out := string(printed)
			if (err == nil) != c.survives || !strings.Contains(out, c.want) || strings.Contains(out, "goroutine") {
				t.Errorf("got %v\n%.600s\nwant a refusal with %q", err, out, c.want)
			}
			if c.command == "" && !strings.Contains(out, filepath.Base(c.file)) {
				t.Errorf("the refusal does not name the file:\n%.600s", out)
			}
		})
	}
	t.Run("recall", recallLimits)
}

func planLimits() []limit {
	doubling := "locals {\n l0 = \"xxxxxxxx\"\n"
	for i := range 40 {
		doubling += fmt.Sprintf(" l%d = \"${local.l%d}${local.l%[2]d}\"\n", i+1, i)
	}
	return []limit{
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
	}
}

func secretLimits() []limit {
	const server = "\nserver \"s\" {\n command = \"true\"\n env = { A = %s }\n}"
	secret := func(source string) string { return `secret "a" { ` + source + " }" + fmt.Sprintf(server, "secret.a") }
	return []limit{
		{name: "env file", spec: `env_files = [".env"]` + fmt.Sprintf(server, `env("A")`), file: "work/.env", text: padded("A=@", megabyte+1), command: "run s", want: "1 MiB"},
		{name: "secret file", spec: secret(`file = "key"`), file: "work/key", text: padded("@", megabyte+1), command: "run s", want: "1 MiB"},
		{name: "secret command", spec: secret(`command = ["cat", "key"]`), file: "work/key", text: padded("@", megabyte+1), command: "run s", want: "1 MiB"},
		{name: "endless secret command", spec: secret(`command = ["yes"]`), command: "run s", want: "1 MiB"},
	}
}

func messageLimits(t *testing.T) []limit {
	const (
		edge       = 16 * megabyte
		initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}` + "\n"
	)
	request := padded(`{"jsonrpc":"2.0","id":2,"method":"ping","params":{"a":"@"}}`, edge+1) + "\n"
	reply := func(id string) string { return padded(`{"jsonrpc":"2.0","id":`+id+`,"result":{"a":"@"}}`, edge+1) }
	url := overstepping(t, reply)
	remote := fmt.Sprintf(`server "s" { url = "%s/redirects/5" }`, url)
	// A filter keeps the bridge between the client and a local server.
	local := "server \"s\" {\n command = \"sh\"\n args = [\"-c\", \"read line; cat reply; read line\"]\n tools { deny = [\"x\"] }\n}"
	return []limit{
		{name: "snippet", file: "work/a.json", size: edge + 1, command: "import --from a.json", want: "limit of 16 MiB"},
		{name: "snippet on stdin", stdin: padded("@", edge+1), command: "import --from -", want: "limit of 16 MiB"},
		{name: "call arguments", spec: remote, command: "call s hello -", stdin: padded(`{"a":"@"}`, edge+1), want: "over 16 MiB"},
		{name: "call arguments with their request", spec: remote, command: "call s hello -", stdin: padded(`{"a":"@"}`, edge), want: "larger than 16 MiB"},
		{name: "call --lines", spec: remote, command: "call s --lines", stdin: padded(`{"id":1,"method":"ping","params":{"a":"@"}}`, edge+1), want: "larger than 16 MiB", survives: true},
		{name: "request", spec: remote, command: "run s", stdin: initialize + request, want: `"id":2,"error":{"code":-32600`, survives: true},
		{name: "reply in a body", command: "run --url " + url + "/body", stdin: initialize, want: "answer: message is larger than 16 MiB"},
		{name: "reply in an event", command: "run --url " + url + "/event", stdin: initialize, want: "answer: message is larger than 16 MiB"},
		{name: "reply on a WebSocket", command: "run --url ws" + strings.TrimPrefix(url, "http") + "/socket", stdin: initialize, want: "answer: message is larger than 16 MiB"},
		{name: "reply in a line", spec: local, file: "work/reply", text: reply("1") + "\n", command: "run s", stdin: initialize, want: "answer: message is larger than 16 MiB"},
		{name: "redirects", command: "run --url " + url + "/redirects/6", stdin: initialize, want: "more than 5 times"},
	}
}

// overstepping starts a server that sends reply in each framing, and that is a probe after some redirects.
func overstepping(t *testing.T, reply func(id string) string) (url string) {
	routes := http.NewServeMux()
	send := func(kind, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			_, _ = io.WriteString(w, body) // The client hangs up at its limit.
		}
	}
	routes.Handle("/body", send("application/json", reply("1")))
	routes.Handle("/event", send("text/event-stream", "data: "+reply("1")+"\n\n"))
	routes.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"mcp"}})
		if err != nil {
			return
		}
		defer socket.CloseNow() //nolint:errcheck // The client has left.
		for err == nil {
			var request struct{ ID json.RawMessage }
			if err = wsjson.Read(r.Context(), socket, &request); err == nil {
				err = socket.Write(r.Context(), websocket.MessageText, []byte(reply(string(request.ID))))
			}
		}
	})
	routes.Handle("/redirects/0", &probe.HTTP{})
	routes.HandleFunc("/redirects/{left}", func(w http.ResponseWriter, r *http.Request) {
		left, _ := strconv.Atoi(r.PathValue("left"))
		http.Redirect(w, r, strconv.Itoa(left-1), http.StatusTemporaryRedirect)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL
}

func pluginLimits() []limit {
	const folder, repository, want = `plugin "p" { path = "./p" }`, `plugin "p" { git = "./p" }`, "more than 50000 files or 256 MiB"
	// Hard links are far quicker to make than files.
	multiply := func(t *testing.T, home *realclient.Home) {
		for i := range 50_000 {
			must(t, os.Link(home.Work+"/p/a", fmt.Sprint(home.Work, "/p/", i)))
		}
	}
	commit := func(t *testing.T, home *realclient.Home) {
		must(t, home.Command("sh", "-c", "cd p && git init -q && git add . && git -c user.name=t -c user.email=t@example.com -c maintenance.auto=false commit -qm a").Run())
	}
	return []limit{
		{name: "plugin files", spec: folder, file: "work/p/a", prepare: multiply, command: "lock", want: want},
		{name: "plugin bytes", spec: folder, file: "work/p/a", size: 256*megabyte + 1, command: "lock", want: want},
		// git holds the whole file as it fetches, before mcpctl sees its size.
		{name: "plugin bytes in git", spec: repository, file: "work/p/a", size: 256*megabyte + 1, prepare: commit, memory: 1024, command: "lock", want: want},
	}
}
