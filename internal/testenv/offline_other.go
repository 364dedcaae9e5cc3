//go:build !linux

package testenv

import "testing"

// Offline skips the test: real clients call home, and only Linux can cut them off.
func Offline(t testing.TB, _ func()) {
	t.Skip("needs Linux network namespaces")
}
