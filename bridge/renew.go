package bridge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcpctl/bridge/internal/rawjson"
)

// renewer replaces a legacy session that the server has lost. The client cannot see a
// session, so its handshake and settings are played again on its behalf.
type renewer struct {
	upstream
	deliver  func(*message)
	log      *logger
	renewing gate
	tasks    *tasks
	retrying atomic.Bool
	// used is set by the first request after the handshake. Until then a renewal is no news.
	used atomic.Bool

	mu        sync.Mutex
	handshake *message
	// settings are the requests whose effect lasts for a session, by what they set.
	settings map[string]*message
	state    sessionState
}

type sessionState struct {
	// generation counts the sessions so far, and attempts the finished tries at a new one.
	generation, attempts int
	// stale is set from the moment that a session is known to be gone until it is replaced.
	stale   bool
	failure error
	began   time.Time
	// brief counts the sessions in a row that ended soon after they began.
	brief int
}

func newRenewer(next upstream, deliver func(*message), log *logger) *renewer {
	return &renewer{upstream: next, deliver: deliver, log: log, renewing: newGate(), tasks: newTasks()}
}

func (r *renewer) snapshot() sessionState {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

func (r *renewer) call(ctx context.Context, request *message) (reply *message, err error) {
	if request.version != "" {
		return r.upstream.call(ctx, request)
	}
	attempt := func() error {
		reply, err = r.upstream.call(ctx, request)
		return err
	}
	if request.method == methodInitialize {
		err = attempt()
	} else {
		r.used.Store(true)
		err = r.inSession(ctx, attempt)
	}
	if err != nil {
		return nil, err
	}
	if !reply.failed() {
		r.remember(request)
	}
	return reply, nil
}

func (r *renewer) send(ctx context.Context, m *message) error {
	if m.method == "" { // An answer means nothing to a later session.
		return r.upstream.send(ctx, m)
	}
	first := true
	return r.inSession(ctx, func() error {
		if m.method == methodInitialized && !first {
			return nil // The renewal has sent it.
		}
		first = false
		return r.upstream.send(ctx, m)
	})
}

// inSession runs attempt, and once more in a new session if the old one is gone.
func (r *renewer) inSession(ctx context.Context, attempt func() error) error {
	seen := r.snapshot()
	if !seen.stale {
		if err := attempt(); !errors.Is(err, errExpired) || seen.generation == 0 {
			return err
		}
	}
	if err := r.renew(ctx, seen.generation); err != nil {
		return err
	}
	return attempt()
}

func (r *renewer) remember(request *message) {
	switch request.method {
	case methodInitialize, methodSetLevel, methodSubscribe, methodUnsubscribe:
	default:
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch uri := request.params.Text("uri"); request.method {
	case methodInitialize:
		r.handshake, r.settings = request, map[string]*message{}
		r.state = sessionState{generation: r.state.generation + 1, began: time.Now()}
	case methodUnsubscribe:
		delete(r.settings, methodSubscribe+uri)
	default:
		if r.settings != nil {
			r.settings[request.method+uri] = request
		}
	}
}

// renew replaces the session of that generation, once for all the callers that ask.
func (r *renewer) renew(ctx context.Context, generation int) error {
	waitedFrom := r.snapshot().attempts
	if err := r.renewing.enter(ctx); err != nil {
		return err
	}
	defer r.renewing.leave()
	r.mu.Lock()
	state, handshake, settings := r.state, r.handshake, slices.Collect(maps.Values(r.settings))
	r.state.stale = state.stale || state.generation == generation
	r.mu.Unlock()
	if state.generation != generation {
		return nil
	}
	if state.attempts != waitedFrom && state.failure != nil {
		return state.failure
	}

	capabilities, err := r.replay(ctx, handshake, settings)
	if err != nil {
		err = fmt.Errorf("cannot renew the session: %w", err)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.state.attempts++
		// Those who wait are not bound by this caller's deadline, and they may be able to sign in.
		if r.state.failure = err; ctx.Err() != nil || inBackground(ctx) {
			r.state.failure = nil
		}
		return err
	}
	next := sessionState{generation: generation + 1, began: time.Now()}
	if time.Since(state.began) < steadyAfter {
		next.brief = state.brief + 1
	}
	r.mu.Lock()
	r.state = next
	r.mu.Unlock()
	if r.used.Load() {
		r.log.printf("the server ended the session; started a new one")
		announceLists(capabilities, r.deliver)
	}
	return nil
}

func (r *renewer) replay(ctx context.Context, handshake *message, settings []*message) (capabilities rawjson.Object, err error) {
	result, err := outcome(r.upstream.call(ctx, handshake.with("id", privateID())))
	if err != nil {
		return nil, err
	}
	if err := r.upstream.send(ctx, newMessage(nil, methodInitialized, nil)); err != nil {
		return nil, err
	}
	for _, setting := range settings {
		if _, err := outcome(r.upstream.call(ctx, setting.with("id", privateID()))); ctx.Err() != nil {
			return nil, interrupted(ctx)
		} else if err != nil {
			r.log.printf("could not repeat %s in the new session: %v", setting.method, err)
		}
	}
	return rawjson.ParseObject(result).Object("capabilities"), nil
}

// changingLists names the lists whose changes a server says it announces.
func changingLists(capabilities rawjson.Object) []string {
	return slices.DeleteFunc([]string{"tools", "prompts", "resources"}, func(list string) bool {
		return !capabilities.Object(list).IsTrue("listChanged")
	})
}

// announceLists makes the client read again what may have changed while nobody listened.
func announceLists(capabilities rawjson.Object, deliver func(*message)) {
	for _, list := range changingLists(capabilities) {
		deliver(newMessage(nil, "notifications/"+list+"/list_changed", nil))
	}
}

// renewLater brings back a session that ended while idle, so that notifications flow again.
func (r *renewer) renewLater() {
	seen := r.snapshot()
	if seen.generation == 0 || !r.retrying.CompareAndSwap(false, true) {
		return
	}
	r.tasks.run(func(ctx context.Context) {
		defer r.retrying.Store(false)
		for failures := seen.brief; sleep(ctx, backoff(failures)); failures++ {
			attempt, cancel := context.WithTimeout(ctx, dialTimeout)
			err := r.renew(attempt, seen.generation)
			if cancel(); err == nil {
				return
			}
		}
	})
}

func (r *renewer) close() error {
	r.tasks.stop(0)
	return r.upstream.close()
}
