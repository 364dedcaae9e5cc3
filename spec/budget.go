package spec

import (
	"runtime/metrics"
	"time"
)

// A few lines of nested loops or doubling locals can ask for terabytes, and a spec may come from
// a stranger. hcl has no way to count or stop its work, so it is watched from outside.
const (
	baseTime, timePerMiB      = 10 * time.Second, 2 * time.Second
	baseMemory, memoryPerByte = 256 << 20, 128
	watchEvery                = 20 * time.Millisecond
)

// Load evaluates the sources of a spec, the main file first. A mistake in them gives an
// Invalid error that wraps Problems. After a TooLarge error the evaluation runs on, so the
// process must end.
func Load(sources []Source, options Options) (*Spec, error) {
	type result struct {
		spec *Spec
		err  error
	}
	done := make(chan result, 1)
	go func() {
		s, err := load(sources, options)
		done <- result{s, err}
	}()

	size := 0
	for _, source := range sources {
		size += len(source.Content)
	}
	patience, room := baseTime+timePerMiB*time.Duration(size>>20), uint64(baseMemory+memoryPerByte*size)
	var first uint64
	for deadline := time.Now().Add(patience); ; {
		select {
		case r := <-done:
			return r.spec, r.err
		case now := <-time.After(watchEvery):
			heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
			metrics.Read(heap)
			if first == 0 {
				first = heap[0].Value.Uint64()
			}
			if now.After(deadline) || heap[0].Value.Uint64() > first+room {
				return nil, TooLarge.Errorf("evaluating %s takes more than %s or %d MiB", sources[0].Path, patience, room>>20).
					WithHint("look for nested for expressions, and locals that build on each other")
			}
		}
	}
}
