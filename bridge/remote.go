package bridge

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpctl/bridge/internal/frame"
	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/proxy"
)

const (
	maxRedirects  = 5
	maxChallenges = 3
	dialTimeout   = 30 * time.Second

	headerSession = "Mcp-Session-Id"
	headerVersion = "Mcp-Protocol-Version"
	eventStream   = "text/event-stream"
)

// remote makes the HTTP requests of every remote transport, and alone holds the credentials.
type remote struct {
	transport Transport
	url       *url.URL
	// origin is all that errors say of the URL: its other parts may be secret.
	origin   string
	headers  http.Header
	auth     Authorizer
	authHint string
	secrets  []string
	pool     *http.Transport

	mu   sync.Mutex
	jars map[string]http.CookieJar // by origin, since a jar alone ignores ports
}

func newRemote(endpoint Endpoint) (*remote, error) {
	address, err := url.Parse(endpoint.URL)
	if err != nil || address.Hostname() == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, address.Scheme) {
		return nil, BadEndpoint.Errorf("the server's URL is not a valid http, https, ws or wss URL")
	}
	r := &remote{
		transport: endpoint.Transport, url: address, headers: http.Header{},
		auth: endpoint.Auth, authHint: endpoint.AuthHint, jars: map[string]http.CookieJar{},
		pool: &http.Transport{
			Proxy:               proxy.For,
			DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
			TLSHandshakeTimeout: dialTimeout,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute},
			MaxIdleConnsPerHost: 64,
			IdleConnTimeout:     time.Minute,
		},
	}
	if !slices.Contains([]Transport{"", HTTP, SSE, WebSocket}, r.transport) {
		return nil, BadEndpoint.Errorf("unknown transport %q", r.transport).WithHint("use http, sse or ws")
	}
	if secure, ok := strings.CutPrefix(address.Scheme, "ws"); ok {
		address.Scheme, r.transport = "http"+secure, WebSocket
	}
	r.origin = originOf(address)
	if user := address.User; user != nil {
		password, _ := user.Password()
		r.headers.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
		r.secrets, address.User = append(r.secrets, user.Username(), password), nil
	}
	for name, values := range endpoint.Headers {
		if !isToken(name) {
			return nil, BadEndpoint.Errorf("a header's name is empty or has a character that HTTP forbids")
		}
		if strings.ContainsFunc(strings.Join(values, ""), func(c rune) bool { return c < ' ' && c != '\t' || c == 0x7f }) {
			return nil, BadEndpoint.Errorf("the value of header %s has a line break or control character", name)
		}
		r.headers[http.CanonicalHeaderKey(name)] = values
	}
	for _, values := range r.headers {
		for _, value := range values {
			r.secrets = append(r.secrets, value, value[strings.LastIndexByte(value, ' ')+1:])
		}
	}
	r.secrets = append(r.secrets, address.RawQuery)
	for _, values := range address.Query() {
		r.secrets = append(r.secrets, values...)
	}
	return r, nil
}

func isToken(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(c rune) bool {
		return c <= ' ' || c >= 0x7f || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, c)
	})
}

func originOf(address *url.URL) string {
	defaultPort := ":80"
	if address.Scheme == "https" {
		defaultPort = ":443"
	}
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), defaultPort)
}

// outgoing is an HTTP request before credentials are added.
type outgoing struct {
	method string
	// url is the endpoint's own if nil.
	url     *url.URL
	header  http.Header
	body    []byte
	session *httpSession
}

// do makes a request, signing in if it must. Every status of 300 or more is an error.
func (r *remote) do(ctx context.Context, out outgoing) (*http.Response, error) {
	for attempt := 0; ; attempt++ {
		var token string
		if r.auth != nil {
			var err error
			if token, err = r.auth.Token(ctx); err != nil {
				return nil, r.signInFailed(ctx, err)
			}
		}
		response, trusted, err := r.follow(ctx, out, token)
		if err != nil || response.StatusCode < http.StatusMultipleChoices {
			return response, err
		}
		refusal := r.readRefusal(response, out, token)
		if refusal.status != http.StatusUnauthorized && refusal.status != http.StatusForbidden {
			return nil, refusal.fault()
		}
		if !trusted {
			return nil, NeedsSignIn.Errorf("%w after a redirect, and credentials never follow one to another origin", refusal).
				WithHint("use the URL that the server redirects to")
		}
		retry := false
		if r.auth != nil && attempt < maxChallenges {
			retry, err = r.auth.Challenged(ctx, Challenge{
				Status: refusal.status, WWWAuthenticate: response.Header.Values("WWW-Authenticate"),
				Token: token, Attempt: attempt, Background: inBackground(ctx),
			})
			if err != nil {
				return nil, r.signInFailed(ctx, err)
			}
		}
		if !retry {
			return nil, &fault.Error{Code: NeedsSignIn, Err: refusal, Hint: r.authHint}
		}
	}
}

