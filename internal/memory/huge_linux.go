package memory

import (
	"syscall"
	"unsafe"
)

// adviseHuge is only advice, so the region need not all be mapped.
func adviseHuge(start *byte, length uintptr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, uintptr(unsafe.Pointer(start)), length, syscall.MADV_HUGEPAGE)
}

const hasHugePages = true
