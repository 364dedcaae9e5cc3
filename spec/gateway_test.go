package spec_test

import (
	"fmt"
	"slices"
	"testing"

	"mcpctl/internal/host"
	"mcpctl/spec"
)

func TestTheBearerStaysOnTheGatewaysOrigin(t *testing.T) {
	for _, c := range []struct {
		gateway, override string
		bearer            bool
	}{
		{`"https://gw.example"`, `path = "other"`, true},
		{`"https://gw.example"`, `url = "https://GW.example:443/x"`, true},
		{`"https://gw.example/base"`, `url = "https://gw.example/${env("TEAM")}"`, true},
		{`"https://gw.example"`, `url = "https://other.example/x"`, false},
		{`"https://gw.example"`, `url = "http://gw.example/x"`, false},
		{`"https://gw.example"`, `url = "https://gw.example:8443/x"`, false},
		{`"https://gw.example"`, `url = "https://gw.example.other.example/x"`, false},
		{`"https://gw.example"`, `url = "https://gw.example@other.example/x"`, false},
		{`"https://gw.example"`, `url = "https://gw.example${env("REST")}"`, false},
		{`"https://gw.example"`, `url = env("URL")`, false},
		{`env("GW")`, `url = env("URL")`, false},
		{`"https://gw.example"`, `command = "local"`, false},
		{`"https://gw.example"`, `gateway = "open"`, false},
		{`"https://gw.example"`, `headers = { authorization = "own" }`, false},
	} {
		source := fmt.Sprintf(`
gateway "corp" {
  url   = %s
  token = env("TOKEN")
}
gateway "open" { url = "https://open.example" }
server "direct" { url = "https://gw.example/mcp/direct" }
server "s" {
  gateway = "corp"
  override "claude" { %s }
}`, c.gateway, c.override)
		s, err := spec.Load([]spec.Source{{Path: "/mcp.hcl", Content: []byte(source)}}, spec.Options{
			Host: host.Host{LookupEnv: func(string) (string, bool) { return "", false }}, Catalog: spec.Catalog{IDs: []string{"claude"}},
		})
		if err != nil {
			t.Fatalf("%s: %v", c.override, err)
		}
		hasToken := func(server *spec.Server) bool { return slices.Contains(server.Variables(), "TOKEN") }
		if !hasToken(s.Server("s")) || hasToken(s.Server("direct")) || hasToken(s.Server("s").Overrides["claude"]) != c.bearer {
			t.Errorf("%s with %s: want the token in the block, not in the direct server, and in the override: %t", c.gateway, c.override, c.bearer)
		}
	}
}
