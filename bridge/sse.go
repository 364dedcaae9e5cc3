package bridge

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"mcpctl/bridge/internal/frame"
	"mcpctl/internal/fault"
)

// endpointWait is how long an HTTP+SSE stream may take to say where messages go.
const endpointWait = 5 * time.Second

// sseLink is the HTTP+SSE transport, which is older than the modern era.
type sseLink struct{ *streamLink }

func newSSELink(remote *remote, down *downstream) sseLink {
	return sseLink{newStreamLink(down, remote.dialSSE)}
}

func (l sseLink) call(ctx context.Context, request *message) (*message, error) {
	if request.method == methodDiscover {
		return nil, &fault.Error{Code: ServerError, Err: &RPCError{
			Code: codeNoMethod, Message: "mcpctl: a server on the HTTP+SSE transport needs the client to start with initialize",
		}}
	}
	return l.streamLink.call(ctx, request)
}

type sseConn struct {
	remote *remote
	events *frame.EventReader
	post   *url.URL
	cancel context.CancelFunc
}

func (r *remote) dialSSE(ctx context.Context) (_ conn, err error) {
	stream, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	defer func() {
		if err != nil {
			if cancel(); ctx.Err() != nil {
				err = interrupted(ctx)
			}
		}
	}()
	response, err := r.openEvents(stream, http.Header{}, nil) //nolint:bodyclose // Cancelling the stream closes it.
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(endpointWait, cancel).Stop()
	c := &sseConn{remote: r, events: frame.NewEventReader(response.Body, new(frame.Position)), cancel: cancel}
	event, err := c.next("endpoint")
	if err != nil {
		return nil, BadReply.Errorf("the event stream of %s names no endpoint", r.origin)
	}
	// The endpoint is sent our credentials.
	if c.post, err = response.Request.URL.Parse(string(frame.Trim(event.Data))); err != nil || originOf(c.post) != r.origin {
		return nil, BadReply.Errorf("the event stream of %s names an endpoint on another origin", r.origin)
	}
	return c, nil
}

func (c *sseConn) next(name string) (frame.Frame, error) {
	for {
		if event, err := c.events.Next(); err != nil || event.Name == name {
			return event.Frame, err
		}
	}
}

func (c *sseConn) read() (frame.Frame, error) {
	f, err := c.next("message")
	if err != nil {
		return f, c.remote.networkError(context.Background(), "lost the event stream of "+c.remote.origin, err)
	}
	return f, nil
}

func (c *sseConn) write(ctx context.Context, data []byte) error {
	passTurn(ctx) // Some servers accept a message only when they have handled it.
	header := http.Header{"Content-Type": {"application/json"}}
	response, err := c.remote.do(ctx, outgoing{method: http.MethodPost, url: c.post, header: header, body: data})
	if err == nil {
		discard(response)
	}
	return err
}

func (c *sseConn) close() error {
	c.cancel()
	return nil
}

// fallback is Streamable HTTP until a handshake shows that the server has only HTTP+SSE.
type fallback struct {
	streamable upstream
	sse        sseLink
	useSSE     atomic.Bool
}

func newFallback(streamable upstream, sse sseLink) *fallback {
	return &fallback{streamable: streamable, sse: sse}
}

func (f *fallback) chosen() upstream {
	if f.useSSE.Load() {
		return f.sse
	}
	return f.streamable
}

func (f *fallback) call(ctx context.Context, request *message) (*message, error) {
	reply, err := f.chosen().call(ctx, request)
	if request.method != methodInitialize || f.useSSE.Load() || !notUnderstood(err) {
		return reply, err
	}
	if _, dialErr := f.sse.connect(ctx, request); dialErr != nil {
		if hasCode(dialErr, NeedsSignIn) || hasCode(dialErr, BadReply) && rpcCode(err) == 0 && httpStatus(err) != http.StatusBadRequest {
			return nil, dialErr
		}
		return nil, err
	}
	f.useSSE.Store(true)
	return f.sse.call(ctx, request)
}

func (f *fallback) send(ctx context.Context, m *message) error { return f.chosen().send(ctx, m) }

func (f *fallback) close() error { return errors.Join(f.streamable.close(), f.sse.close()) }
