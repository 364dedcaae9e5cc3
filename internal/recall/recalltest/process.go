package recalltest

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"mcpctl/internal/recall/server"
)

// ProcessSuite tests the program at path on a kind of store.
func ProcessSuite(t *testing.T, path string, database func(testing.TB) string) {
	t.Run("StartTogether", func(t *testing.T) { testStartTogether(t, Program{path, database(t)}) })
	t.Run("Kill", func(t *testing.T) { testKill(t, Program{path, database(t)}) })
	t.Run("Shutdown", func(t *testing.T) { testShutdown(t, Program{path, database(t)}) })
}

// Writer makes a key that reads and writes the project p of the team acme.
func (p Program) Writer(t testing.TB) Client {
	t.Helper()
	id, key := p.Key(t, "--team", "acme", "--project", "p", "--scope", "memories:read", "--scope", "memories:write")
	return Client{ID: id, Key: key}
}

func testStartTogether(t *testing.T, program Program) {
	replicas := []*Process{program.Serve(t), program.Serve(t), program.Serve(t), program.Serve(t)}
	c := program.Writer(t)
	for i, replica := range replicas {
		c.URL = replica.URL(t)
		c.Remember(t, "", "hello")
		Equal(t, "observations", len(c.Call(t, "modern", "recent", Object{}).Observations), i+1)
	}
	program.Run(t, "keys", "revoke", c.ID)
	for _, replica := range replicas {
		c.URL = replica.URL(t)
		c.Do(t, 401, "POST", "/v1/recent", nil)
	}
}

// testKill kills the server amid writes and reads. What was answered must be there, and audited.
func testKill(t *testing.T, program Program) {
	c := program.Writer(t)
	var mu sync.Mutex
	var written, asked []string
	for round := range 3 {
		process := program.Serve(t, "--rate", "0")
		c.URL = process.URL(t)
		var callers sync.WaitGroup
		for caller := range 6 {
			callers.Go(func() {
				for i := 0; ; i++ {
					word := fmt.Sprintf("w%dx%dx%d", round, caller, i)
					write, err := c.Try("POST", server.MemoriesPath, Object{"content": word})
					if err != nil || write.Status != 201 {
						return
					}
					read, err := c.Try("POST", "/v1/search", Object{"query": word})
					mu.Lock()
					if written = append(written, word); err == nil && read.Status == 200 {
						asked = append(asked, word)
					}
					if len(written) >= 40*(round+1) {
						_ = process.Process.Kill()
					}
					mu.Unlock()
				}
			})
		}
		callers.Wait()
		process.Kill()
	}
	Equal(t, "enough was written", len(written) >= 120, true)
	audit := program.Run(t, "audit", "--json", "--limit", "0")
	for _, word := range asked {
		Contains(t, audit, `"query":"`+word+`"`)
	}
	c.URL = program.Serve(t).URL(t)
	for _, word := range written {
		Equal(t, "after kill -9", Contents(c.Call(t, "rest", "search", Object{"query": word}).Observations), []string{word})
	}
}

func testShutdown(t *testing.T, program Program) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send SIGTERM")
	}
	c, process := program.Writer(t), program.Serve(t)
	conn, err := net.Dial("tcp", strings.TrimPrefix(process.URL(t), "http://"))
	Must(t, err)
	defer conn.Close()
	answers := bufio.NewReader(conn)
	expect := func(status int) {
		response, err := http.ReadResponse(answers, nil)
		Must(t, err)
		defer response.Body.Close()
		Equal(t, "the status", response.StatusCode, status)
	}
	const body = `{"content":"last words"}`
	fmt.Fprintf(conn, "POST /v1/memories HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", c.Key, len(body))
	expect(100)
	Must(t, process.Process.Signal(syscall.SIGTERM))
	process.Log.Await(t, "shutting down")
	fmt.Fprint(conn, body)
	expect(201)
	Must(t, process.Wait())
	Contains(t, program.Run(t, "export"), "last words")
	Contains(t, process.Log.String(), `"route":"/v1/memories","status":201,"key":"`+c.ID)
	Equal(t, "the log has the secret", strings.Contains(process.Log.String(), c.Key), false)
}
