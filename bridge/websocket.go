package bridge

import (
	"context"
	"net/http"

	"github.com/coder/websocket"

	"mcpctl/bridge/internal/frame"
)

type webSocketConn struct {
	remote *remote
	socket *websocket.Conn
}

// upgrader makes the library's opening request as one of ours, with the same credentials,
// redirects and errors.
type upgrader struct {
	remote *remote
	err    error
}

func (u *upgrader) RoundTrip(request *http.Request) (response *http.Response, _ error) {
	response, u.err = u.remote.do(request.Context(), outgoing{method: http.MethodGet, header: request.Header})
	return response, u.err
}

func (r *remote) dialWebSocket(ctx context.Context) (conn, error) {
	upgrader := &upgrader{remote: r}
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: upgrader}, Subprotocols: []string{"mcp"}}
	// Given only the origin, the library cannot quote the rest of the URL in an error.
	socket, _, err := websocket.Dial(ctx, r.origin, options) //nolint:bodyclose // The socket owns the body.
	if upgrader.err != nil {
		return nil, upgrader.err
	}
	if err != nil {
		return nil, r.networkError(ctx, "cannot open a WebSocket to "+r.origin, err)
	}
	socket.SetReadLimit(-1) // Its own limit would end the connection, and not just one request.
	return &webSocketConn{remote: r, socket: socket}, nil
}

func (c *webSocketConn) read() (f frame.Frame, err error) {
	_, body, err := c.socket.Reader(context.Background())
	if err == nil {
		f, err = frame.Read(body)
	}
	return f, c.explain(err)
}

// write ignores its context, as cancelling a write would close the socket for every request.
func (c *webSocketConn) write(_ context.Context, data []byte) error {
	return c.explain(c.socket.Write(context.Background(), websocket.MessageText, data))
}

func (c *webSocketConn) explain(err error) error {
	if err == nil {
		return nil
	}
	return c.remote.networkError(context.Background(), "lost the WebSocket to "+c.remote.origin, err)
}

func (c *webSocketConn) close() error {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_ = c.socket.Close(websocket.StatusNormalClosure, "") // It is closed even if the server does not agree.
	}()
	waitFor(closed, farewell)
	return nil
}