func (r *remote) signInFailed(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return interrupted(ctx)
	}
	failure := fault.From(err)
	if failure.Code == fault.Unexpected {
		failure.Code = NeedsSignIn
	}
	failure.Hint = cmp.Or(failure.Hint, r.authHint)
	return failure
}

// follow makes a request and follows its redirects, keeping the method and body. It reports
// whether they all stayed on the endpoint's origin.
func (r *remote) follow(ctx context.Context, out outgoing, token string) (response *http.Response, trusted bool, err error) {
	address, origin, trusted := cmp.Or(out.url, r.url), r.origin, true
	for range maxRedirects + 1 {
		request := newHTTPRequest(ctx, out.method, address, out.body)
		if trusted {
			maps.Copy(request.Header, r.headers)
			request.Host = r.headers.Get("Host")
			if token != "" {
				request.Header.Set("Authorization", "Bearer "+token)
			}
		}
		maps.Copy(request.Header, out.header)
		if s := out.session; s != nil && s.id != "" && (trusted || s.origin == origin) {
			request.Header.Set(headerSession, s.id)
		}
		if response, err = r.roundTrip(request, origin); err != nil {
			return nil, false, r.networkError(ctx, "cannot reach "+origin, err)
		}
		status := response.StatusCode
		if status/100 != 3 || status == http.StatusSeeOther && out.method != http.MethodGet {
			return response, trusted, nil
		}
		response.Body.Close()
		next, err := response.Location()
		if err != nil || next.Scheme != "https" && next.Scheme != address.Scheme {
			return nil, false, Unreachable.Errorf("%s redirects to an address that is invalid or not encrypted", origin)
		}
		address, origin = next, originOf(next)
		trusted = trusted && origin == r.origin
	}
	return nil, false, Unreachable.Errorf("%s redirects more than %d times", r.origin, maxRedirects)
}

func newHTTPRequest(ctx context.Context, method string, address *url.URL, body []byte) *http.Request {
	request := &http.Request{Method: method, URL: address, Header: http.Header{"User-Agent": {"mcpctl"}}}
	if body != nil {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, _ = request.GetBody()
		request.ContentLength = int64(len(body))
	}
	return request.WithContext(ctx)
}

// roundTrip keeps cookies, by which load balancers send a session to the same machine.
func (r *remote) roundTrip(request *http.Request, origin string) (*http.Response, error) {
	r.mu.Lock()
	jar := r.jars[origin]
	if jar == nil {
		jar, _ = cookiejar.New(nil) // It has no way to fail.
		r.jars[origin] = jar
	}
	r.mu.Unlock()
	for _, cookie := range jar.Cookies(request.URL) {
		request.AddCookie(cookie)
	}
	response, err := r.pool.RoundTrip(request)
	if err == nil {
		jar.SetCookies(request.URL, response.Cookies())
	}
	return response, err
}

// networkError explains a failure to send or receive.
func (r *remote) networkError(ctx context.Context, what string, err error) error {
	switch {
	case ctx.Err() != nil:
		return interrupted(ctx)
	case errors.Is(err, frame.ErrTooLarge):
		return BadReply.Errorf("cannot use the server's answer: %w", err)
	}
	failure := Unreachable.Errorf("%s: %s", display.Line(what), display.Line(r.redact(err.Error(), "")))
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return failure.WithHint("set SSL_CERT_FILE to a PEM file that holds the server's certificate authority")
	}
	return failure
}

// redact masks our credentials in text that a server had a say in.
func (r *remote) redact(text, token string) string {
	const shortest = 6 // Shorter values, such as "1" or "true", turn up in any sentence.
	secrets := append(slices.Clone(r.secrets), token)
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}

func mediaType(response *http.Response) string {
	kind := response.Header.Get("Content-Type")
	if kind != eventStream && kind != "application/json" {
		kind, _, _ = mime.ParseMediaType(kind)
	}
	return kind
}

// openEvents makes a GET request whose response must be an event stream.
func (r *remote) openEvents(ctx context.Context, header http.Header, session *httpSession) (*http.Response, error) {
	header.Set("Accept", eventStream)
	response, err := r.do(ctx, outgoing{method: http.MethodGet, header: header, session: session})
	if err == nil && mediaType(response) != eventStream {
		response.Body.Close()
		return nil, BadReply.Errorf("%s did not answer with an event stream", r.origin)
	}
	return response, err
}

// discard ends a response whose body is of no interest, keeping the connection if that is quick.
func discard(response *http.Response) {
	if response.ContentLength > 0 {
		defer time.AfterFunc(linger, func() { response.Body.Close() }).Stop()
		_, _ = io.CopyN(io.Discard, response.Body, 4<<10)
	}
	response.Body.Close()
}
