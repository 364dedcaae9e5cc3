package doctor

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"mcpctl/bridge"
	"mcpctl/internal/fault"
	"mcpctl/internal/launch"
	"mcpctl/internal/parallel"
)

// modernEra is the first revision of the protocol without a handshake.
const modernEra = "2026"

// probe is one start of a server, and how it went.
type probe struct {
	// server is nil if err was known without starting it.
	server *launch.Server
	// summary is the same for one server in any client.
	summary string

	answer *Answer
	err    error
}

// identity is equal for probes that no server could tell apart.
func (p *probe) identity() string {
	endpoint := p.server.Endpoint
	if program := endpoint.Program; program != nil {
		return fmt.Sprintf("%q %q %q %q", program.Path, program.Args, slices.Sorted(slices.Values(program.Env)), program.Dir)
	}
	return fmt.Sprintf("%q %q %q", endpoint.URL, endpoint.Transport, endpoint.Headers)
}

// runAll runs each distinct probe once, and makes equal ones the same.
func (e *examination) runAll(ctx context.Context, probes []*probe) {
	var distinct []*probe
	known := map[string]*probe{}
	for i, p := range probes {
		if p == nil || p.server == nil {
			continue
		}
		identity := p.identity()
		if known[identity] == nil {
			known[identity], distinct = p, append(distinct, p)
		}
		probes[i] = known[identity]
	}
	// Dozens of programs that start at once would time each other out. A slow one gives up its
	// turn, so that those that hang still do so side by side.
	turns := make(chan struct{}, max(8, 4*runtime.NumCPU()))
	parallel.Wait(len(distinct), func(i int) {
		if distinct[i].server.Endpoint.Program != nil {
			turns <- struct{}{}
			pass := sync.OnceFunc(func() { <-turns })
			defer pass()
			defer time.AfterFunc(2*time.Second, pass).Stop()
		}
		distinct[i].run(ctx, e.Timeout)
	})
	// A server that takes a port or a lock may only have lost it to another client's copy.
	for _, p := range distinct {
		if p.err != nil && fault.From(p.err).Code == bridge.ExitedEarly &&
			slices.ContainsFunc(distinct, func(twin *probe) bool { return twin.summary == p.summary && twin.err == nil }) {
			p.run(ctx, e.Timeout)
		}
	}
}

func (p *probe) run(ctx context.Context, timeout time.Duration) {
	if p.err = ctx.Err(); p.err != nil {
		return
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		bridge.TimedOut.Errorf("no answer in %s", timeout).WithHint("if it is only slow to start, pass a longer --timeout"))
	defer cancel()
	start := time.Now()
	session, err := p.server.Connect(ctx)
	if p.err = err; err != nil {
		return
	}
	defer session.Close()
	tools, err := session.Tools(ctx)
	if p.err = err; err == nil {
		p.answer = &Answer{session.ServerName, session.ServerVersion, session.Protocol, len(tools), time.Since(start).Milliseconds()}
	}
}
