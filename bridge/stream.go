package bridge

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"mcpctl/bridge/internal/frame"
)

// conn carries every message of a session: a child's pipes, a WebSocket or an HTTP+SSE stream.
type conn interface {
	// read has one caller. Its error is final, and is what the waiting requests are told.
	read() (frame.Frame, error)
	// write is called concurrently.
	write(ctx context.Context, data []byte) error
	// close may be called more than once.
	close() error
}

// streamLink is the transport over a conn, which it dials again when that breaks.
type streamLink struct {
	down    *downstream
	dial    func(context.Context) (conn, error)
	dialing gate
	notices *tasks
	// local is set for a program, which is started only once.
	local bool
	// greeted is set by the first legacy handshake. From then on each conn needs its own.
	greeted atomic.Bool

	mu      sync.Mutex
	current *connection
	closed  bool
}

type connection struct {
	conn
	board   *switchboard
	greeted atomic.Bool
	// done closes once err is set.
	done chan struct{}
	err  error
}

func newStreamLink(down *downstream, dial func(context.Context) (conn, error)) *streamLink {
	return &streamLink{down: down, dial: dial, dialing: newGate(), notices: newTasks()}
}

func (l *streamLink) state() (current *connection, closed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current, l.closed
}

// connect returns the connection on which to send m.
func (l *streamLink) connect(ctx context.Context, m *message) (*connection, error) {
	if err := l.dialing.enter(ctx); err != nil {
		return nil, err
	}
	defer l.dialing.leave()
	c, closed := l.state()
	alive := c != nil && !isClosed(c.done)
	inSession := l.greeted.Load() && m.method != methodInitialize && m.version == ""
	switch {
	case closed:
		return nil, errClosed()
	case l.local && c != nil && !alive:
		return nil, c.err
	case inSession && (!alive || !c.greeted.Load()):
		return nil, Unreachable.Errorf("%w", errExpired)
	case alive:
		return c, nil
	}
	conn, err := l.dial(ctx)
	if err != nil {
		return nil, err
	}
	c = &connection{conn: conn, board: newSwitchboard(l.down), done: make(chan struct{})}
	l.mu.Lock()
	l.current, closed = c, l.closed
	l.mu.Unlock()
	go l.read(c)
	if closed {
		return nil, errors.Join(errClosed(), c.close())
	}
	return c, nil
}

func (l *streamLink) read(c *connection) {
	for c.err == nil {
		var f frame.Frame
		if f, c.err = c.read(); c.err == nil {
			c.board.receive(f, nil)
		}
	}
	close(c.done)
	c.board.breakDown(c.err)
	_ = c.close() // The read's error says more.
	if current, closed := l.state(); current == c && !closed && !l.local && c.greeted.Load() {
		l.down.lost()
	}
}

func (l *streamLink) call(ctx context.Context, request *message) (*message, error) {
	c, err := l.connect(ctx, request)
	if err != nil {
		return nil, err
	}
	written := make(chan struct{})
	reply, err := c.board.call(ctx, request, func(ctx context.Context, _ *waiter) error {
		defer close(written)
		return c.transmit(ctx, request)
	})
	if request.method == methodInitialize && err == nil && !reply.failed() {
		c.greeted.Store(true)
		l.greeted.Store(true)
	}
	if errors.Is(err, errExpired) {
		_ = c.close() // The stream has outlived its session.
		<-c.done
	}
	if notice := cancelNotice(ctx, request, err); notice != nil {
		l.notices.run(func(ctx context.Context) {
			waitFor(written, farewell)
			_ = c.transmit(ctx, notice) // The client has moved on.
		})
	}
	return reply, err
}

func (c *connection) transmit(ctx context.Context, m *message) error {
	defer passTurn(ctx)
	return c.write(ctx, m.raw)
}

func (l *streamLink) send(ctx context.Context, m *message) error {
	c, err := l.connect(ctx, m)
	if err != nil {
		return err
	}
	// A write to a peer that has stopped reading cannot be interrupted, only left behind.
	result := make(chan error, 1)
	go func() { result <- c.transmit(ctx, m) }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return interrupted(ctx)
	}
}

func (l *streamLink) close() error {
	l.notices.stop(farewell)
	l.mu.Lock()
	c := l.current
	l.closed = true
	l.mu.Unlock()
	if c == nil {
		return nil
	}
	c.board.breakDown(errClosed())
	return c.close()
}
