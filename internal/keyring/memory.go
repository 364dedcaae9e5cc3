package keyring

import "sync"

// Memory is a Store that lasts as long as the process. Its zero value is empty.
type Memory struct {
	items sync.Map
}

// Get returns an item's value.
func (m *Memory) Get(name string) (string, error) {
	if value, ok := m.items.Load(name); ok {
		return value.(string), nil
	}
	return "", ErrNotFound
}

// Set creates or replaces an item.
func (m *Memory) Set(name, value string) error {
	m.items.Store(name, value)
	return nil
}

// Delete removes an item.
func (m *Memory) Delete(name string) error {
	if _, ok := m.items.LoadAndDelete(name); !ok {
		return ErrNotFound
	}
	return nil
}
