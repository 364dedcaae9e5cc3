package bridge

import (
	"context"
	"maps"
	"slices"
	"time"

	"mcpctl/bridge/internal/rawjson"
)

func (t *translator) fromServer(m *message) {
	server := t.server.Load()
	if server == nil || m.method != "notifications/subscriptions/acknowledged" {
		t.deliver(m)
		return
	}
	if t.missed.Swap(false) {
		announceLists(server.capabilities, t.deliver)
	}
	select {
	case t.acknowledged <- struct{}{}:
	default:
	}
}

// listen replaces the stream that brings what a legacy server would send unasked, and waits
// briefly for it to open.
func (t *translator) listen(server *modernServer) {
	var wanted rawjson.Object
	for _, list := range changingLists(server.capabilities) {
		wanted = wanted.With(list+"ListChanged", []byte("true"))
	}
	ctx, cancel := context.WithCancel(t.tasks.ctx)
	t.mu.Lock()
	var uris [][]byte
	for _, uri := range slices.Sorted(maps.Keys(t.resources)) {
		uris = append(uris, rawjson.Quote(uri))
	}
	if t.stopListening != nil {
		t.stopListening()
	}
	t.stopListening = cancel
	t.mu.Unlock()
	if uris != nil {
		wanted = wanted.With("resourceSubscriptions", rawjson.Array(uris))
	}
	if wanted == nil {
		return
	}
	select {
	case <-t.acknowledged: // from an earlier stream
	default:
	}
	t.tasks.run(func(context.Context) { t.keepListening(ctx, server, wanted) })
	waitFor(t.acknowledged, listenerWait)
}

func (t *translator) keepListening(ctx context.Context, server *modernServer, wanted rawjson.Object) {
	for failures := 0; ; failures++ {
		start := time.Now()
		params := t.stamp(server, rawjson.Object{}.With("notifications", wanted.JSON()))
		if _, err := outcome(t.upstream.call(ctx, newRequest(methodListen, params))); hasCode(err, ServerError) {
			t.log.printf("the server will not announce changes: %v", err)
			return
		}
		if time.Since(start) > steadyAfter {
			failures = 0
		}
		if !sleep(ctx, backoff(failures)) {
			return
		}
		t.missed.Store(true)
	}
}
