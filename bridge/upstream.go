package bridge

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"mcpctl/internal/display"
)

// upstream is a server as its client sees it. Transports are upstreams, and so is each layer
// that wraps one. Its methods may be called concurrently.
type upstream interface {
	// call sends a request and returns the answer under the same id. Ending ctx cancels the request.
	call(ctx context.Context, request *message) (*message, error)
	// send passes on a notification, or an answer to one of the server's requests.
	send(ctx context.Context, m *message) error
	// close fails the calls in progress and lets go of the server.
	close() error
}

// downstream is how a transport reaches whatever is above it.
type downstream struct {
	// deliver takes the server's requests and notifications.
	deliver func(*message)
	// reply answers a request of the server's that cannot be delivered. It does not block.
	reply func(*message)
	// lost reports that a legacy session ended while no call was there to notice.
	lost func()
	log  *logger
}

// stack is a server behind every layer. From the top: the timeout, session renewal, the tool
// policy, translation between the eras, and a transport. The policy is below renewal so that a
// call which is sent again is judged by the new session's tools.
type stack struct {
	upstream
	timeout    time.Duration
	translator *translator
	// child is the transport if the server is a local program, and nil otherwise.
	child *streamLink
	// mayIgnore is set for transports on which a server can leave an unknown request unanswered.
	mayIgnore bool
	tasks     *tasks
}

// openStack starts a local server at once. A remote one is dialled by the first message.
func openStack(endpoint Endpoint, options Options, log *logger, deliver func(*message)) (*stack, error) {
	if err := options.Tools.validate(); err != nil {
		return nil, err
	}
	s := &stack{timeout: options.Timeout, tasks: newTasks()}
	guard := newGuard(options.Tools, log)
	toClient := func(m *message) {
		if m.method == methodToolsChanged {
			guard.forget()
		}
		deliver(m)
	}
	s.translator = newTranslator(toClient, log)
	renewer := newRenewer(guard, toClient, log)
	guard.upstream, s.upstream = s.translator, renewer
	down := &downstream{deliver: s.translator.fromServer, reply: s.sendLater, lost: renewer.renewLater, log: log}

	if program := endpoint.Program; program != nil {
		s.child = newStreamLink(down, func(context.Context) (conn, error) { return startChild(program) })
		s.child.local, s.mayIgnore, s.translator.upstream = true, true, s.child
		if _, err := s.child.connect(context.Background(), &message{}); err != nil {
			return nil, err
		}
		return s, nil
	}
	remote, err := newRemote(endpoint)
	if err != nil {
		return nil, err
	}
	var link upstream
	switch remote.transport {
	case WebSocket:
		link, s.mayIgnore = newStreamLink(down, remote.dialWebSocket), true
	case SSE:
		link = newSSELink(remote, down)
	default:
		link = newFallback(newHeaderMirror(newHTTPLink(remote, down), log), newSSELink(remote, down))
	}
	s.translator.upstream = pooled{link, remote}
	return s, nil
}

func (s *stack) call(ctx context.Context, request *message) (*message, error) {
	if s.timeout > 0 && request.method == methodCallTool {
		var cancel context.CancelFunc
		late := TimedOut.Errorf("tool %q did not answer within %s", request.params.Text("name"), s.timeout)
		ctx, cancel = context.WithTimeoutCause(ctx, s.timeout, late)
		defer cancel()
	}
	return s.upstream.call(ctx, request)
}

func (s *stack) sendLater(m *message) {
	s.tasks.run(func(ctx context.Context) { _ = s.send(ctx, m) }) // Nobody is there to tell.
}

func (s *stack) close() error {
	s.tasks.stop(0)
	return s.upstream.close()
}

// pooled closes a remote server's idle connections after its transport.
type pooled struct {
	upstream
	remote *remote
}

func (p pooled) close() error {
	defer p.remote.pool.CloseIdleConnections()
	if p.remote.auth != nil {
		defer p.remote.auth.Settle()
	}
	return p.upstream.close()
}

// tasks is the background work of one layer.
type tasks struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	stopped bool
	running sync.WaitGroup
}

type backgroundKey struct{}

// inBackground reports whether nobody waits for the work that ctx belongs to.
func inBackground(ctx context.Context) bool { return ctx.Value(backgroundKey{}) != nil }

func newTasks() *tasks {
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), backgroundKey{}, true))
	return &tasks{ctx: ctx, cancel: cancel}
}

// run starts work unless stop has been called.
func (t *tasks) run(work func(context.Context)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.stopped {
		t.running.Go(func() { work(t.ctx) })
	}
}

// stop lets the work go on for at most grace, and then cancels it.
func (t *tasks) stop(grace time.Duration) {
	t.mu.Lock()
	t.stopped = true
	t.mu.Unlock()
	if grace > 0 {
		waitFor(whenDone(&t.running), grace)
	}
	t.cancel()
}

func whenDone(group *sync.WaitGroup) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	return done
}

// waitFor reports whether done closed within limit.
func waitFor(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// sleep reports whether ctx outlived the delay.
func sleep(ctx context.Context, delay time.Duration) bool { return !waitFor(ctx.Done(), delay) }

// backoff is the delay before trying again after a number of failures in a row.
func backoff(failures int) time.Duration {
	return min(100*time.Millisecond<<min(failures, 10), 30*time.Second)
}

// steadyAfter is how long a stream or session must last for its end not to count as a failure.
const steadyAfter = 5 * time.Second

// gate is a lock that can be given up on.
type gate chan struct{}

func newGate() gate { return make(gate, 1) }

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return interrupted(ctx)
	}
}

func (g gate) leave() { <-g }

type logger struct {
	mu  sync.Mutex
	out io.Writer
}

func (l *logger) printf(format string, args ...any) {
	if l.out == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintln(l.out, "mcpctl:", display.Line(fmt.Sprintf(format, args...)))
}
