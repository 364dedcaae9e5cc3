package bridgetest

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcpctl/bridge"
)

const (
	callers  = 20
	restarts = 10
	// maxGrowth would be passed by a leak of 16 bytes a call in a soak of 200,000.
	maxGrowth = 512 << 10
)

// Soak shares calls among the flavors, and restarts each server in the midst of them. It
// counts what the whole process holds, so no other test may run meanwhile. TestMain must call
// ServeIfChild.
func Soak(t *testing.T, calls int) {
	flavors := []Flavor{JSON, Stream, Modern, SSE, WebSocket, Stdio}
	perLife := calls/len(flavors)/restarts + 1
	for _, flavor := range flavors {
		t.Run(string(flavor), func(t *testing.T) {
			if flavor == Stdio {
				soakLocal(t, perLife)
			} else {
				soakRemote(t, flavor, perLife)
			}
		})
	}
}

func soakRemote(t *testing.T, flavor Flavor, perLife int) {
	server := NewServer(t, flavor)
	endpoint := bridge.Endpoint{URL: server.URL}
	if flavor == SSE {
		endpoint.Transport = bridge.SSE
	}
	before := held()
	c := relay(t, endpoint)
	var heap int64
	cut := 0
	for life := range restarts {
		cut += load(t, c, perLife, server.Restart)
		if life == 0 {
			server.Restart() // The buffers of its connections come and go with the load.
			heap = liveHeap()
		}
	}
	// Only a call that a restart finds on its way, or on a connection not yet seen to be dead, may fail.
	if cut > 3*callers*restarts {
		t.Errorf("%d calls failed", cut)
	}
	server.Restart()
	t.Logf("%d calls answered, %d more cut by %d restarts; the heap grew by %d bytes", perLife*restarts, cut, restarts, awaitFlat(t, heap))
	load(t, c, callers, func() {})
	if err := c.Close(); err != nil {
		t.Error(err)
	}
	awaitRelease(t, before)
}

// soakLocal starts a relay for each life of the server, as a client would: one ends with the other.
func soakLocal(t *testing.T, perLife int) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	before := held()
	var heap int64
	for life := range restarts {
		c := relay(t, bridge.Endpoint{Program: &bridge.Program{Path: self, Env: []string{ChildVariable, "GORACE=atexit_sleep_ms=0"}}})
		if cut := load(t, c, perLife, func() {}); cut > 0 {
			t.Errorf("%d calls failed", cut)
		}
		if life%2 == 0 {
			if _, err := c.Ask("tools/call", `{"name":"crash"}`); !isRefusal(err) {
				t.Errorf("the call that crashed the server gave %v", err)
			}
		}
		if err := c.Close(); err != nil {
			t.Error(err)
		}
		if life == 0 {
			heap = liveHeap()
		}
	}
	awaitRelease(t, before)
	t.Logf("%d calls answered by %d processes; the heap grew by %d bytes", perLife*restarts, restarts, awaitFlat(t, heap))
}

func relay(t *testing.T, endpoint bridge.Endpoint) *Client {
	stdin, toRelay := io.Pipe()
	fromRelay, stdout := io.Pipe()
	go func() {
		_ = bridge.Relay(t.Context(), stdin, stdout, endpoint, bridge.Options{}) // The answers tell.
		stdin.Close()
		stdout.Close()
	}()
	c := NewClient(toRelay, fromRelay)
	if _, err := c.Greet("{}"); err != nil {
		t.Fatal(err)
	}
	return c
}

// load makes calls until that many have succeeded, runs midway once, and returns how many failed.
func load(t *testing.T, c *Client, calls int, midway func()) int {
	var started, cut atomic.Int64
	var group sync.WaitGroup
	for range callers {
		group.Go(func() {
			for n := started.Add(1); n <= int64(calls); n = started.Add(1) {
				if n == int64(calls/2) {
					midway()
				}
				for err := c.Echo(); err != nil; err = c.Echo() {
					if !isRefusal(err) || cut.Add(1) > 100*callers {
						t.Error(err)
						return
					}
					time.Sleep(10 * time.Millisecond) // Or one outage would be counted many times.
				}
			}
		})
	}
	if group.Wait(); t.Failed() {
		t.FailNow()
	}
	return int(cut.Load())
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*Refusal](err)
	return ok
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// awaitFlat returns by how much the heap has grown, once what is ending has ended.
func awaitFlat(t *testing.T, before int64) int64 {
	for deadline := time.Now().Add(patience / 3); ; time.Sleep(20 * time.Millisecond) {
		grown := liveHeap() - before
		if grown <= maxGrowth {
			return grown
		}
		if time.Now().After(deadline) {
			t.Fatalf("the heap grew by %d bytes", grown)
		}
	}
}

// holdings is what a leak would raise. Only Linux shows the files and the children.
type holdings struct{ goroutines, files, children int }

func held() holdings {
	files, _ := os.ReadDir("/proc/self/fd")
	h := holdings{goroutines: runtime.NumGoroutine(), files: len(files)}
	threads, _ := filepath.Glob("/proc/self/task/*/children")
	for _, thread := range threads {
		children, _ := os.ReadFile(thread)
		h.children += len(strings.Fields(string(children)))
	}
	return h
}

func awaitRelease(t *testing.T, before holdings) {
	for deadline := time.Now().Add(patience / 3); ; time.Sleep(5 * time.Millisecond) {
		after := held()
		if after.goroutines <= before.goroutines && after.files <= before.files && after.children <= before.children {
			return
		}
		if time.Now().After(deadline) {
			var stacks strings.Builder
			_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
			t.Fatalf("held %+v before and %+v after\n%s", before, after, &stacks)
		}
	}
}
