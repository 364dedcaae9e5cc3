package bridge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	patience   = 20 * time.Second
	helloLine  = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"test","version":"1"}}}`
	readyLine  = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	modernMeta = `"_meta":{"` + metaVersion + `":"2026-07-28","` + metaCapabilities + `":{},"` + metaClient + `":{"name":"test","version":"1"}}`
	greeting   = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"fake","version":"7"}}`
)

// wire is a message as the tests see it, decoded without the package's own parser.
type wire struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *RPCError
	line   string
}

func parseWire(data []byte) (m wire, err error) {
	err = json.Unmarshal(data, &m)
	m.line = string(data)
	return m, err
}

func (m wire) param(key string) string {
	var params map[string]any
	_ = json.Unmarshal(m.Params, &params)
	text, _ := params[key].(string)
	return text
}

func (m wire) answer(result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, result)
}

func requestLine(id any, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":%q,"params":{%s}}`, id, method, params)
}

func cancelLine(id any) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%v,"reason":"bored"}}`, id)
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// client is the stdio side of a running relay.
type client struct {
	t       *testing.T
	stdin   io.WriteCloser
	answers chan wire
	// incoming holds the requests and notifications.
	incoming chan wire
	log      syncBuffer
	cancel   context.CancelFunc
	result   chan error
	lastID   int
}

func startRelay(t *testing.T, endpoint Endpoint, options Options) *client {
	stdin, toRelay := io.Pipe()
	fromRelay, stdout := io.Pipe()
	ctx, cancel := context.WithCancel(context.Background())
	c := &client{t: t, stdin: toRelay, answers: make(chan wire, 1000), incoming: make(chan wire, 10000), cancel: cancel, result: make(chan error, 1), lastID: 100}
	options.Log = &c.log
	go func() {
		c.result <- Relay(ctx, stdin, stdout, endpoint, options)
		stdin.Close()
		stdout.Close()
	}()
	read := make(chan struct{})
	go func() {
		defer close(read)
		defer close(c.answers)
		lines := bufio.NewScanner(fromRelay)
		lines.Buffer(nil, 32<<20)
		for lines.Scan() {
			if m, err := parseWire(lines.Bytes()); err != nil {
				t.Errorf("stdout has %.100q", lines.Text())
			} else if m.Method == "" {
				c.answers <- m
			} else {
				c.incoming <- m
			}
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-read
	})
	return c
}

func connected(t *testing.T, endpoint Endpoint, options Options) *client {
	t.Helper()
	c := startRelay(t, endpoint, options)
	c.send(helloLine, readyLine)
	if reply := c.next(); reply.Error != nil {
		t.Fatalf("initialize: %s", reply.line)
	}
	return c
}

func (c *client) send(lines ...string) {
	for _, line := range lines {
		_, _ = io.WriteString(c.stdin, line+"\n") // A relay that has ended shows in what comes back.
	}
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func (c *client) next() wire {
	c.t.Helper()
	return receive(c.t, c.answers)
}

func (c *client) expect(method string) wire {
	c.t.Helper()
	for {
		if m := receive(c.t, c.incoming); m.Method == method {
			return m
		}
	}
}

func (c *client) ask(method, params string) wire {
	c.t.Helper()
	c.lastID++
	c.send(requestLine(c.lastID, method, params))
	reply := c.next()
	if string(reply.ID) != fmt.Sprint(c.lastID) {
		c.t.Fatalf("request %d got %.200q", c.lastID, reply.line)
	}
	return reply
}

func (c *client) call(tool string) wire {
	c.t.Helper()
	return c.ask("tools/call", fmt.Sprintf(`"name":%q,"arguments":{}`, tool))
}

// finish ends the input, and checks that no answer is left over.
func (c *client) finish() error {
	c.t.Helper()
	c.stdin.Close()
	err := receive(c.t, c.result)
	for extra := range c.answers {
		c.t.Errorf("extra answer %.200s", extra.line)
	}
	return err
}

func (c *client) mustFinish() {
	c.t.Helper()
	if err := c.finish(); err != nil {
		c.t.Errorf("relay: %v", err)
	}
}

func wantResult(t *testing.T, reply wire, parts ...string) {
	t.Helper()
	if reply.Result == nil {
		t.Fatalf("want a result, got %.300q", reply.line)
	}
	wantText(t, string(reply.Result), parts...)
}

func wantError(t *testing.T, reply wire, code int64, parts ...string) {
	t.Helper()
	if reply.Error == nil || reply.Error.Code != code {
		t.Fatalf("want error %d, got %.300q", code, reply.line)
	}
	wantText(t, reply.Error.Message+string(reply.Error.Data), parts...)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.400q lacks %q", text, part)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func serve(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

// exchange is one HTTP request to a fake server.
type exchange struct {
	wire
	w http.ResponseWriter
	r *http.Request
}

func (x exchange) json(status int, body string) {
	x.w.Header().Set("Content-Type", "application/json; charset=utf-8")
	x.w.WriteHeader(status)
	_, _ = io.WriteString(x.w, body)
}

func (x exchange) stream(text string) {
	x.w.Header().Set("Content-Type", eventStream)
	_, _ = io.WriteString(x.w, text)
	x.w.(http.Flusher).Flush()
}

// fake is a legacy Streamable HTTP server with sessions.
type fake struct {
	*httptest.Server
	// session is the only one that is valid, so raising it expires all that were given out.
	session atomic.Int32
	// seen has a line for each request: its method or HTTP verb, and its session.
	seen syncBuffer
}

// newFake gives each request to script first, which reports whether it has dealt with it.
func newFake(t *testing.T, script func(exchange) bool) *fake {
	f := &fake{}
	f.Server = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		x := exchange{w: w, r: r}
		if x.wire, _ = parseWire(body); r.Method != http.MethodPost {
			x.Method = r.Method
		}
		fmt.Fprintf(&f.seen, "%s %s\n", x.Method, r.Header.Get(headerSession))
		switch {
		case script != nil && script(x):
		case x.Method == "initialize":
			w.Header().Set(headerSession, fmt.Sprint("s", f.session.Add(1)))
			x.json(200, x.answer(greeting))
		case r.Header.Get(headerSession) == "":
			x.json(400, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Server not initialized"}}`)
		case r.Header.Get(headerSession) != fmt.Sprint("s", f.session.Load()):
			w.WriteHeader(404)
		case r.Method != http.MethodPost:
			w.WriteHeader(405)
		case x.ID == nil || x.Method == "":
			w.WriteHeader(202)
		default:
			x.json(200, x.answer(`{"got":`+x.line+`}`))
		}
	}))
	return f
}

func (f *fake) endpoint() Endpoint { return Endpoint{URL: f.URL + "/mcp"} }

func (f *fake) count(method string) int { return strings.Count("\n"+f.seen.String(), "\n"+method+" ") }
