package server_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcpctl/internal/recall"
	rt "mcpctl/internal/recall/recalltest"
	"mcpctl/internal/recall/server"
)

func start(t *testing.T, options server.Options) (*rt.Replica, rt.Client) {
	replica := rt.Serve(t, rt.Open(t, rt.SQLite(t)), options)
	return replica, replica.Client(t, "team", "p", recall.Read, recall.Write)
}

var routes = []struct {
	method, path string
	lacking      recall.Scope
}{
	{"POST", "/v1/mcp", recall.Write}, {"POST", "/v1/search", recall.Write}, {"POST", "/v1/context", recall.Write},
	{"POST", "/v1/recent", recall.Write}, {"GET", "/v1/projects", recall.Write},
	{"POST", "/v1/memories", recall.Read}, {"DELETE", "/v1/memories/x", recall.Read}, {"POST", "/v1/keys", recall.Read},
}

func TestEveryRouteHasEveryGuard(t *testing.T) {
	replica, c := start(t, server.Options{})
	_, expired, err := replica.Service.IssueKey(t.Context(), recall.Operator("team"), recall.Grant{Expires: time.Now()})
	rt.Must(t, err)
	revoked := replica.Client(t, "team", "")
	_, err = replica.Store.RevokeKey(t.Context(), revoked.ID, recall.Operator("").Record(recall.ActionRevokeKey, ""))
	rt.Must(t, err)
	large := strings.Repeat(" ", server.MaxBody+1)

	for _, r := range routes {
		for key, want := range map[string]string{"": "no key", "mcr_'\"": "unknown", expired: "expired", revoked.Key: "revoked"} {
			answer := rt.Client{URL: c.URL, Key: key}.Do(t, 401, r.method, r.path, "{}")
			rt.Contains(t, answer.Body, want)
			rt.Contains(t, answer.Header.Get("WWW-Authenticate"), "Bearer realm=")
		}
		rt.Contains(t, replica.Client(t, "team", "", r.lacking).Do(t, 403, r.method, r.path, "{}").Header.Get("WWW-Authenticate"), "insufficient_scope")
		c.Do(t, 403, r.method, r.path, "{}", "Origin", "https://elsewhere.example")
		c.Do(t, 413, r.method, r.path, large, "Expect", "100-continue")
		c.Do(t, 413, r.method, r.path, io.MultiReader(strings.NewReader(large)))
		for _, method := range []string{"GET", "POST", "DELETE", "PUT", "PATCH", "HEAD", "OPTIONS"} {
			if method != r.method {
				rt.Equal(t, "Allow", c.Do(t, 405, method, r.path, nil).Header.Get("Allow"), r.method)
			}
		}
	}
	outcomes := map[string]int{}
	for _, record := range replica.Audit(t, "") {
		outcomes[record.Outcome]++
	}
	delete(outcomes, recall.Served)
	rt.Equal(t, "audited refusals", outcomes, map[string]int{"unauthorized": 4 * len(routes), "forbidden": 2 * len(routes), "too_large": 2 * len(routes)})

	anonymous := rt.Client{URL: c.URL}
	c.Do(t, 200, "POST", "/v1/recent", large[3:]+"{}")
	anonymous.Do(t, 200, "POST", "/v1/recent", nil, "X-Api-Key", c.Key)
	anonymous.Do(t, 200, "POST", "/v1/recent", nil, "Authorization", "bearer  "+c.Key)
	anonymous.Do(t, 401, "POST", "/v1/recent?key="+c.Key, nil)
	anonymous.Do(t, 200, "GET", "/healthz", nil)
	anonymous.Do(t, 404, "GET", "/.well-known/oauth-protected-resource", nil)
}

