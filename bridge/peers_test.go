package bridge

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const roleVariable = "BRIDGE_TEST_ROLE"

// TestMain lets the test binary stand in for a local server.
func TestMain(m *testing.M) {
	switch role := os.Getenv(roleVariable); role {
	case "":
		os.Exit(m.Run())
	case "dual", "legacy", "modern":
		_ = sdkServer(role).Run(context.Background(), &mcp.StdioTransport{})
	case "sleeper":
		signal.Ignore(syscall.SIGTERM)
		time.Sleep(time.Minute)
	default:
		scriptedProgram(role)
	}
}

func program(role string) Endpoint {
	self, _ := os.Executable()
	return Endpoint{Program: &Program{Path: self, Env: []string{roleVariable + "=" + role, "GORACE=atexit_sleep_ms=0"}}}
}

// scriptedProgram is a legacy server that misbehaves in the way that its role or a tool's name says.
func scriptedProgram(role string) {
	fmt.Println("Server starting...")
	fmt.Println(`{"level":"info","id":0,"method":"GET"}`)
	var order []string
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		m, _ := parseWire(lines.Bytes())
		order = append(order, m.param("name"))
		switch {
		case role == "broken":
			os.Exit(3)
		case m.Method == "server/discover" && role == "strict":
			os.Exit(1)
		case m.Method == "server/discover" || m.ID == nil || role == "mute" || m.param("name") == "hang":
		case m.Method == "initialize":
			fmt.Println(m.answer(greeting))
		case m.param("name") == "crash":
			os.Exit(42)
		case m.param("name") == "huge":
			fmt.Printf(`{"result":{"text":"%s"},"jsonrpc":"2.0","id":%s}`+"\n", strings.Repeat("x", 17<<20), m.ID)
		case m.param("name") == "nan":
			fmt.Println(m.answer(`{"value":NaN}`))
		case m.param("name") == "round":
			fmt.Println(`{"jsonrpc":"2.0","id":9007199254740992,"result":{}}`)
		case m.param("name") == "spawn":
			signal.Ignore(syscall.SIGTERM)
			sleeper := exec.Command(os.Args[0])
			sleeper.Env, sleeper.Stdout, sleeper.Stderr = program("sleeper").Program.Env, os.Stdout, os.Stderr
			_ = sleeper.Start()
			fmt.Println(m.answer(`{}`))
			time.Sleep(time.Minute)
		default:
			fmt.Println(m.answer(fmt.Sprintf(`{"order":%q,"env":%d}`, strings.Join(order, " "), len(os.Environ()))))
		}
	}
}

type echoInput struct {
	Text string `json:"text,omitempty"`
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// sdkServer is the official SDK's server, speaking the "legacy" or "modern" era, or "dual".
func sdkServer(era string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1.2"}, &mcp.ServerOptions{
		Instructions: "be kind", PageSize: 2,
		SupportedProtocolVersions: map[string][]string{"legacy": {legacyVersion}, "modern": {modernVersion}}[era],
		SubscribeHandler:          func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler:        func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	add := func(name string, run func(context.Context, *mcp.CallToolRequest, echoInput) *mcp.CallToolResult) {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(ctx context.Context, request *mcp.CallToolRequest, in echoInput) (*mcp.CallToolResult, any, error) {
			return run(ctx, request, in), nil, nil
		})
	}
	echo := func(_ context.Context, _ *mcp.CallToolRequest, in echoInput) *mcp.CallToolResult {
		return textResult(in.Text)
	}
	add("echo", echo)
	add("grow", func(context.Context, *mcp.CallToolRequest, echoInput) *mcp.CallToolResult {
		add("grown", echo)
		return textResult("done")
	})
	add("touch", func(ctx context.Context, _ *mcp.CallToolRequest, _ echoInput) *mcp.CallToolResult {
		return textResult(fmt.Sprint(server.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: "test://note"})))
	})
	add("ask", func(_ context.Context, request *mcp.CallToolRequest, _ echoInput) *mcp.CallToolResult {
		if answer, ok := request.Params.InputResponses["who"].(*mcp.ElicitResult); ok {
			return textResult(fmt.Sprint(request.Params.RequestState, " ", answer.Content["name"]))
		}
		schema := map[string]any{"type": "object", "properties": map[string]any{"name": map[string]any{"type": "string"}}}
		return &mcp.CallToolResult{RequestState: "hello", InputRequests: mcp.InputRequestMap{"who": &mcp.ElicitParams{Message: "who?", RequestedSchema: schema}}}
	})
	// wait tells of its start through a new tool, and hands its cancellation to the next call of ended.
	ended := make(chan struct{}, 10)
	add("wait", func(ctx context.Context, _ *mcp.CallToolRequest, _ echoInput) *mcp.CallToolResult {
		add("waiting", echo)
		<-ctx.Done()
		ended <- struct{}{}
		return textResult("too late")
	})
	add("ended", func(context.Context, *mcp.CallToolRequest, echoInput) *mcp.CallToolResult {
		return textResult(fmt.Sprint(waitFor(ended, patience/2)))
	})
	server.AddResource(&mcp.Resource{Name: "note", URI: "test://note"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "noted"}}}, nil
	})
	return server
}

// sdkHandler serves a new SDK server over a transport: "http", "json", "sse" or "ws".
func sdkHandler(transport, era string) http.Handler {
	server := sdkServer(era)
	get := func(*http.Request) *mcp.Server { return server }
	switch transport {
	case "sse":
		return mcp.NewSSEHandler(get, nil)
	case "ws":
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"mcp"}})
			if err != nil {
				return
			}
			defer func() { _ = socket.CloseNow() }()
			stream := websocket.NetConn(r.Context(), socket, websocket.MessageText)
			_ = server.Run(r.Context(), &mcp.IOTransport{Reader: socketLines(r.Context(), socket), Writer: stream})
		})
	}
	return mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{
		Stateless: era != "legacy", JSONResponse: transport == "json", PropagateRequestCancellation: true,
	})
}

func socketLines(ctx context.Context, socket *websocket.Conn) io.ReadCloser {
	lines, w := io.Pipe()
	go func() {
		defer w.Close()
		for _, data, err := socket.Read(ctx); err == nil; _, data, err = socket.Read(ctx) {
			_, _ = w.Write(append(data, '\n'))
		}
	}()
	return lines
}

// sdkEndpoint also knows "stdio", and "fallback" for an SSE server that is not declared as one.
func sdkEndpoint(t *testing.T, transport, era string) Endpoint {
	if transport == "stdio" {
		return program(era)
	}
	return endpointAt(serve(t, sdkHandler(strings.Replace(transport, "fallback", "sse", 1), era)).URL, transport)
}

func endpointAt(url, transport string) Endpoint {
	switch transport {
	case "ws":
		return Endpoint{URL: "ws" + strings.TrimPrefix(url, "http")}
	case "sse":
		return Endpoint{URL: url, Transport: SSE}
	}
	return Endpoint{URL: url}
}

// eachPeer runs a test, in parallel, on each "transport/era".
func eachPeer(t *testing.T, peers string, test func(t *testing.T, transport, era string)) {
	t.Parallel()
	for peer := range strings.FieldsSeq(peers) {
		t.Run(peer, func(t *testing.T) {
			t.Parallel()
			transport, era, _ := strings.Cut(peer, "/")
			test(t, transport, era)
		})
	}
}

const everyPeer = "http/legacy json/legacy sse/legacy fallback/legacy ws/legacy stdio/legacy http/modern ws/modern stdio/modern"
