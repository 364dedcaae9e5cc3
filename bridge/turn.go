package bridge

import (
	"context"
	"sync"
)

// turn keeps the client's messages in order although each has its own goroutine: one sets
// out only when the one before it has passed the turn on.
type turn struct {
	previous <-chan struct{}
	passed   chan struct{}
	once     sync.Once
}

// after returns the turn that follows t, which is nil at the start.
func (t *turn) after() *turn {
	next := &turn{passed: make(chan struct{})}
	if t != nil {
		next.previous = t.passed
	}
	return next
}

func (t *turn) await(ctx context.Context) error {
	if t.previous == nil {
		return nil
	}
	select {
	case <-t.previous:
		return nil
	case <-ctx.Done():
		return interrupted(ctx)
	}
}

func (t *turn) pass() {
	t.once.Do(func() {
		if t.previous != nil {
			<-t.previous // A message that was cancelled in the queue must not let later ones jump it.
		}
		close(t.passed)
	})
}

type turnKey struct{}

// offer lets the transport pass the turn as soon as the message is on its way.
func (t *turn) offer(ctx context.Context) context.Context {
	return context.WithValue(ctx, turnKey{}, t)
}

func passTurn(ctx context.Context) {
	if t, ok := ctx.Value(turnKey{}).(*turn); ok {
		t.pass()
	}
}
