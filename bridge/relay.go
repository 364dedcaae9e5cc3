package bridge

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"time"

	"mcpctl/bridge/internal/frame"
)

const (
	// drainTime is how long the requests in progress may still take when the client's input ends.
	drainTime = 10 * time.Second
	// initializedWait is how long later messages wait for the server to accept the handshake's end.
	initializedWait = 5 * time.Second
	// sendTimeout bounds a message that gets no answer. It leaves time to sign in.
	sendTimeout = 5 * time.Minute
	// largeMessage is a size that outweighs the rest of a relay's heap.
	largeMessage = 2 << 20
)

// Relay serves the stdio client on stdin and stdout from the server at endpoint, until stdin
// ends, ctx is cancelled or a local server exits.
//
// A remote server's failures are answered per request and do not end the relay. It returns an
// error that wraps *ExitError if a local server failed, or the reason why the client's last
// handshake did not reach the server.
func Relay(ctx context.Context, stdin io.Reader, stdout io.Writer, endpoint Endpoint, options Options) error {
	r := &relay{out: frame.NewLineWriter(stdout), log: &logger{out: options.Log}, conceal: options.Conceal, active: map[string]*activeRequest{}}
	r.ctx, r.abort = context.WithCancelCause(context.WithoutCancel(ctx))
	defer r.abort(nil)
	var err error
	if r.server, err = openStack(endpoint, options, r.log, r.write); err != nil {
		return err
	}
	var exited <-chan struct{}
	if r.server.child != nil {
		child, _ := r.server.child.state()
		exited = child.done
	}
	inputEnded := make(chan struct{})
	go func() {
		defer close(inputEnded)
		r.read(frame.NewLineReader(stdin))
	}()

	select {
	case <-inputEnded:
	case <-exited:
	case <-ctx.Done():
	case <-r.ctx.Done():
	}
	idle := r.stopAccepting()
	select {
	case <-idle:
	case <-ctx.Done():
	case <-r.ctx.Done():
	case <-time.After(max(drainTime, options.Timeout)):
	}
	r.abort(Unreachable.Errorf("the bridge stopped before the server answered"))
	waitFor(idle, farewell) // A client that has stopped reading must not keep us here.
	if err := r.server.close(); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.handshakeErr
}

type relay struct {
	ctx     context.Context
	abort   context.CancelCauseFunc
	server  *stack
	out     *frame.LineWriter
	log     *logger
	conceal func(string) string
	work    sync.WaitGroup

	mu           sync.Mutex
	stopped      bool
	last         *turn
	active       map[string]*activeRequest
	handshakeErr error
}

type activeRequest struct {
	method string
	cancel context.CancelCauseFunc
}

func (r *relay) write(m *message) {
	if err := r.out.Write(m.raw); err != nil {
		r.abort(Unreachable.Errorf("the client has gone: %w", err))
	}
	if len(m.raw) >= largeMessage {
		// While the client reads this one, make room for the next. Left to its own pace, the
		// collector would keep several.
		time.AfterFunc(time.Millisecond, runtime.GC)
	}
}

func (r *relay) read(lines *frame.LineReader) {
	for r.ctx.Err() == nil {
		f, err := lines.Next()
		if err != nil {
			return
		}
		for _, m := range decode(f) {
			r.accept(m)
		}
	}
}

// accept never blocks on the server or the client, so that cancellations, answers and the end
// of input are seen at once.
func (r *relay) accept(m *message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.stopped:
	case m.flaw != nil:
		r.work.Go(func() { r.reject(m) })
	case m.method == "":
		r.work.Go(func() { r.forward(r.ctx, m) })
	case m.isRequest():
		key := idKey(m.id)
		if r.active[key] != nil {
			r.work.Go(func() { r.write(newError(m.id, errDuplicateID())) })
			return
		}
		ctx, cancel := context.WithCancelCause(r.ctx)
		turn := r.last.after()
		r.active[key], r.last = &activeRequest{m.method, cancel}, turn
		r.work.Go(func() {
			defer cancel(nil)
			r.serve(ctx, m, key, turn)
		})
	case m.method == methodCancelled:
		if request := r.active[idKey(m.params.Get("requestId"))]; request != nil {
			request.cancel(&cancellation{notice: m})
		}
	default:
		turn := r.last.after()
		r.last = turn
		r.work.Go(func() { r.notify(m, turn) })
	}
}

// reject answers for a message that cannot be passed on, if someone would be left waiting.
func (r *relay) reject(m *message) {
	r.log.printf("skipped input of the client: %v", m.flaw)
	refusal := &RPCError{Code: codeInvalidRequest, Message: "mcpctl: " + m.flaw.Error()}
	switch {
	case m.id == nil || errors.Is(m.flaw, errMalformed):
	case m.isResponse():
		r.forward(r.ctx, newError(m.id, refusal))
	default:
		r.write(newError(m.id, refusal))
	}
}

func (r *relay) serve(ctx context.Context, request *message, key string, turn *turn) {
	defer turn.pass()
	var reply *message
	err := turn.await(ctx)
	if err == nil && request.method == methodInitialize {
		reply, err = r.server.call(ctx, request) // Everything else waits for the answer.
	} else if err == nil {
		reply, err = r.server.call(turn.offer(ctx), request)
	}
	_, cancelled := errors.AsType[*cancellation](context.Cause(ctx))
	r.mu.Lock()
	delete(r.active, key)
	if err == nil || request.method == methodInitialize && ctx.Err() == nil && !hasCode(err, ExitedEarly) {
		r.handshakeErr = err
	}
	r.mu.Unlock()
	if cancelled {
		return
	}
	if err != nil {
		// A dual client's probe of a legacy server is meant to fail.
		if request.method != methodDiscover || !suggestsOtherEra(err) {
			r.log.printf("%s: %s", request.method, describe(err))
		}
		refusal := *asRPCError(err)
		if r.conceal != nil {
			refusal.Message = r.conceal(refusal.Message)
		}
		reply = newError(request.id, &refusal)
	} else if request.version == "" && r.server.translator.server.Load() != nil {
		reply = forLegacyClient(request.method, reply)
	}
	r.write(reply)
}

func (r *relay) notify(m *message, turn *turn) {
	defer turn.pass()
	if turn.await(r.ctx) != nil {
		return
	}
	if m.method == methodInitialized {
		defer time.AfterFunc(initializedWait, turn.pass).Stop()
		r.forward(r.ctx, m)
	} else {
		r.forward(turn.offer(r.ctx), m)
	}
}

func (r *relay) forward(ctx context.Context, m *message) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if err := r.server.send(ctx, m); err != nil && r.ctx.Err() == nil {
		r.log.printf("could not pass on a message of the client: %s", describe(err))
	}
}

// stopAccepting returns a channel that closes when the messages accepted so far are dealt with.
func (r *relay) stopAccepting() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	for _, request := range r.active {
		if request.method == methodListen { // It would never end by itself.
			request.cancel(Unreachable.Errorf("the bridge has stopped"))
		}
	}
	return whenDone(&r.work)
}
