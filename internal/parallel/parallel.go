// Package parallel spreads independent pieces of work over goroutines.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"

	"mcpctl/internal/memory"
)

// Compute calls work for each of 0 to n-1, on as many goroutines as there are processors.
func Compute(n int, work func(i int)) { run(n, runtime.GOMAXPROCS(0), work) }

// Wait is Compute for work that mostly waits, on a disk or a lock: all of it starts at once.
func Wait(n int, work func(i int)) { run(n, n, work) }

func run(n, workers int, work func(i int)) {
	var next atomic.Int64
	var unfinished sync.WaitGroup
	unfinished.Add(n)
	drain := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			work(i)
			unfinished.Done()
		}
	}
	for range min(n, workers) - 1 {
		go func() {
			memory.GrowStack()
			drain()
		}()
	}
	// The caller works too, so small jobs are done before another thread has woken up.
	drain()
	unfinished.Wait()
}
