//go:build !linux

package safefile

func hasNoLink(string) bool { return false }
