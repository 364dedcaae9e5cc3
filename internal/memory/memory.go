// Package memory suits the Go runtime to a command that is over in milliseconds. Such a command
// spends more time on getting memory than on its work.
package memory

import (
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// firstCollection is the heap's size at the first garbage collection, in percent of the usual 4 MiB.
const firstCollection = 2400

var shortLived atomic.Bool

// ShortLived puts off collecting garbage until there is a lot of it. After that all is as usual.
func ShortLived() {
	shortLived.Store(true)
	debug.SetGCPercent(firstCollection)
	resetAfterCollection()
}

// generation tells the reset that is still wanted from one that Expect has replaced.
var generation atomic.Int32

func resetAfterCollection() {
	runtime.AddCleanup(new(*byte), func(own int32) {
		if own == generation.Load() {
			debug.SetGCPercent(100)
		}
	}, generation.Load())
}

// Expect says that the command will allocate about that many bytes. Unless that is little, it gets
// them in huge pages, as faulting them in one by one takes a third of the time. The runtime takes
// no advice about its heap, so the advice goes to the kernel, for the part that is handed out next.
func Expect(size int) {
	const little, much, most = 512 << 10, 12 << 20, 88 << 20
	if !hasHugePages || size < little || !shortLived.CompareAndSwap(true, false) {
		return
	}
	if size < much {
		// The heap grows by whole chunks. This takes what is left of the current one, and is
		// followed by one or two that are free. It is never touched, and so costs nothing.
		const chunk = 4 << 20
		filler := make([]byte, chunk+1)
		adviseHuge(&filler[0], 3*chunk)
		return
	}
	// A collection takes a millisecond, and what it frees is handed out again.
	generation.Add(1)
	adviseHuge(&make([]byte, most)[0], most)
	runtime.GC()
	resetAfterCollection()
}

// GrowStack gives the calling goroutine the stack that parsing takes. Growing it later, with
// many frames on it, costs far more.
//
//go:noinline
func GrowStack() {
	var frame [24 << 10]byte
	touch(frame[:])
}

//go:noinline
func touch([]byte) {}
