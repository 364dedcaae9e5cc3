package bridge

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"sync"
	"time"

	"mcpctl/bridge/internal/frame"
	"mcpctl/bridge/internal/rawjson"
	"mcpctl/internal/fault"
)

const (
	// maxResumes is how many attempts in a row to resume a stream may bring nothing.
	maxResumes = 5
	// listenerWait is how long a handshake waits for the GET stream. A server drops the requests
	// that it makes before the stream is open, but some send no headers until their first event.
	listenerWait = 200 * time.Millisecond
	// briefDelay puts the GET stream off, so that a session of one quick call never opens it.
	briefDelay = 100 * time.Millisecond
	// farewell bounds each thing that is sent while closing.
	farewell = time.Second
)

// httpLink is the Streamable HTTP transport, in both eras.
type httpLink struct {
	remote    *remote
	down      *downstream
	board     *switchboard
	listeners *tasks
	notices   *tasks

	mu      sync.Mutex
	session *httpSession
	// modern is the version of the latest request, if that was modern.
	modern        string
	stopListening context.CancelFunc
}

// httpSession is what a legacy handshake agreed on. A server need not give it an id.
type httpSession struct {
	id, version string
	// origin issued the id. It differs from the endpoint's only after a redirect.
	origin string
}

func (s *httpSession) header() http.Header {
	header := http.Header{}
	if s != nil && s.version != "" {
		header.Set(headerVersion, s.version)
	}
	return header
}

func newHTTPLink(remote *remote, down *downstream) *httpLink {
	return &httpLink{remote: remote, down: down, board: newSwitchboard(down), listeners: newTasks(), notices: newTasks()}
}

// prepare chooses the era by the message itself, since one client may try both.
func (l *httpLink) prepare(m *message) outgoing {
	l.mu.Lock()
	defer l.mu.Unlock()
	version := m.version
	if m.isRequest() {
		l.modern = version
	} else if version == "" && m.method != "" && l.session == nil {
		version = l.modern
	}
	out := outgoing{method: http.MethodPost, body: m.raw}
	switch {
	case version != "":
		out.header = modernHeader(m, version)
	case m.method == methodInitialize:
		out.header, out.session = http.Header{}, &httpSession{}
	default:
		out.header, out.session = l.session.header(), l.session
	}
	out.header.Set("Content-Type", "application/json")
	out.header.Set("Accept", "application/json, "+eventStream)
	return out
}

func (l *httpLink) call(ctx context.Context, request *message) (*message, error) {
	return l.callWith(ctx, request, nil)
}

func (l *httpLink) callWith(ctx context.Context, request *message, header http.Header) (*message, error) {
	out := l.prepare(request)
	maps.Copy(out.header, header)
	passTurn(ctx)
	reply, err := l.board.call(ctx, request, func(ctx context.Context, w *waiter) error {
		return l.exchange(ctx, request, out, w)
	})
	switch {
	case request.version != "": // Closing the stream was the cancellation.
		if request.method != methodDiscover && notUnderstood(err) && (rpcCode(err) == 0 || rpcCode(err) == -32000) {
			l.down.log.printf("the server seems not to speak MCP %s; the client must start with initialize", request.version)
		}
	case request.method == methodInitialize && err == nil && !reply.failed():
		session := *out.session
		session.version = rawjson.ParseObject(reply.result()).Text("protocolVersion")
		l.mu.Lock()
		l.session = &session
		l.mu.Unlock()
	default:
		if notice := cancelNotice(ctx, request, err); notice != nil {
			l.notices.run(func(ctx context.Context) { _ = l.send(ctx, notice) }) // The client has moved on.
		}
	}
	return reply, err
}

// exchange posts a request and reads the response to its end. Its error counts only if the
// request has no answer by then.
func (l *httpLink) exchange(ctx context.Context, request *message, out outgoing, w *waiter) error {
	response, err := l.remote.do(ctx, out)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if request.method == methodInitialize && out.session != nil {
		*out.session = httpSession{id: response.Header.Get(headerSession), origin: originOf(response.Request.URL)}
	}
	if mediaType(response) == eventStream {
		var position frame.Position
		err := l.readEvents(response, &position, w)
		if request.version == "" && position.LastID != "" && !w.settled() && !errors.Is(err, frame.ErrTooLarge) {
			return l.resume(ctx, out.session, &position, w)
		}
		return l.cutShort(ctx, w, err)
	}
	body, err := frame.ReadBody(response.Body, response.ContentLength)
	if err != nil {
		return l.cutShort(ctx, w, err)
	}
	if l.board.receive(body, w); w.settled() {
		return nil
	}
	return BadReply.Errorf("%s answered HTTP %d without a JSON-RPC response to the request", l.remote.origin, response.StatusCode).
		WithHint("check that the URL is an MCP endpoint")
}

func (l *httpLink) cutShort(ctx context.Context, w *waiter, err error) error {
	switch {
	case w.settled():
		return nil
	case errors.Is(err, io.EOF):
		return Unreachable.Errorf("%s ended its response without an answer", l.remote.origin)
	}
	return l.remote.networkError(ctx, "the response from "+l.remote.origin+" broke off", err)
}

