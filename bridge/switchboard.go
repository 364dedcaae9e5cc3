package bridge

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"mcpctl/bridge/internal/frame"
	"mcpctl/bridge/internal/rawjson"
)

// linger is how long an answered request's HTTP response may take to end. Cutting it off
// at once would cost the connection.
const linger = time.Second

// switchboard matches answers to the requests that wait for them, and gives each request one.
type switchboard struct {
	down *downstream

	mu      sync.Mutex
	waiting map[string]*waiter
	broken  error
}

type waiter struct {
	id  []byte
	key string
	// done closes once reply or err is set.
	done  chan struct{}
	reply *message
	err   error

	cut         context.CancelFunc
	transmitted bool
	lingering   *time.Timer
}

func (w *waiter) settled() bool { return isClosed(w.done) }

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func newSwitchboard(down *downstream) *switchboard {
	return &switchboard{down: down, waiting: map[string]*waiter{}}
}

// call runs transmit and waits for the request's answer, for an error from transmit, or for
// the end of ctx. The context that transmit gets outlives an answer by linger.
func (b *switchboard) call(ctx context.Context, request *message, transmit func(context.Context, *waiter) error) (*message, error) {
	if ctx.Err() != nil {
		return nil, interrupted(ctx)
	}
	wire, cut := context.WithCancel(context.WithoutCancel(ctx))
	w := &waiter{id: request.id, key: idKey(request.id), done: make(chan struct{}), cut: cut}
	if err := b.add(w); err != nil {
		cut()
		return nil, err
	}
	go func() {
		defer cut()
		if err := transmit(wire, w); err != nil {
			b.settle(w, nil, err)
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		if w.transmitted = true; w.lingering != nil {
			w.lingering.Stop()
		}
	}()
	select {
	case <-w.done:
	case <-ctx.Done():
		b.settle(w, nil, interrupted(ctx))
	}
	if w.reply != nil && !bytes.Equal(w.reply.id, w.id) {
		return w.reply.with("id", w.id), nil
	}
	return w.reply, w.err
}

func (b *switchboard) add(w *waiter) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.broken != nil {
		return b.broken
	}
	if b.waiting[w.key] != nil {
		return errDuplicateID()
	}
	b.waiting[w.key] = w
	return nil
}

func errDuplicateID() error {
	return &RPCError{Code: codeInvalidRequest, Message: "mcpctl: a request with this id is still in progress"}
}

// settle ends a wait, unless something else has.
func (b *switchboard) settle(w *waiter, reply *message, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.settleLocked(w, reply, err)
}

func (b *switchboard) settleLocked(w *waiter, reply *message, err error) {
	if b.waiting[w.key] != w {
		return
	}
	delete(b.waiting, w.key)
	w.reply, w.err = reply, err
	close(w.done)
	if err != nil {
		w.cut()
	} else if !w.transmitted {
		w.lingering = time.AfterFunc(linger, w.cut)
	}
}

// breakDown fails every request, now and from now on.
func (b *switchboard) breakDown(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.broken == nil {
		b.broken = err
	}
	for _, w := range b.waiting {
		b.settleLocked(w, nil, err)
	}
}

// receive routes a frame from the server. Asker is the request that it came in response to,
// on a transport that tells.
func (b *switchboard) receive(f frame.Frame, asker *waiter) {
	for _, m := range decode(f) {
		switch {
		case m.method == "" && b.answer(m, asker):
		case m.flaw != nil:
			b.down.log.printf("skipped output of the server: %v", m.flaw)
			if m.isRequest() && errors.Is(m.flaw, frame.ErrTooLarge) {
				b.down.reply(newError(m.id, BadReply.Errorf("%w", m.flaw)))
			}
		case m.method != "":
			b.down.deliver(m)
		case m.id == nil:
			b.down.log.printf("skipped an answer of the server that has no id")
		}
	}
}

// answer reports whether some request was waiting for m.
func (b *switchboard) answer(m *message, asker *waiter) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	w := b.waiting[idKey(m.id)]
	if asker != nil && (m.id == nil && m.failed() || w == nil && sameNumber(asker.id, m.id)) {
		w = asker
	} else if w == nil {
		w = b.rounded(m.id)
	}
	switch {
	case w == nil, !m.isResponse() && m.envelope.Get("jsonrpc") == nil: // A log line may have an id too.
		return false
	case m.flaw != nil:
		b.settleLocked(w, nil, BadReply.Errorf("cannot use the server's answer: %w", m.flaw))
	default:
		b.settleLocked(w, m, nil)
	}
	return true
}

// rounded finds the one request whose id became this one on its way through a float64.
func (b *switchboard) rounded(id []byte) (found *waiter) {
	for _, w := range b.waiting {
		if sameNumber(w.id, id) {
			if found != nil {
				return nil
			}
			found = w
		}
	}
	return found
}

func sameNumber(a, b []byte) bool {
	x, errX := strconv.ParseFloat(string(a), 64)
	y, errY := strconv.ParseFloat(string(b), 64)
	return errX == nil && errY == nil && x == y
}

// cancellation is why a request ends when its client takes it back.
type cancellation struct{ notice *message }

func (*cancellation) Error() string { return "the client cancelled the request" }

// cancelNotice is what to tell the other side about a call that returned err, if anything.
func cancelNotice(ctx context.Context, request *message, err error) *message {
	if err == nil || ctx.Err() == nil || request.method == methodInitialize || request.method == methodDiscover {
		return nil
	}
	if cancelled, ok := errors.AsType[*cancellation](context.Cause(ctx)); ok && cancelled.isFor(request) {
		return cancelled.notice
	}
	params := rawjson.Object{}.With("requestId", request.id).With("reason", rawjson.Quote(interrupted(ctx).Error()))
	return newMessage(nil, methodCancelled, params)
}

func (c *cancellation) isFor(request *message) bool {
	return idKey(c.notice.params.Get("requestId")) == idKey(request.id)
}
