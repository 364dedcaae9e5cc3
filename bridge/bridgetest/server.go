// Package bridgetest puts a bridge under load. Its server and client do as little as they
// can, so that what a soak or a benchmark measures is the bridge.
package bridgetest

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
)

// Flavor is a way in which a server speaks.
type Flavor string

// The flavors.
const (
	JSON      Flavor = "http-json" // Streamable HTTP with sessions and JSON replies
	Stream    Flavor = "http-sse"  // the same with an event stream for each reply
	Modern    Flavor = "http-2026" // Streamable HTTP that has only the modern era
	SSE       Flavor = "sse"       // HTTP+SSE
	WebSocket Flavor = "ws"
	Stdio     Flavor = "stdio" // see ServeIfChild
)

// LargeText is what the tool "large" returns: 4 MiB with escapes and wide characters.
var LargeText = sync.OnceValue(func() string {
	const line = "2027-01-04 WARN \"größe\" of 表 is past its limit\n"
	return strings.Repeat(line, 4<<20/len(line))
})

var largeJSON = sync.OnceValue(func() []byte {
	quoted, _ := json.Marshal(LargeText()) // Strings always encode.
	return quoted
})

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name      string
		Arguments struct{ Text json.RawMessage }
	}
}

// answer is nil for a notification. The tool "echo" returns its argument "text".
func (r request) answer(flavor Flavor) []byte {
	outcome, text, rest := `"error":{"code":-32601,"message":"no such method"}`, []byte(nil), ""
	switch {
	case r.ID == nil:
		return nil
	case r.Method == "initialize" && flavor != Modern:
		outcome = `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"echo","version":"1"}}`
	case r.Method == "server/discover" && flavor == Modern:
		outcome = `"result":{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"ttlMs":0,"cacheScope":"public"}`
	case r.Method == "tools/call":
		outcome, text, rest = `"result":{"resultType":"complete","content":[{"type":"text","text":`, r.Params.Arguments.Text, "}]}"
		if r.Params.Name == "large" {
			text = largeJSON()
		}
	}
	head := `{"jsonrpc":"2.0","id":` + string(r.ID) + "," + outcome
	return append(append(append(make([]byte, 0, len(head)+len(text)+8), head...), text...), rest+"}"...)
}

// parse takes what is not JSON for a notification, and so leaves its sender waiting.
func parse(data []byte) (r request) {
	_ = json.Unmarshal(data, &r)
	return r
}

// Server is a remote server on loopback.
type Server struct {
	URL    string
	flavor Flavor
	// conns is a set of net.Conn. sessions maps an id to its HTTP+SSE stream, if it has one.
	conns, sessions sync.Map
}

// NewServer starts a server that lasts as long as the test.
func NewServer(t testing.TB, flavor Flavor) *Server {
	s := &Server{flavor: flavor}
	handler := s.streamable
	switch flavor {
	case SSE:
		handler = s.legacySSE
	case WebSocket:
		handler = s.webSocket
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(handler))
	server.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			s.conns.Store(conn, nil)
		case http.StateClosed:
			s.conns.Delete(conn)
		}
	}
	server.Start()
	t.Cleanup(func() {
		s.Restart()
		server.Close()
	})
	if s.URL = server.URL + "/mcp"; flavor == WebSocket {
		s.URL = "ws" + strings.TrimPrefix(s.URL, "http")
	}
	return s
}

// Restart forgets every session and cuts every connection.
func (s *Server) Restart() {
	s.sessions.Clear()
	for conn := range s.conns.Range {
		s.conns.Delete(conn)
		conn.(net.Conn).Close()
	}
}

func (s *Server) streamable(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m := parse(body)
	_, known := s.sessions.Load(r.Header.Get("Mcp-Session-Id"))
	switch {
	case r.URL.Path != "/mcp":
		w.WriteHeader(http.StatusNotFound)
		return
	case s.flavor == Modern && r.Method == http.MethodPost:
	case m.Method == "initialize":
		session := rand.Text()
		s.sessions.Store(session, nil)
		w.Header().Set("Mcp-Session-Id", session)
	case r.Header.Get("Mcp-Session-Id") == "":
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	case !known:
		w.WriteHeader(http.StatusNotFound)
		return
	case r.Method == http.MethodGet:
		sendEvent(w, "ping", []byte("{}"))
		<-r.Context().Done()
		return
	}
	switch answer := m.answer(s.flavor); {
	case answer == nil:
		w.WriteHeader(http.StatusAccepted)
	case s.flavor == Stream:
		sendEvent(w, "message", answer)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
		_, _ = w.Write(answer)
	}
}

func sendEvent(w http.ResponseWriter, name string, data []byte) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, "event: "+name+"\ndata: ")
	_, _ = w.Write(data)
	_, _ = io.WriteString(w, "\n\n")
	w.(http.Flusher).Flush()
}

type eventStream struct {
	answers chan []byte
	ended   <-chan struct{}
}

func (s *Server) legacySSE(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && r.URL.Path == "/mcp" {
		session, stream := rand.Text(), eventStream{make(chan []byte), r.Context().Done()}
		s.sessions.Store(session, stream)
		defer s.sessions.Delete(session)
		sendEvent(w, "endpoint", []byte("/messages?"+session))
		for {
			select {
			case answer := <-stream.answers:
				sendEvent(w, "message", answer)
			case <-stream.ended:
				return
			}
		}
	}
	stream, known := s.sessions.Load(r.URL.RawQuery)
	if !known {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	body, _ := io.ReadAll(r.Body)
	if answer := parse(body).answer(SSE); answer != nil {
		select {
		case stream.(eventStream).answers <- answer:
		case <-stream.(eventStream).ended:
		}
	}
	w.WriteHeader(http.StatusAccepted)
}

func (s *Server) webSocket(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"mcp"}})
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	ctx := context.Background() // Closing the connection ends a read.
	for _, data, err := socket.Read(ctx); err == nil; _, data, err = socket.Read(ctx) {
		if answer := parse(data).answer(WebSocket); answer != nil {
			_ = socket.Write(ctx, websocket.MessageText, answer) // The next read fails too.
		}
	}
}

// ChildVariable makes a test binary the Stdio server, if it is in its environment.
const ChildVariable = "BRIDGETEST_CHILD=1"

// ServeIfChild is for TestMain. If ChildVariable is set it does not return, and the tool
// "crash" ends the process.
func ServeIfChild() {
	if name, _, _ := strings.Cut(ChildVariable, "="); os.Getenv(name) == "" {
		return
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		m := parse(lines.Bytes())
		if m.Params.Name == "crash" {
			os.Exit(1)
		}
		if answer := m.answer(Stdio); answer != nil {
			_, _ = os.Stdout.Write(append(answer, '\n'))
		}
	}
	os.Exit(0)
}
