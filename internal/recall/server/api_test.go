package server_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpctl/internal/recall"
	rt "mcpctl/internal/recall/recalltest"
	"mcpctl/internal/recall/server"
)

// proxied adds a key, and the Host that a reverse proxy on the same machine would pass on.
type proxied string

func (key proxied) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(key))
	r.Host = "recall.example"
	return http.DefaultTransport.RoundTrip(r)
}

func TestGoSDKClient(t *testing.T) {
	_, c := start(t, server.Options{})
	c.Remember(t, "", "We chose <PostgreSQL>")
	transport := &mcp.StreamableClientTransport{Endpoint: c.URL + server.MCPPath, HTTPClient: &http.Client{Transport: proxied(c.Key)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	rt.Must(t, err)
	defer session.Close()
	rt.Equal(t, "the protocol", session.InitializeResult().ProtocolVersion, "2026-07-28")
	list, err := session.ListTools(t.Context(), nil)
	rt.Must(t, err)
	rt.Equal(t, "the cache scope", list.CacheScope, "private")
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
		rt.Equal(t, "read-only", tool.Annotations.ReadOnlyHint && !*tool.Annotations.DestructiveHint, true)
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool.Name, Arguments: rt.Object{"query": "postgresql"}})
		rt.Must(t, err)
		rt.Contains(t, result.Content[0].(*mcp.TextContent).Text, "We chose <PostgreSQL>")
		encoded, _ := json.Marshal(tool.OutputSchema)
		var schema jsonschema.Schema
		rt.Must(t, json.Unmarshal(encoded, &schema))
		resolved, err := schema.Resolve(nil)
		rt.Must(t, err)
		rt.Must(t, resolved.Validate(result.StructuredContent))
	}
	rt.Equal(t, "tools", names, []string{"context", "recent", "search"})
}

func TestOlderProtocolsAreStateless(t *testing.T) {
	_, c := start(t, server.Options{})
	for _, version := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"} {
		answer := c.Do(t, 200, "POST", server.MCPPath, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"`+version+`","capabilities":{},"clientInfo":{"name":"x","version":"1"}}}`)
		rt.Contains(t, answer.Body, `"protocolVersion":"`+version)
		rt.Equal(t, "the session", answer.Header.Get("Mcp-Session-Id"), "")
		c.Do(t, 202, "POST", server.MCPPath, `{"jsonrpc":"2.0","method":"notifications/initialized"}`, "Mcp-Protocol-Version", version)
		rt.Contains(t, c.Do(t, 200, "POST", server.MCPPath, rt.ToolCall(2, "recent", nil), "Mcp-Protocol-Version", version).Body, `"observations":[]`)
	}
	c.Do(t, 400, "POST", server.MCPPath, "not JSON")
	rt.Contains(t, c.Do(t, 200, "POST", server.MCPPath, rt.ToolCall(1, "forget", nil)).Body, "unknown tool")
}

func TestLimitsAreClamped(t *testing.T) {
	_, c := start(t, server.Options{})
	c.Remember(t, "", rt.Numbered("note %d", 120)...)
	for tool, limits := range map[string][2]int{"search": {20, 100}, "context": {10, 50}, "recent": {20, 100}} {
		usual, most := limits[0], limits[1]
		for given, want := range map[string]int{"null": usual, `"7"`: usual, "true": usual, "7": 7, "7.9": 7, "0": 1, "-3": 1, "101": most, "1e300": most} {
			for _, way := range rt.Ways {
				rt.Equal(t, tool+" "+given, len(c.Call(t, way, tool, rt.Object{"query": "note", "limit": json.RawMessage(given)}).Observations), want)
			}
		}
	}
}

func TestContextKeepsToItsBudget(t *testing.T) {
	_, c := start(t, server.Options{})
	long := "cat " + strings.Repeat("x", 40_000)
	c.Remember(t, "", "cat two", long, "cat één")
	for _, test := range []struct {
		budget    any
		want      string
		truncated bool
	}{
		{nil, "cat één\n\ncat two", true},
		{1e9, "cat één\n\n" + long + "\n\ncat two", false},
		{17, "cat één", true},
		{7, "cat é", true},
	} {
		answer := c.Call(t, "legacy", "context", rt.Object{"query": "cat", "maxBytes": test.budget})
		rt.Equal(t, "the text", answer.Context, test.want)
		rt.Equal(t, "truncated", answer.Truncated, test.truncated)
	}
	rt.Contains(t, c.Call(t, "rest", "context", rt.Object{"query": "dog"}).Body, `{"observations":[],"context":"","truncated":false}`)
}

