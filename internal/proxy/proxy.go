// Package proxy applies the proxy variables to mcpctl's own requests.
package proxy

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
)

// Transport is the default one, with For.
var Transport = sync.OnceValue(func() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = For
	return transport
})

// For is http.ProxyFromEnvironment, which would connect directly where a proxy's URL is malformed.
func For(request *http.Request) (*url.URL, error) {
	if err := malformed()[request.URL.Scheme]; err != nil && !IsLoopback(request.URL) {
		return nil, err
	}
	return http.ProxyFromEnvironment(request)
}

// malformed says, by scheme, what is wrong with its proxy. Like net/http it reads the variables once.
var malformed = sync.OnceValue(func() map[string]error {
	return map[string]error{"http": check("HTTP_PROXY"), "https": check("HTTPS_PROXY")}
})

func check(name string) error {
	if os.Getenv(name) == "" {
		name = strings.ToLower(name)
	}
	value := os.Getenv(name)
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	if _, err := url.Parse(value); err != nil {
		return fmt.Errorf("%s is not a valid URL; percent-encode the signs in its password", name)
	}
	return nil
}

// IsLoopback reports whether u is on this machine, and so never proxied.
func IsLoopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return err == nil && address.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}
