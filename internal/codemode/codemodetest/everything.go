package codemodetest

import (
	"net"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"mcpctl/internal/testenv"
)

// Everything is the reference server's package.
const Everything = "@modelcontextprotocol/server-everything@2026.8.31"

// onLoopback is loaded before the server, which would listen on every interface.
const onLoopback = `data:text/javascript,import { Server } from "node:net";
const { listen } = Server.prototype;
Server.prototype.listen = function (port, done) { return listen.call(this, port, "127.0.0.1", done); };`

// StartEverything runs Everything's program over HTTP until the test ends, and returns its URL.
func StartEverything(t testing.TB, program string) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	free.Close()
	cmd := exec.CommandContext(t.Context(), filepath.Join(testenv.Node(t), "node"), "--import", onLoopback, program, "streamableHttp")
	cmd.Env = testenv.Env(t, t.TempDir(), "PORT="+port)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			connection.Close()
			return "http://" + address + "/mcp"
		}
	}
	t.Fatal("server-everything did not start to listen")
	return ""
}
