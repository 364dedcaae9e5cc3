//go:build !linux

package memory

func adviseHuge(*byte, uintptr) {}

const hasHugePages = false