func TestRefusalDoesNotWaitForTheBody(t *testing.T) {
	_, c := start(t, server.Options{})
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.URL, "http://"))
	rt.Must(t, err)
	defer conn.Close()
	rt.Must(t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	fmt.Fprint(conn, "POST /v1/memories HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n")
	status, err := bufio.NewReader(conn).ReadString('\n')
	rt.Must(t, err)
	rt.Contains(t, status, "401")
}

func TestCORS(t *testing.T) {
	origin, err := server.ParseOrigin("https://App.example:443/")
	rt.Must(t, err)
	_, c := start(t, server.Options{Origins: []string{origin}})
	anonymous := rt.Client{URL: c.URL}
	for _, r := range routes {
		header := anonymous.Do(t, 204, "OPTIONS", r.path, nil, "Origin", "https://app.example", "Access-Control-Request-Method", r.method).Header
		rt.Equal(t, "allowed", header.Get("Access-Control-Allow-Origin")+" "+header.Get("Access-Control-Allow-Methods"), "https://app.example "+r.method)
		rt.Contains(t, header.Get("Access-Control-Allow-Headers"), "Authorization", "Content-Type", "Mcp-Protocol-Version", "Mcp-Method", "Mcp-Name")
		for _, other := range []string{"https://app.example.evil.example", "http://app.example", "null"} {
			header := anonymous.Do(t, 403, "OPTIONS", r.path, nil, "Origin", other, "Access-Control-Request-Method", r.method).Header
			rt.Equal(t, other, header.Get("Access-Control-Allow-Origin"), "")
		}
		rt.Equal(t, "a page can read its 401", anonymous.Do(t, 401, r.method, r.path, nil, "Origin", origin).Header.Get("Access-Control-Allow-Origin"), origin)
	}
	c.Do(t, 200, "POST", server.MCPPath, rt.ToolCall(1, "recent", nil), "Origin", origin)
	for _, bad := range []string{"*", "null", "app.example", "https://*.example", "https://app.example/path"} {
		_, err := server.ParseOrigin(bad)
		rt.Equal(t, bad+" is refused", err != nil, true)
	}
}

func TestRate(t *testing.T) {
	replica, c := start(t, server.Options{Rate: 3})
	for _, way := range rt.Ways {
		rt.Equal(t, way, c.Call(t, way, "recent", rt.Object{}).Status, 200)
	}
	for _, r := range routes {
		if wait, _ := strconv.Atoi(c.Do(t, 429, r.method, r.path, nil).Header.Get("Retry-After")); wait < 1 || wait > 20 {
			t.Fatalf("Retry-After is %d", wait)
		}
	}
	rt.Equal(t, "audited", replica.Audit(t, c.ID)[3].Outcome, "rate_limited")

	other := replica.Client(t, "team", "p")
	batch := []rt.Object{rt.ToolCall(1, "recent", nil), rt.ToolCall(2, "context", rt.Object{"query": "x"}), rt.ToolCall(3, "recent", nil)}
	rt.Equal(t, "results in a batch", strings.Count(other.Do(t, 200, "POST", server.MCPPath, batch).Body, `"structuredContent":{"observations":[]`), 3)
	other.Do(t, 429, "POST", "/v1/recent", nil)
	replica.Client(t, "team", "p").Do(t, 413, "POST", server.MCPPath, "["+strings.Repeat("{},", 16)+"{}]")
}

// brokenStore fails where it is told to.
type brokenStore struct {
	recall.Store
	broken atomic.Value
	freed  chan struct{}
}

var errInternal = errors.New("relation recall_x at 10.0.0.5 is on fire")

func (s *brokenStore) AddAudit(ctx context.Context, records []recall.AuditRecord) error {
	switch s.broken.Load() {
	case "audit":
		return errInternal
	case "stuck audit":
		<-s.freed
	}
	return s.Store.AddAudit(ctx, records)
}

