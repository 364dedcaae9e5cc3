package server

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpctl/internal/recall"
)

// MCPPath is where clients connect.
const MCPPath = "/v1/mcp"

// maxRPCBatch bounds the JSON-RPC batches of protocol 2025-03-26, whose calls run at once.
const maxRPCBatch = 16

// exchange is what a tool finds in its context, under exchangeKey.
type exchange struct {
	request *request
	answer  splicer
}

type exchangeKey struct{}

func (s *Server) mcpHandler() handler {
	// One server for all: its lists are the same for every key, and a call finds its caller in its context.
	server := mcp.NewServer(&mcp.Implementation{Name: "mcpctl-recall", Version: s.Version}, &mcp.ServerOptions{
		Instructions: "The team's shared memory. Search it for earlier decisions and gotchas before working on a project.",
		// The tools never change, so no client needs to hold a stream open.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	for _, t := range []tool{searchTool, contextTool, recentTool} {
		server.AddTool(t.definition(), s.toolHandler(t))
	}
	transport := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, PropagateRequestCancellation: true,
		// It would refuse a reverse proxy on this host. The key and the origin check stop DNS rebinding.
		DisableLocalhostProtection: true,
	})
	return func(w http.ResponseWriter, r *request) error {
		if err := s.chargeBatch(w, r); err != nil {
			return s.refuse(r, err)
		}
		x := &exchange{request: r, answer: splicer{ResponseWriter: w}}
		inner := r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x))
		inner.Body = io.NopCloser(bytes.NewReader(r.body))
		transport.ServeHTTP(&x.answer, inner)
		x.answer.send()
		return nil
	}
}

// chargeBatch counts the further messages of a batch against the rate.
func (s *Server) chargeBatch(w http.ResponseWriter, r *request) error {
	if !isArray(r.body) {
		return nil
	}
	var batch []struct{}
	if err := decode(r.body, &batch, false); err != nil {
		return err
	}
	if len(batch) > maxRPCBatch {
		return recall.TooLarge.Errorf("a batch holds at most %d messages", maxRPCBatch)
	}
	return s.charge(w, r, max(len(batch)-1, 0))
}

func (s *Server) toolHandler(t tool) mcp.ToolHandler {
	return func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		x := ctx.Value(exchangeKey{}).(*exchange)
		result, err := s.call(x.request, t, call.Params.Arguments)
		if err != nil {
			_, problem := s.problem(err)
			message := strings.TrimSuffix(problem.Error+"; "+problem.Hint, "; ")
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: message}}}, nil
		}
		return x.answer.standIn(result)
	}
}