func TestBadBodies(t *testing.T) {
	_, c := start(t, server.Options{})
	for _, test := range []struct {
		status           int
		path, body, want string
	}{
		{400, "search", `{"query":" "}`, "query is missing"},
		{400, "search", `{"query":5}`, "query cannot be a JSON number"},
		{400, "keys", `{"scopes":[1]}`, `"scopes[0] cannot be a JSON number`},
		{400, "memories", `{"memories":[{"content":"x"},{"content":1}]}`, `"memories[1].content cannot be a JSON number`},
		{400, "search", `[]`, "expected a JSON object"},
		{400, "search", `{"query":"` + strings.Repeat("x", 5000) + `"}`, "longer than 4096"},
		{400, "memories", ``, "content is missing"},
		{400, "memories", `[]`, "the batch is empty"},
		{400, "memories", `{"content":"x"`, "cannot read the JSON"},
		{400, "memories", `{"content":"x"}{"content":"y"}`, "more after"},
		{400, "memories", `{"content":"x","teamId":"other"}`, "unknown field"},
		{400, "memories", `{"content":"x","memories":[{"content":"y"}]}`, "no field but memories"},
		{400, "memories", "{\"content\":\"caf\xe9\"}", "not UTF-8"},
		{400, "memories", `{"content":"x","kind":"a\nb"}`, "control character"},
		{400, "memories", `{"content":"x","metadata":[]}`, "must be a JSON object"},
		{400, "memories", `{"content":"x","metadata":{"a":1e999}}`, "out of range"},
		{400, "memories", `{"content":"x","metadata":{"a":` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + `}}`, "nested"},
		{413, "memories", `{"content":"` + strings.Repeat("x", recall.MaxContent+1) + `"}`, "content is longer"},
		{413, "memories", `{"content":"x","metadata":{"a":"` + strings.Repeat("x", recall.MaxMetadata) + `"}}`, "metadata is longer"},
		{413, "memories", "[" + strings.Repeat(`{"content":"x"},`, recall.MaxBatch) + "{}]", "at most 1000"},
		{400, "keys", `{"scopes":["*"]}`, "a scope is either"},
		{400, "keys", `{"project":"p"}`, "unknown field"},
		{400, "keys", `{"projectId":""}`, "projectId is empty"},
		{400, "keys", `{"expiresInDays":0}`, "above 0"},
		{400, "keys", `{"expiresInDays":366}`, "at most 365"},
	} {
		rt.Contains(t, c.Do(t, test.status, "POST", "/v1/"+test.path, test.body).Body, test.want)
	}
	c.Do(t, 201, "POST", server.MemoriesPath, "\ufeff{\r\n\"content\": \"from Windows\"\r\n}\r\n")
	rt.Equal(t, "stored", rt.Contents(c.Call(t, "rest", "recent", nil).Observations), []string{"from Windows"})
}

func TestIssuedKeyDoesNotOutliveItsIssuer(t *testing.T) {
	replica, _ := start(t, server.Options{URL: "https://recall.example"})
	issuer, secret, err := replica.Service.IssueKey(t.Context(), recall.Operator("team"),
		recall.Grant{Scopes: []recall.Scope{recall.Read, recall.Write}, Expires: time.Now().Add(48 * time.Hour)})
	rt.Must(t, err)
	c := rt.Client{URL: replica.URL, Key: secret}
	for _, body := range []string{``, `{"expiresInDays":30}`} {
		answer := c.Do(t, 201, "POST", "/v1/keys", body)
		rt.Equal(t, "the grant", answer.Grant, recall.Grant{Bounds: issuer.Bounds, Scopes: []recall.Scope{recall.Read}, Expires: issuer.Expires})
		rt.Equal(t, "the hash", answer.Hash, "")
		rt.Contains(t, answer.Body, `"apiKey":"`+answer.Secret, `"mcpUrl":"https://recall.example/v1/mcp"`)
	}
	rt.Equal(t, "a shorter life", time.Until(c.Do(t, 201, "POST", "/v1/keys", `{"expiresInDays":1}`).Expires).Round(time.Hour), 24*time.Hour)
}