func (s *brokenStore) Recent(ctx context.Context, project recall.Bounds, limit int) ([]recall.Observation, error) {
	switch s.broken.Load() {
	case "read":
		return nil, errInternal
	case "stuck":
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return s.Store.Recent(ctx, project, limit)
}

func TestStorageFailureServesAndRevealsNothing(t *testing.T) {
	store := &brokenStore{Store: rt.Open(t, rt.SQLite(t)), freed: make(chan struct{})}
	replica := rt.Serve(t, store, server.Options{})
	c := replica.Client(t, "team", "p", recall.Read, recall.Write)
	c.Remember(t, "", "precious")
	const body = `{"code":"unavailable","error":"the memory is unavailable","hint":"try again later"}` + "\n"
	for broken, tools := range map[string][]string{"audit": {"recent", "search", "context"}, "read": {"recent"}} {
		store.broken.Store(broken)
		for _, tool := range tools {
			rt.Equal(t, "REST", c.Do(t, 503, "POST", "/v1/"+tool, `{"query":"precious"}`).Body, body)
			for _, way := range rt.Ways[1:] {
				answer := c.Call(t, way, tool, rt.Object{"query": "precious"})
				rt.Equal(t, way, answer.Code+": "+answer.Body, "tool_error: the memory is unavailable; try again later")
			}
		}
	}
	rt.Contains(t, replica.Log.String(), errInternal.Error())
	store.broken.Store("audit")
	c.Do(t, 503, "GET", "/v1/projects", nil)

	store.broken.Store("stuck")
	hasty := c.At(rt.Serve(t, store, server.Options{Timeout: 300 * time.Millisecond}))
	for _, way := range rt.Ways {
		rt.Contains(t, hasty.Call(t, way, "recent", nil).Body, "the memory is unavailable")
	}
	store.broken.Store("stuck audit")
	hasty.Do(t, 503, "POST", "/v1/recent", "{}")
	hasty.Key = "unknown"
	hasty.Do(t, 401, "POST", "/v1/recent", "{}")
	close(store.freed)

	// Not 401, which would make clients throw a good key away.
	rt.Must(t, store.Close())
	rt.Equal(t, "without a database", c.Do(t, 503, "POST", server.MCPPath, "{}").Body, body)
	rt.Equal(t, "health", c.Do(t, 503, "GET", "/healthz", nil).Body, body)
}

func TestSlowClientsTimeOut(t *testing.T) {
	replica, c := start(t, server.Options{})
	contents := rt.Numbered("%d"+strings.Repeat(" ", 60_000), 50)
	c.Remember(t, "", contents...)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rt.Must(t, err)
	var log rt.Log
	impatient := server.New(replica.Service, slog.New(slog.NewJSONHandler(&log, nil)), server.Options{Timeout: 500 * time.Millisecond})
	go func() { _ = impatient.Serve(t.Context(), listener, nil) }()
	send := func(text string) net.Conn {
		conn, err := net.Dial("tcp", listener.Addr().String())
		rt.Must(t, err)
		t.Cleanup(func() { conn.Close() })
		rt.Must(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
		fmt.Fprint(conn, text)
		return conn
	}
	head := " HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer " + c.Key + "\r\n"
	const reads = 20
	deaf := send(strings.Repeat("POST /v1/recent"+head+"Content-Length: 12\r\n\r\n"+`{"limit":50}`, reads))
	for conn, want := range map[net.Conn]string{
		send(""):                    "",
		send("POST /v1/mcp" + head): "",
		send("POST /v1/mcp" + head + "Content-Length: 9\r\n\r\n{"): "408 Request Timeout",
		send("GET /healthz" + head + "\r\n"):                       "200 OK",
	} {
		answer, err := io.ReadAll(conn)
		rt.Must(t, err)
		rt.Contains(t, string(answer), want)
	}
	// A client that does not read holds its request for the write timeout, and is then cut off.
	log.Await(t, `"route":"/v1/recent".*"micros":\d{7}`)
	received, _ := io.Copy(io.Discard, deaf)
	rt.Equal(t, "cut off", received < reads*50*60_000, true)
}
