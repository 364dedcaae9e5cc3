//go:build e2e && linux

package hardening

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

// recallLimits asks one capped server for exactly each limit, and for one more.
func recallLimits(t *testing.T) {
	binary := testenv.Build(t, "cmd/mcpctl-recall")
	home := realclient.NewHome(t, binary)
	var issued struct{ Key string }
	must(t, json.Unmarshal([]byte(home.Mcpctl("keys", "create", "--team", "t", "--scope", "memories:read", "--scope", "memories:write", "--json")), &issued))
	url := serveRecall(t, home, binary)

	list := func(item string) func(int) string {
		return func(n int) string {
			items := make([]string, n)
			for i := range items {
				items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
			}
			return "[" + strings.Join(items, ",") + "]"
		}
	}
	// filled repeats a piece in the place of the @.
	filled := func(text, piece string) func(int) string {
		return func(n int) string { return strings.Replace(text, "@", strings.Repeat(piece, n), 1) }
	}
	const memory = `{"projectId":"p","content":"c"`
	for _, c := range []struct {
		name, route string
		body        func(n int) string
		edge        int
		status      int
		want        string
	}{
		{"body", "memories", func(n int) string { return memory + strings.Repeat(" ", n-len(memory)-1) + "}" }, 4 * megabyte, 413, "4 MiB"},
		{"observations", "memories", list(memory + "}"), 1000, 413, "1000 observations"},
		{"messages", "mcp", list(`{"jsonrpc":"2.0","id":#,"method":"ping"}`), 16, 413, "16 messages"},
		{"content", "memories", filled(`{"projectId":"p","content":"@"}`, "x"), 64 << 10, 413, "65536 bytes"},
		{"metadata", "memories", func(n int) string { return memory + `,"metadata":` + padded(`{"a":"@"}`, n) + "}" }, 16 << 10, 413, "16384 bytes"},
		{"metadata depth", "memories", func(n int) string { return memory + `,"metadata":{"a":` + nested("[", "1", n-1) + "}}" }, 32, 400, "32 deep"},
		{"project", "memories", filled(`{"projectId":"@","content":"c"}`, "x"), 200, 400, "200 bytes"},
		{"kind", "memories", filled(memory+`,"kind":"@"}`, "x"), 200, 400, "200 bytes"},
		{"query", "search", filled(`{"projectId":"p","query":"@"}`, "x"), 4096, 400, "4096 bytes"},
		{"query words", "search", filled(`{"projectId":"p","query":"@"}`, "word "), 128, 400, "128 words"},
		{"days", "keys", func(n int) string { return fmt.Sprintf(`{"expiresInDays":%d}`, n) }, 365, 400, "at most 365"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if status, answer := post(t, url+"/v1/"+c.route, issued.Key, c.body(c.edge+1)); status != c.status || !strings.Contains(answer, c.want) {
				t.Errorf("past the edge: got %d %.300s\nwant %d with %q", status, answer, c.status, c.want)
			}
			if status, answer := post(t, url+"/v1/"+c.route, issued.Key, c.body(c.edge)); status >= 300 {
				t.Errorf("at the edge: got %d %.300s", status, answer)
			}
		})
	}
	t.Run("team", func(t *testing.T) {
		out, err := capped(home, recallMemory, binary, "keys", "create", "--team", padded("@", 201)).CombinedOutput()
		if err == nil || !strings.Contains(string(out), "200 bytes") {
			t.Errorf("got %v\n%.600s", err, out)
		}
	})
}

const recallMemory = 200

// serveRecall starts a capped server, which must last until the test ends.
func serveRecall(t *testing.T, home *realclient.Home, binary string) (url string) {
	server := capped(home, recallMemory, binary, "serve", "--listen", "127.0.0.1:0")
	pipe, err := server.StderrPipe()
	must(t, err)
	must(t, server.Start())
	log := bufio.NewReader(pipe)
	t.Cleanup(func() {
		must(t, server.Process.Signal(syscall.SIGTERM))
		rest, _ := io.ReadAll(log)
		if err := server.Wait(); err != nil {
			t.Errorf("the server ended with %v\n%s", err, rest)
		}
	})
	line, _ := log.ReadBytes('\n')
	var listening struct{ URL string }
	if json.Unmarshal(line, &listening) != nil || listening.URL == "" {
		t.Fatalf("the server did not start: %s", line)
	}
	return listening.URL
}

func post(t *testing.T, url, key, body string) (status int, answer string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	must(t, err)
	request.Header = http.Header{
		"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Expect": {"100-continue"}, // Else a refusal of the body's length would race with sending it.
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}
