package probe

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// HTTP is the probe as a Streamable HTTP server. It answers on every path.
type HTTP struct {
	// URL has no path.
	URL string

	mu       sync.Mutex
	requests []*http.Request
}

// NewHTTP starts a probe on loopback, until the test ends.
func NewHTTP(t testing.TB) *HTTP {
	p := &HTTP{}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

func (p *HTTP) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	p.mu.Lock()
	p.requests = append(p.requests, r.Clone(r.Context()))
	p.mu.Unlock()
	reply := answer(body)
	if reply == "" {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, reply) // A client that has left needs no answer.
}

// Requests returns the messages posted so far, and fails the test if there are none.
func (p *HTTP) Requests(t testing.TB) []*http.Request {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.requests) == 0 {
		t.Fatal("no client reached the HTTP probe")
	}
	return slices.Clone(p.requests)
}
