//go:build !linux

package memory

func adviseHuge([]byte) {}

const hasHugePages = false
