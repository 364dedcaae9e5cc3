// Package keyring keeps values in the operating system's keyring, under the service "mcpctl".
package keyring

import (
	"errors"
	"fmt"
	"time"

	system "github.com/zalando/go-keyring"
)

const service = "mcpctl"

// unlockLimit leaves a person time to answer the keyring's own password dialog.
const unlockLimit = 45 * time.Second

var (
	// ErrNotFound means that the keyring has no item of that name.
	ErrNotFound = system.ErrNotFound
	// ErrUnavailable means that there is no keyring to ask, as on most servers and in containers.
	ErrUnavailable = errors.New("no keyring is available")
)

// Store is a keyring. Tests use Memory.
type Store interface {
	Get(name string) (string, error)
	// Set fails for a value over about 2.5 KB on Windows and macOS.
	Set(name, value string) error
	Delete(name string) error
}

// System is the user's keyring: Keychain, Credential Manager or the Secret Service.
type System struct{}

// Get returns an item's value.
func (System) Get(name string) (string, error) {
	return ask(func() (string, error) { return system.Get(service, name) })
}

// Set creates or replaces an item.
func (System) Set(name, value string) error {
	_, err := ask(func() (string, error) { return "", system.Set(service, name, value) })
	return err
}

// Delete removes an item.
func (System) Delete(name string) error {
	_, err := ask(func() (string, error) { return "", system.Delete(service, name) })
	return err
}

func ask(operation func() (string, error)) (string, error) {
	if _, err := within(2*time.Second, func() (string, error) { return "", reach() }); err != nil {
		return "", fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return within(unlockLimit, operation)
}

// within gives up on an operation that cannot be cancelled.
func within(limit time.Duration, operation func() (string, error)) (string, error) {
	type result struct {
		value string
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := operation()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-time.After(limit):
		return "", fmt.Errorf("the keyring did not answer in %s", limit)
	}
}
