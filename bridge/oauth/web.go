package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"mcpctl/bridge"
	"mcpctl/internal/display"
	"mcpctl/internal/proxy"
)

const (
	requestLimit = 30 * time.Second
	replyLimit   = 1 << 20
)

// web makes requests to the URLs that a server names, which are not trusted.
type web struct {
	server  *url.URL
	headers http.Header
}

// checked parses a discovered URL. It must be https, and only a server on this machine can point
// at this machine. The server's own origin is as good as the server.
func (w *web) checked(what, raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Hostname() == "" || u.User != nil:
	case sameOrigin(u, w.server):
		return u, nil
	case proxy.IsLoopback(u):
		if proxy.IsLoopback(w.server) && (u.Scheme == "http" || u.Scheme == "https") {
			return u, nil
		}
	case u.Scheme == "https" && !isLinkLocal(u):
		return u, nil
	}
	return nil, SignInFailed.Errorf("the %s is not a public or intranet https URL: %q", what, clip(raw))
}

// secure is checked for a URL that gets credentials, which never travel in clear.
func (w *web) secure(what, raw string) (*url.URL, error) {
	u, err := w.checked(what, raw)
	if err == nil && u.Scheme != "https" && !proxy.IsLoopback(u) {
		return nil, SignInFailed.Errorf("the %s is not an https URL: %q", what, clip(raw))
	}
	return u, err
}

func sameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		if u.Scheme == "https" {
			return cmp.Or(u.Port(), "443")
		}
		return cmp.Or(u.Port(), "80")
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

func isLinkLocal(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return err == nil && (address.IsLinkLocalUnicast() || address.Unmap().IsUnspecified())
}

// RoundTrip adds the static headers hop by hop, so that no redirect takes them elsewhere.
func (w *web) RoundTrip(request *http.Request) (*http.Response, error) {
	if sameOrigin(request.URL, w.server) {
		header := http.Header{}
		maps.Copy(header, w.headers)
		maps.Copy(header, request.Header)
		request = request.Clone(request.Context())
		request.Header = header
	}
	return proxy.Transport().RoundTrip(request)
}

func (w *web) checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > 5 || via[0].Method != http.MethodGet && !sameOrigin(next.URL, via[0].URL) {
		return http.ErrUseLastResponse
	}
	_, err := w.checked("redirect", next.URL.String())
	return err
}

// reply is a response with its body read.
type reply struct {
	status int
	body   []byte
}

func (r reply) ok() bool { return r.status/100 == 2 }

// temporary reports whether the same request may succeed later.
func (r reply) temporary() bool {
	return r.status >= 500 || r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout
}

func (w *web) send(ctx context.Context, method string, to *url.URL, header http.Header, body string) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, to.String(), strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Accept", "application/json")
	client := http.Client{Transport: w, CheckRedirect: w.checkRedirect, Timeout: requestLimit}
	response, err := client.Do(request)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // The URL's path may hold a secret.
	}
	var content []byte
	if err == nil {
		defer response.Body.Close()
		content, err = io.ReadAll(io.LimitReader(response.Body, replyLimit))
	}
	if err != nil {
		return reply{}, bridge.Unreachable.Errorf("cannot reach %s for sign-in: %w", display.Line(to.Host), err)
	}
	return reply{response.StatusCode, content}, nil
}

// firstDocument returns the first of urls that is a JSON document which complete accepts, or nil.
// Sites answer unknown paths with anything, their home page included.
func firstDocument[T any](ctx context.Context, w *web, urls []*url.URL, complete func(*T) bool) (*T, error) {
	var failure error
	for _, u := range urls {
		got, err := w.send(ctx, http.MethodGet, u, nil, "")
		if err != nil {
			return nil, err
		}
		var document T
		if got.ok() && json.Unmarshal(got.body, &document) == nil && complete(&document) {
			return &document, nil
		}
		if got.temporary() {
			failure = bridge.Unreachable.Errorf("%s answered HTTP %d when asked how to sign in", display.Line(u.Host), got.status)
		}
	}
	return nil, failure
}

// refusal is an error response of OAuth.
type refusal struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

// describe words a refusal, without the secrets that the server may have quoted.
func (r refusal) describe(status int, secrets ...string) string {
	if r.Code == "" {
		return fmt.Sprintf("HTTP %d", status)
	}
	text := strings.TrimSuffix(r.Code+": "+r.Description, ": ")
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return display.Line(clip(text))
}

func clip(s string) string {
	if len(s) > 300 {
		return strings.ToValidUTF8(s[:300], "") + "…"
	}
	return s
}
