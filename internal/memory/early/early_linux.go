package early

import (
	"os"
	"runtime"
	"slices"
	"syscall"
	"unsafe"
)

// smallPlan is about what the libraries and a plan of ten servers allocate.
const smallPlan = 1600 << 10

// marker is large enough to get pages of its own, so the heap goes on from where it lies.
var marker []byte

func init() {
	// A bridge would hold the pages for days, and one core has nothing to do the work beside.
	if runtime.NumCPU() > 1 && !slices.Contains(os.Args, "run") {
		marker = make([]byte, 40<<10)
		go populate(&marker[0], smallPlan)
	}
}

// populate changes no byte, and stops where nothing is mapped. Linux before 5.14 ignores it.
func populate(page *byte, length uintptr) {
	const populateWrite = 23 // x/sys has the name, but is initialised much later.
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, uintptr(unsafe.Pointer(page)), length, populateWrite)
}
