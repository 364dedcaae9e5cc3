// Package recalltest holds the suite that every recall.Store must pass, and the means to run
// the server, its clients and PostgreSQL in tests and benchmarks.
package recalltest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"mcpctl/internal/recall"
	"mcpctl/internal/recall/server"
	"mcpctl/internal/recall/sqlstore"
)

// TypeScriptSDK is the real client, and the benchmark's baseline.
const TypeScriptSDK = "@modelcontextprotocol/sdk@1.32.3"

// T is what testing and rapid have in common.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Must ends the test on an error.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Equal ends the test unless got is want.
func Equal[V any](t T, what string, got, want V) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// Contains ends the test unless text has every part.
func Contains(t T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

// SQLite returns the path for a new database, with characters that mean something in a URI.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "a b#%41&+é", "recall.db") }

// Open opens a store until the test ends.
func Open(t testing.TB, location string) recall.Store {
	t.Helper()
	store, err := sqlstore.Open(context.Background(), location, true)
	Must(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

// Replica is a server in this process.
type Replica struct {
	URL     string
	Store   recall.Store
	Service *recall.Service
	Log     Log
}

// Serve starts a Replica on store.
func Serve(t testing.TB, store recall.Store, options server.Options) *Replica {
	r := &Replica{Store: store}
	log := slog.New(slog.NewJSONHandler(&r.Log, nil))
	r.Service = recall.NewService(store, log)
	running := httptest.NewServer(server.New(r.Service, log, options))
	t.Cleanup(running.Close)
	r.URL = running.URL
	return r
}

// Client returns a client with a new key.
func (r *Replica) Client(t T, team, project string, scopes ...recall.Scope) Client {
	t.Helper()
	key, secret, err := r.Service.IssueKey(context.Background(), recall.Operator(team), recall.Grant{Project: project, Scopes: scopes})
	Must(t, err)
	return Client{URL: r.URL, ID: key.ID, Key: secret}
}

// Audit returns the records of one key, oldest first.
func (r *Replica) Audit(t T, keyID string) []recall.AuditRecord {
	t.Helper()
	records, err := r.Store.Audit(context.Background(), recall.AuditFilter{KeyID: keyID})
	Must(t, err)
	return records
}

// Client calls a server with a key.
type Client struct {
	URL, ID, Key string
	// HTTP is http.DefaultClient if nil.
	HTTP *http.Client
}

// Object is a JSON object.
type Object = map[string]any

// Answer has the fields of every answer.
type Answer struct {
	Status int         `json:"-"`
	Header http.Header `json:"-"`
	Body   string      `json:"-"`

	server.Remembered
	server.NewKey
	Code, Context string
	Truncated     bool
	Observations  []recall.Observation
	Projects      []string
	KnownProjects []string
}

// Try sends body, a reader, a string or a value for JSON. Headers are names and values in turn.
func (c Client) Try(method, path string, body any, headers ...string) (Answer, error) {
	reader, isReader := body.(io.Reader)
	if text, isText := body.(string); isText {
		reader = strings.NewReader(text)
	} else if !isReader && body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return Answer{}, err
		}
		reader = strings.NewReader(string(encoded))
	}
	request, err := http.NewRequest(method, c.URL+path, reader)
	if err != nil {
		return Answer{}, err
	}
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	answer := Answer{Status: response.StatusCode, Header: response.Header, Body: string(text)}
	if err == nil && strings.HasPrefix(answer.Body, "{") && !strings.HasPrefix(answer.Body, `{"jsonrpc"`) {
		err = json.Unmarshal(text, &answer)
	}
	return answer, err
}

// Do is Try for a request that must get this status.
func (c Client) Do(t T, status int, method, path string, body any, headers ...string) Answer {
	t.Helper()
	answer, err := c.Try(method, path, body, headers...)
	Must(t, err)
	if answer.Status != status {
		t.Fatalf("%s %s: got %d %.500s, want %d", method, path, answer.Status, answer.Body, status)
	}
	return answer
}

// Remember stores contents in one batch.
func (c Client) Remember(t T, project string, contents ...string) []recall.Observation {
	t.Helper()
	var batch []Object
	for _, content := range contents {
		batch = append(batch, Object{"projectId": project, "content": content})
	}
	return c.Do(t, http.StatusCreated, "POST", server.MemoriesPath, batch).Memories
}

// Ways are the ways to call a tool.
var Ways = []string{"rest", "legacy", "modern"}

// ToolCall is the JSON-RPC message that calls a tool.
func ToolCall(id int, tool string, args Object) Object {
	return Object{"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": Object{"name": tool, "arguments": args}}
}

// Call calls a tool in one of the Ways. A tool error comes back with the Code "tool_error".
func (c Client) Call(t T, way, tool string, args Object) Answer {
	t.Helper()
	message, headers := ToolCall(1, tool, args), []string{"Mcp-Protocol-Version", "2025-11-25"}
	switch way {
	case "rest":
		answer, err := c.Try("POST", "/v1/"+tool, args)
		Must(t, err)
		return answer
	case "modern":
		const prefix = "io.modelcontextprotocol/"
		message["params"].(Object)["_meta"] = Object{prefix + "protocolVersion": "2026-07-28", prefix + "clientCapabilities": Object{}, prefix + "clientInfo": Object{"name": "test", "version": "1"}}
		headers = []string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", tool}
	}
	answer, err := c.Try("POST", server.MCPPath, message, headers...)
	Must(t, err)
	if answer.Status != http.StatusOK {
		return answer
	}
	var rpc struct {
		Result struct {
			IsError           bool
			Content           []struct{ Text string }
			StructuredContent Answer
		}
	}
	if err := json.Unmarshal([]byte(answer.Body), &rpc); err != nil || len(rpc.Result.Content) != 1 {
		t.Fatalf("%s is no tool's result: %v", answer.Body, err)
	}
	if answer.Body = rpc.Result.Content[0].Text; rpc.Result.IsError {
		answer.Code = "tool_error"
		return answer
	}
	Must(t, json.Unmarshal([]byte(answer.Body), &answer))
	Equal(t, "the structured result and the text", IDs(rpc.Result.StructuredContent.Observations), IDs(answer.Observations))
	return answer
}

// IDs lists the ids of observations.
func IDs(observations []recall.Observation) (ids []string) {
	for _, o := range observations {
		ids = append(ids, o.ID)
	}
	return ids
}

// Contents lists the contents of observations.
func Contents(observations []recall.Observation) (contents []string) {
	for _, o := range observations {
		contents = append(contents, o.Content)
	}
	return contents
}

// Numbered returns count texts, from a format with one %d.
func Numbered(format string, count int) []string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = fmt.Sprintf(format, i)
	}
	return texts
}
