package spec

import (
	"runtime"
	"time"

	"mcpctl/internal/memory"
)

// A few lines of nested loops or doubling locals can ask for terabytes, and a spec may come from
// a stranger. hcl has no way to count or stop its work, so it is watched from outside.
const (
	baseTime, timePerMiB      = 10 * time.Second, 2 * time.Second
	baseMemory, memoryPerByte = 256 << 20, 128
	watchEvery                = 20 * time.Millisecond
)

// plannedPerByte is about how much a plan for a few clients allocates for each byte of its spec.
const plannedPerByte = 300

// Load evaluates the sources of a spec, the main file first. A mistake in them gives an
// Invalid error that wraps Problems. After a TooLarge error the evaluation runs on, so the
// process must end.
func Load(sources []Source, options Options) (*Spec, error) {
	type result struct {
		spec *Spec
		err  error
	}
	size := 0
	for _, source := range sources {
		size += len(source.Content)
	}
	memory.Expect(size * plannedPerByte)

	done := make(chan result, 1)
	go func() {
		memory.GrowStack()
		s, err := load(sources, options)
		done <- result{s, err}
	}()
	patience, room := baseTime+timePerMiB*time.Duration(size>>20), uint64(baseMemory+memoryPerByte*size)
	var first uint64
	for deadline := time.Now().Add(patience); ; {
		select {
		case r := <-done:
			return r.spec, r.err
		case now := <-time.After(watchEvery):
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			if first == 0 {
				first = stats.HeapAlloc
			}
			if now.After(deadline) || stats.HeapAlloc > first+room {
				return nil, TooLarge.Errorf("evaluating %s takes more than %s or %d MiB", sources[0].Path, patience, room>>20).
					WithHint("look for nested for expressions, and locals that build on each other")
			}
		}
	}
}
