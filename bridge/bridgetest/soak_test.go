package bridgetest

import "testing"

func TestMain(m *testing.M) {
	ServeIfChild()
	m.Run()
}

// The soak at its full size is in e2e/bridge.
func TestShortSoak(t *testing.T) { Soak(t, 6000) }
