// Package codemodetest has a server that offers any schemas and gives any results, and finds the
// real tool sets.
package codemodetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"mcpctl/internal/testenv"
)

// Server serves at /NAME the tools, resources and prompts of the file NAME.json in Dir. A
// call's result is its argument "result", or else its parameters as text. The tool "meet"
// answers only once a second call of it is under way.
type Server struct {
	Dir string
	// Connections counts the handshakes.
	Connections atomic.Int32
	meeting     chan struct{}
}

// NewServer serves the files in dir.
func NewServer(dir string) *Server { return &Server{Dir: dir, meeting: make(chan struct{})} }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		ID     json.RawMessage
		Method string
		Params json.RawMessage
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	if request.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	outcome := `"error":{"code":-32601,"message":"no such method"}`
	if result := s.answer(r, request.Method, request.Params); result != "" {
		outcome = `"result":` + result
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, outcome)
}

func (s *Server) answer(r *http.Request, method string, raw json.RawMessage) string {
	var params struct {
		Name      string
		Arguments struct{ Result json.RawMessage }
	}
	_ = json.Unmarshal(raw, &params)
	switch list, isList := strings.CutSuffix(method, "/list"); {
	case method == "initialize":
		s.Connections.Add(1)
		return `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"test","version":"1"}}`
	case isList:
		var lists map[string]json.RawMessage
		content, _ := os.ReadFile(filepath.Join(s.Dir, path.Base(r.URL.Path)+".json"))
		if json.Unmarshal(content, &lists) != nil || lists[list] == nil {
			return ""
		}
		return fmt.Sprintf(`{%q:%s}`, list, lists[list])
	case method != "tools/call":
		return ""
	case params.Name == "meet":
		select {
		case s.meeting <- struct{}{}:
		case <-s.meeting:
		case <-r.Context().Done():
		}
	}
	if params.Arguments.Result != nil {
		return string(params.Arguments.Result)
	}
	text, _ := json.Marshal(string(raw))
	return fmt.Sprintf(`{"content":[{"type":"text","text":%s}]}`, text)
}

// Spec returns an mcp.hcl with code mode for the named servers of the Server at url.
func Spec(url string, names ...string) string {
	spec := "codemode {}\n"
	for _, name := range names {
		spec += fmt.Sprintf("server %q { url = %q }\n", name, url+"/"+name)
	}
	return spec
}

// Toolsets returns the lists of real servers beside the repository, by name. It skips the test
// if there are none.
func Toolsets(t testing.TB) map[string][]byte {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(testenv.Root(), "..", "shared", "toolsets", "*.json"))
	if len(files) == 0 {
		t.Skip("no ../shared/toolsets")
	}
	sets := map[string][]byte{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		sets[strings.TrimSuffix(filepath.Base(file), ".json")] = content
	}
	return sets
}
