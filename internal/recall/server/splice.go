package server

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// splicer takes results past the SDK, which would scan each twice more while it wraps them:
// a third of the time of a call. The SDK gets a random token in a result's place, and the
// result is put back in what it writes.
type splicer struct {
	http.ResponseWriter
	written []byte

	mu sync.Mutex
	// swaps are pairs of a token and what it stands for.
	swaps [][2][]byte
}

// standIn returns a tool's result that will hold value, both as it is and as text.
func (s *splicer) standIn(value any) (*mcp.CallToolResult, error) {
	structured, err := encode(value)
	if err != nil {
		return nil, err
	}
	text, err := encode(string(structured))
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	object := json.RawMessage(`{"` + token + `":0}`)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.swaps = append(s.swaps, [2][]byte{object, structured}, [2][]byte{[]byte(`"-` + token + `"`), text})
	return &mcp.CallToolResult{StructuredContent: object, Content: []mcp.Content{&mcp.TextContent{Text: "-" + token}}}, nil
}

func (s *splicer) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = append(s.written, data...)
	return len(data), nil
}

// send writes the answer, once the SDK is done.
func (s *splicer) send() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, swap := range s.swaps {
		s.written = bytes.Replace(s.written, swap[0], swap[1], 1)
	}
	_, _ = s.ResponseWriter.Write(s.written) // It fails when the client has gone.
}
