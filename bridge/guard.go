package bridge

import (
	"context"
	"fmt"
	"sync"
	"time"

	"mcpctl/bridge/internal/rawjson"
	"mcpctl/internal/fault"
)

// verdictLife is how long a list of tools vouches for calls. Not every server announces changes.
const verdictLife = 5 * time.Second

// guard enforces the tool policy.
type guard struct {
	upstream
	policy  ToolPolicy
	log     *logger
	listing gate

	mu sync.Mutex
	// verdicts holds, for each tool in a whole and recent list, its refusal or nil.
	verdicts map[string]error
	listed   time.Time
	// changes counts the announced changes, to tell whether one overtook a list.
	changes int
	logged  map[string]bool
}

func newGuard(policy ToolPolicy, log *logger) *guard {
	return &guard{policy: policy, log: log, listing: newGate(), logged: map[string]bool{}}
}

func (g *guard) call(ctx context.Context, request *message) (*message, error) {
	switch {
	case !g.policy.restricts():
	case request.method == methodInitialize:
		defer g.forget()
	case request.method == methodListTools:
		return g.list(ctx, request)
	case request.method == methodCallTool:
		if err := g.admit(ctx, request); err != nil {
			return nil, err
		}
	}
	return g.upstream.call(ctx, request)
}

func (g *guard) send(ctx context.Context, m *message) error {
	if m.method == methodCallTool && g.policy.restricts() {
		return ToolRefused.Errorf("a tool call must have an id")
	}
	return g.upstream.send(ctx, m)
}

func (g *guard) list(ctx context.Context, request *message) (*message, error) {
	_, changes := g.recall()
	reply, err := g.upstream.call(ctx, request)
	if err != nil {
		return nil, err
	}
	result := rawjson.ParseObject(reply.result())
	verdicts := g.judge(itemsOf(result.Get("tools")))
	if !reply.failed() && request.params.Get("cursor") == nil && result.Text("nextCursor") == "" {
		g.record(verdicts, changes)
	} else {
		g.forget() // A page may show a change, but cannot vouch for the others.
	}
	return filterTools(reply, func(tool Item) bool { return verdicts[tool.Name] == nil }), nil
}

// judge refuses a name if it refuses any of the definitions that bear it.
func (g *guard) judge(tools []Item) map[string]error {
	verdicts := make(map[string]error, len(tools))
	for _, tool := range tools {
		if verdicts[tool.Name] == nil {
			verdicts[tool.Name] = g.policy.Refusal(tool)
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, tool := range tools {
		// What the globs hide is no news to whoever wrote them.
		if err := verdicts[tool.Name]; err != nil && fault.From(err).Hint == relockHint && !g.logged[tool.Name] {
			g.logged[tool.Name] = true
			g.log.printf("hid a tool: %s", describe(err))
		}
	}
	return verdicts
}

func (g *guard) admit(ctx context.Context, request *message) error {
	if err := g.policy.refuseNamed(request.params); err != nil || !g.policy.Pin {
		return err
	}
	name := request.params.Text("name")
	verdicts, err := g.currentVerdicts(ctx, request)
	if err != nil {
		return fmt.Errorf("cannot check tool %q against its pin: %w", name, err)
	}
	verdict, offered := verdicts[name]
	if !offered {
		return ToolRefused.Errorf("the server no longer lists the pinned tool %q", name)
	}
	return verdict
}

// currentVerdicts lists the tools itself if it must, once for all the calls that wait.
func (g *guard) currentVerdicts(ctx context.Context, call *message) (map[string]error, error) {
	if err := g.listing.enter(ctx); err != nil {
		return nil, err
	}
	defer g.listing.leave()
	const maxLists = 3
	for attempt := 1; ; attempt++ {
		verdicts, changes := g.recall()
		if verdicts != nil {
			return verdicts, nil
		}
		tools, err := listAll(ctx, g.upstream, "tools", eraOf(call))
		if err != nil {
			return nil, err
		}
		// If the announcements never pause, the newest list is the best that there is.
		if verdicts = g.judge(tools); g.record(verdicts, changes) || attempt == maxLists {
			return verdicts, nil
		}
	}
}

// recall returns nil verdicts if there are none to trust.
func (g *guard) recall() (verdicts map[string]error, changes int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.listed) > verdictLife {
		g.verdicts = nil
	}
	return g.verdicts, g.changes
}

// record reports whether the verdicts are still current, and keeps them if so.
func (g *guard) record(verdicts map[string]error, changes int) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.changes == changes {
		g.verdicts, g.listed = verdicts, time.Now()
	}
	return g.changes == changes
}

func (g *guard) forget() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.verdicts = nil
	g.changes++
}