// readEvents returns only when the stream ends, and says how it did.
func (l *httpLink) readEvents(response *http.Response, position *frame.Position, asker *waiter) error {
	defer response.Body.Close()
	events := frame.NewEventReader(response.Body, position)
	defer events.Release()
	events.StopAtLimit = asker != nil
	for {
		event, err := events.Next()
		if err != nil {
			return err
		}
		if event.Name == "message" {
			l.board.receive(event.Frame, asker)
		}
	}
}

func (l *httpLink) openStream(ctx context.Context, session *httpSession, position *frame.Position) (*http.Response, error) {
	header := session.header()
	if position.LastID != "" {
		header.Set("Last-Event-ID", position.LastID)
	}
	return l.remote.openEvents(ctx, header, session)
}

// resume fetches the rest of a request's stream. The request itself is never posted again,
// as the server may have acted on it.
func (l *httpLink) resume(ctx context.Context, session *httpSession, position *frame.Position, w *waiter) error {
	var err error
	for failures := 0; failures < maxResumes; failures++ {
		if !sleep(ctx, max(position.Retry, backoff(failures))) {
			return interrupted(ctx)
		}
		before, start := position.LastID, time.Now()
		var response *http.Response
		if response, err = l.openStream(ctx, session, position); err != nil {
			if isFinal(err) {
				break
			}
			continue
		}
		ended := l.readEvents(response, position, w)
		if err = l.cutShort(ctx, w, ended); err == nil || errors.Is(ended, frame.ErrTooLarge) {
			return err
		}
		if position.LastID != before || time.Since(start) > steadyAfter {
			failures = -1
		}
	}
	// Not wrapped: were this taken for an expired session, the request would be sent twice.
	return &fault.Error{Code: Unreachable, Err: errors.New("the response broke off and could not be resumed: " + err.Error()), Hint: fault.From(err).Hint}
}

// isFinal reports whether opening a stream again would fail in the same way.
func isFinal(err error) bool {
	switch status := httpStatus(err); status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return false
	default:
		return status/100 == 4 || status == http.StatusNotImplemented || hasCode(err, BadReply)
	}
}

func (l *httpLink) send(ctx context.Context, m *message) error {
	out := l.prepare(m)
	passTurn(ctx)
	response, err := l.remote.do(ctx, out)
	if err == nil {
		discard(response)
	}
	if m.method == methodInitialized && out.session != nil && !errors.Is(err, errExpired) {
		if ctx.Value(briefKey{}) == nil {
			waitFor(l.startListening(out.session, 0), listenerWait)
		} else {
			l.startListening(out.session, briefDelay)
		}
	}
	return err
}

// briefKey marks the handshake of a client that takes no requests, and so need not wait for the GET stream.
type briefKey struct{}

// startListening replaces the GET stream. The channel closes once opening it has been tried.
func (l *httpLink) startListening(session *httpSession, delay time.Duration) <-chan struct{} {
	ctx, cancel := context.WithCancel(l.listeners.ctx)
	l.mu.Lock()
	if l.stopListening != nil {
		l.stopListening()
	}
	l.stopListening = cancel
	l.mu.Unlock()
	tried := make(chan struct{})
	l.listeners.run(func(context.Context) {
		if delay == 0 || sleep(ctx, delay) {
			l.listen(ctx, session, sync.OnceFunc(func() { close(tried) }))
		}
	})
	return tried
}

// listen keeps a session's GET stream open, on which the server speaks of its own accord.
func (l *httpLink) listen(ctx context.Context, session *httpSession, tried func()) {
	var position frame.Position
	opened := false
	for failures := 0; ; failures++ {
		before, start := position.LastID, time.Now()
		response, err := l.openStream(ctx, session, &position)
		tried()
		switch {
		case err == nil:
			opened = true
			_ = l.readEvents(response, &position, nil) // However it ended, it is opened again.
			if position.LastID != before || time.Since(start) > steadyAfter {
				failures = 0
			}
		case opened && errors.Is(err, errExpired):
			if l.currentSession() == session {
				l.down.lost()
			}
			return
		case hasCode(err, NeedsSignIn): // A call may yet bring a token.
		case isFinal(err) && position.LastID != "":
			position.LastID = ""
		case isFinal(err):
			return
		}
		if !sleep(ctx, max(position.Retry, backoff(failures))) {
			return
		}
	}
}

func (l *httpLink) currentSession() *httpSession {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.session
}

func (l *httpLink) close() error {
	l.board.breakDown(errClosed())
	l.notices.stop(farewell)
	l.listeners.stop(0)
	if session := l.currentSession(); session != nil && session.id != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(l.notices.ctx), 2*farewell)
		defer cancel()
		// A server need not allow this, and one that is gone has no session left.
		if response, err := l.remote.do(ctx, outgoing{method: http.MethodDelete, header: session.header(), session: session}); err == nil {
			discard(response)
		}
	}
	return nil
}
