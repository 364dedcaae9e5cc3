//go:build e2e

package bridge

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpctl/bridge/bridgetest"
	"mcpctl/internal/testenv"
)

const patience = time.Minute

// The reference server, over both of its remote transports. Fixed ports are free in a namespace of our own.
func TestServerEverything(t *testing.T) {
	everything := testenv.NPMProgram(t, "@modelcontextprotocol/server-everything@2026.8.31", "mcp-server-everything")
	testenv.Offline(t, func() {
		mcpctl := testenv.Build(t, "cmd/mcpctl")
		for _, way := range []struct{ mode, port, path, transport string }{
			{"streamableHttp", "3001", "/mcp", "http"}, {"sse", "3002", "/sse", "sse"}, {"sse", "3003", "/sse", "http"},
		} {
			t.Run(way.mode+" as "+way.transport, func(t *testing.T) {
				stop := serve(t, everything, way.mode, way.port)
				c := spawn(t, mcpctl, nil, "--url", "http://127.0.0.1:"+way.port+way.path, "--transport", way.transport)
				_, err := c.Greet(`{"sampling":{}}`)
				must(t, err)
				useFeatures(t, c)

				// A call that the server dies under fails alone, and the next finds the new server.
				failed := make(chan error)
				go func() {
					_, err := c.Ask("tools/call", `{"name":"trigger-long-running-operation","arguments":{"duration":600,"steps":6000},"_meta":{"progressToken":"doomed"}}`)
					failed <- err
				}()
				await(t, c, "notifications/progress", "doomed")
				stop()
				if err := <-failed; !strings.HasPrefix(fmt.Sprint(err), "mcpctl: ") {
					t.Errorf("the call that was cut gave %v", err)
				}
				serve(t, everything, way.mode, way.port)
				ask(t, c, "tools/call", `{"name":"echo","arguments":{"message":"again"}}`, "Echo: again")
				// The subscription was made in the old session.
				ask(t, c, "tools/call", `{"name":"toggle-subscriber-updates","arguments":{}}`, "Started")
				await(t, c, "notifications/resources/updated", resource)
				must(t, c.Close())
			})
		}
	})
}

const resource = "demo://resource/dynamic/text/1"

func useFeatures(t *testing.T, c *bridgetest.Client) {
	ask(t, c, "tools/list", "{}", `"get-sum"`)
	ask(t, c, "prompts/get", `{"name":"simple-prompt"}`, `"messages"`)
	ask(t, c, "resources/read", `{"uri":"`+resource+`"}`, "Resource 1")
	ask(t, c, "resources/subscribe", `{"uri":"`+resource+`"}`, "{}")
	ask(t, c, "tools/call", `{"name":"get-tiny-image","arguments":{}}`, "image/png")

	var calls sync.WaitGroup
	for i := range 20 {
		text := fmt.Sprintf(`é \"call\"\n%d.`, i)
		calls.Go(func() { ask(t, c, "tools/call", `{"name":"echo","arguments":{"message":"`+text+`"}}`, text) })
	}
	calls.Go(func() {
		ask(t, c, "tools/call", `{"name":"trigger-sampling-request","arguments":{"prompt":"riddle"}}`, "a towel")
	})
	defer calls.Wait()
	question := await(t, c, "sampling/createMessage", "riddle")
	must(t, c.Send(`"id":%s,"result":{"role":"assistant","model":"none","content":{"type":"text","text":"a towel"}}`, question.ID))

	// The client would object to an answer to this one.
	must(t, c.Send(`"id":"unwanted","method":"tools/call","params":{"name":"trigger-long-running-operation","arguments":{"duration":600,"steps":6000},"_meta":{"progressToken":"unwanted"}}`))
	await(t, c, "notifications/progress", "unwanted")
	must(t, c.Send(`"method":"notifications/cancelled","params":{"requestId":"unwanted"}`))
}

func serve(t *testing.T, everything, mode, port string) (stop func()) {
	server := exec.Command(everything, mode)
	server.Env = testenv.Env(t, t.TempDir(), "PORT="+port)
	must(t, server.Start())
	stop = func() { _, _ = server.Process.Kill(), server.Wait() }
	t.Cleanup(stop)
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err == nil {
			conn.Close()
			return stop
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func spawn(t *testing.T, mcpctl string, env []string, args ...string) *bridgetest.Client {
	cmd := exec.Command(mcpctl, append([]string{"run"}, args...)...)
	cmd.Env = append([]string{"HOME=" + t.TempDir()}, env...)
	return bridgetest.Spawn(t, cmd)
}

func ask(t *testing.T, c *bridgetest.Client, method, params, want string) {
	t.Helper()
	if answer, err := c.Ask(method, params); err != nil || !strings.Contains(string(answer.Result), want) {
		t.Errorf("%s %s gave %.300s and %v, want %s", method, params, answer.Result, err, want)
	}
}

// await skips to a request or notification of the server's that holds a text.
func await(t *testing.T, c *bridgetest.Client, method, text string) bridgetest.Message {
	t.Helper()
	for late := time.After(patience); ; {
		select {
		case m := <-c.Incoming:
			if m.Method == method && strings.Contains(string(m.Params), text) {
				return m
			}
		case <-late:
			t.Fatalf("no %s with %s", method, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
