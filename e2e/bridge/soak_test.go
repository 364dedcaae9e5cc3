//go:build e2e

// Package bridge runs `mcpctl run` against the reference server, through a proxy, and for long.
package bridge

import (
	"testing"

	"mcpctl/bridge/bridgetest"
)

func TestMain(m *testing.M) {
	bridgetest.ServeIfChild()
	m.Run()
}

func TestSoak(t *testing.T) { bridgetest.Soak(t, 200_000) }
