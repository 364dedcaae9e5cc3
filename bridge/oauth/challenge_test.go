package oauth

import (
	"net/url"
	"reflect"
	"testing"
)

func TestParseChallenge(t *testing.T) {
	for header, want := range map[string]challenge{
		``:       {},
		`Bearer`: {},
		`bearer Resource_Metadata = "https://a.invalid/m?x=1,2", scope="a b"`:            {metadataURL: "https://a.invalid/m?x=1,2", scopes: []string{"a", "b"}},
		`Bearer resource_metadata=https://a.invalid/m?x=1,error=insufficient_scope`:      {metadataURL: "https://a.invalid/m?x=1", errorCode: "insufficient_scope"},
		`Negotiate abc==, Basic scope="no", Bearer scope="yes", DPoP scope="no"`:         {scopes: []string{"yes"}},
		`Bearer error_description="say \", scope=\"no\"", error="invalid_token", x="cut`: {errorCode: "invalid_token"},
	} {
		if got := parseChallenge([]string{header}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", header, got)
		}
	}
}

func FuzzParseChallenge(f *testing.F) {
	f.Add(`Bearer a="b\", c=d, ==`)
	f.Fuzz(func(t *testing.T, header string) {
		if got := parseChallenge([]string{header, `Bearer error="last"`}); got.errorCode != "last" {
			t.Fatalf("got %+v", got)
		}
	})
}

// These only judge text: nothing is dialled.
func TestDiscoveredURLs(t *testing.T) {
	server, _ := url.Parse("https://mcp.invalid/team/mcp")
	w := &web{server: server}
	for raw, want := range map[string]bool{
		"https://login.invalid/authorize": true,
		"http://login.invalid/authorize":  false,
		"http://localhost:1/authorize":    false,
		"https://[::1]/authorize":         false,
		"https://[fe80::1]/authorize":     false,
		"https://user@login.invalid/":     false,
		"javascript:alert(1)":             false,
		"-flag":                           false,
	} {
		if _, err := w.secure("page", raw); (err == nil) != want {
			t.Errorf("%s: %v", raw, err)
		}
	}
	for resource, want := range map[string]bool{
		"https://mcp.invalid": true, "https://MCP.invalid:443/team/": true, "wss://mcp.invalid/team/mcp": true,
		"https://mcp.invalid/te": false, "https://mcp.invalid/other": false, "http://mcp.invalid": false, "": false,
	} {
		if covers(resource, server) != want {
			t.Errorf("covers(%q) is not %v", resource, want)
		}
	}
}
