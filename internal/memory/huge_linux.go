package memory

import "syscall"

func adviseHuge(region []byte) { _ = syscall.Madvise(region, syscall.MADV_HUGEPAGE) } // It is only advice.

const hasHugePages = true
