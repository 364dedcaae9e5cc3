//go:build darwin || windows

package keyring

// reach has nothing to look for: the keyring is part of the system.
func reach() error { return nil }
