package server

import (
	"fmt"
	"net/url"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/recall"
)

// KeyVariable is where clients are told to keep their key.
const KeyVariable = "MCPCTL_RECALL_KEY"

// NewKey is a key, shown this once, with how to use it.
type NewKey struct {
	recall.Key
	Secret         string `json:"key"`
	URL            string `json:"mcpUrl,omitempty"`
	ServerBlock    string `json:"serverBlock,omitempty"`
	ConnectCommand string `json:"connectCommand,omitempty"`
}

// Introduce describes a new key for the server at base, a result of ParseURL. The block and
// the command name a variable, so that the secret ends up in no file.
func Introduce(key recall.Key, secret, base string) NewKey {
	if base == "" {
		return NewKey{Key: key, Secret: secret}
	}
	address := base + MCPPath
	return NewKey{
		Key: key, Secret: secret, URL: address,
		ServerBlock:    fmt.Sprintf("server \"recall\" {\n  url     = %q\n  headers = { Authorization = \"Bearer ${env(%q)}\" }\n}\n", address, KeyVariable),
		ConnectCommand: fmt.Sprintf("claude mcp add --transport http recall '%s' --header 'Authorization: Bearer ${%s}'", address, KeyVariable),
	}
}

// ParseURL returns a server's address without MCPPath or a final slash. It has no character
// that means anything within quotes in a shell or in HCL.
func ParseURL(given string) (string, error) {
	u, err := url.Parse(given)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(u.String(), `'"\$?#`) {
		return "", fault.Usage.Errorf("the server's URL is not like https://recall.example.com").WithHint("give it without a user, a query or quotes")
	}
	return strings.TrimSuffix(strings.TrimRight(u.String(), "/"), MCPPath), nil
}

// ParseOrigin returns an origin as browsers send it.
func ParseOrigin(given string) (string, error) {
	u, err := url.Parse(strings.ToLower(strings.TrimSuffix(given, "/")))
	if err != nil || u.Scheme == "" || u.Host == "" || strings.Contains(u.Host, "*") || *u != (url.URL{Scheme: u.Scheme, Host: u.Host}) {
		return "", fault.Usage.Errorf("%q is not an origin", given).WithHint("write it like https://app.example.com, with no path or wildcard")
	}
	if u.Scheme == "https" && u.Port() == "443" || u.Scheme == "http" && u.Port() == "80" {
		u.Host = strings.TrimSuffix(u.Host, ":"+u.Port())
	}
	return u.String(), nil
}
