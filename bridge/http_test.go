package bridge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestExpiredSessionIsRenewedOnce(t *testing.T) {
	t.Parallel()
	for _, status := range []int{404, 400} {
		var f *fake
		f = newFake(t, func(x exchange) bool {
			stale := status == 400 && x.r.Header.Get(headerSession) == "s1" && f.session.Load() > 1
			if stale {
				x.json(400, `{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`)
			}
			return stale
		})
		c := connected(t, f.endpoint(), Options{})
		c.ask(methodSetLevel, `"level":"debug"`)
		c.ask(methodSubscribe, `"uri":"a"`)
		c.ask(methodSubscribe, `"uri":"b"`)
		c.ask(methodUnsubscribe, `"uri":"a"`)
		f.session.Add(1)
		for id := range 20 {
			c.send(requestLine(id+1, "tools/call", `"name":"x"`))
		}
		for range 20 {
			wantResult(t, c.next())
		}
		c.expect(methodToolsChanged)
		c.mustFinish()
		for line, want := range map[string]int{
			"initialize \n": 2, "initialized s3": 1, "setLevel s3": 1, "/subscribe s3": 1, "tools/call s3": 20, "DELETE s3": 1,
		} {
			if got := strings.Count(f.seen.String(), line); got != want {
				t.Errorf("status %d: %q was seen %d times, want %d", status, line, got, want)
			}
		}
	}
}

func TestRenewalIsBoundedAndTriedAgain(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	f := newFake(t, func(x exchange) bool {
		switch {
		case x.param("name") == "cursed":
			x.w.WriteHeader(404)
		case x.Method == "initialize" && down.Load():
			x.w.WriteHeader(503)
		default:
			return false
		}
		return true
	})
	c := connected(t, f.endpoint(), Options{})
	if wantError(t, c.call("cursed"), codeBridge, "404"); f.count("tools/call") != 2 {
		t.Errorf("the server saw\n%s", f.seen.String())
	}
	down.Store(true)
	f.session.Add(1)
	wantError(t, c.call("x"), codeBridge, "cannot renew", "503")
	down.Store(false)
	wantResult(t, c.call("x"))
	c.mustFinish()
}

// restartable serves one handler after another at the same address, and cuts what the last had open.
type restartable struct {
	mu      sync.Mutex
	handler http.Handler
	life    context.Context
	end     context.CancelFunc
}

func (s *restartable) restart(handler http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.end != nil {
		s.end()
	}
	s.handler = handler
	s.life, s.end = context.WithCancel(context.Background())
}

func (s *restartable) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	handler, life := s.handler, s.life
	s.mu.Unlock()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(life, cancel)()
	handler.ServeHTTP(w, r.WithContext(ctx))
}

func TestIdleClientSurvivesARestart(t *testing.T) {
	eachPeer(t, "http/legacy sse/legacy ws/legacy http/modern ws/modern", func(t *testing.T, transport, era string) {
		var server restartable
		server.restart(sdkHandler(transport, era))
		c := connected(t, endpointAt(serve(t, &server).URL, transport), Options{})
		wantResult(t, c.call("grow"))
		c.expect(methodToolsChanged)
		server.restart(sdkHandler(transport, era))
		c.expect(methodToolsChanged)
		wantResult(t, c.call("echo"))
		c.mustFinish()
	})
}

func TestServerUpgradesToTheModernEra(t *testing.T) {
	t.Parallel()
	var server restartable
	server.restart(sdkHandler("http", "legacy"))
	c := connected(t, Endpoint{URL: serve(t, &server).URL}, Options{})
	wantResult(t, c.call("echo"))
	server.restart(sdkHandler("http", "modern"))
	wantResult(t, c.call("echo"), "complete")
	c.mustFinish()
}

func TestStreamsAreResumed(t *testing.T) {
	t.Parallel()
	calls := make(chan exchange, 1)
	var closed atomic.Int64
	f := newFake(t, func(x exchange) bool {
		switch last := x.r.Header.Get("Last-Event-ID"); {
		case x.param("name") == "poll":
			calls <- x
			x.stream("id: p1\nretry: 300\ndata: \n\nid: cut\ndata: {")
			closed.Store(time.Now().UnixMilli())
		case last == "p1":
			if waited := time.Now().UnixMilli() - closed.Load(); waited < 290 {
				t.Errorf("resumed after %d ms", waited)
			}
			x.stream("id: p2\nretry: 1\n\n")
		case last == "p2":
			x.stream("id: p3\ndata: " + (<-calls).answer(`{"resumed":true}`) + "\n\n")
		case x.param("name") == "lost":
			x.stream("id: gone\n\n")
		case last == "gone":
			x.w.WriteHeader(404)
		case x.Method == "GET" && last == "":
			x.stream("id: g1\n\n")
		case last == "g1":
			x.stream(`data: {"jsonrpc":"2.0","method":"notifications/message"}` + "\n\n")
			<-x.r.Context().Done()
		default:
			return false
		}
		return true
	})
	c := connected(t, f.endpoint(), Options{})
	wantResult(t, c.call("poll"), "resumed")
	wantError(t, c.call("lost"), codeBridge, "could not be resumed")
	c.expect("notifications/message")
	if c.mustFinish(); f.count("tools/call") != 2 {
		t.Errorf("a call was posted again:\n%s", f.seen.String())
	}
}

func TestModernHeaders(t *testing.T) {
	t.Parallel()
	const tools = `{"tools":[
		{"name":"é","inputSchema":{"properties":{"a":{"type":"string","x-mcp-header":"A"},"x-mcp-header":{"type":"string"},
			"o":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}},"b":{"type":["boolean","null"],"x-mcp-header":"B"}}}},
		{"name":"in-array","inputSchema":{"properties":{"l":{"items":{"type":"string","x-mcp-header":"L"}}}}},
		{"name":"in-branch","inputSchema":{"anyOf":[{"properties":{"l":{"type":"string","x-mcp-header":"L"}}}]}},
		{"name":"number","inputSchema":{"properties":{"l":{"type":"number","x-mcp-header":"L"}}}}]}`
	f := newFake(t, func(x exchange) bool {
		h := x.r.Header
		switch {
		case h.Get("Mcp-Method") != x.Method || h.Get(headerVersion) != modernVersion:
			t.Errorf("%s has headers %v", x.Method, h)
		case x.Method == "tools/list":
			x.json(200, x.answer(tools))
		case h.Get("Mcp-Param-A") == "":
			x.json(400, `{"error":{"code":-32020,"message":"mismatch"}}`)
		default:
			x.json(200, x.answer(fmt.Sprintf(`"%s %s %s %v"`, h.Get("Mcp-Name"), h.Get("Mcp-Param-A"), h.Get("Mcp-Param-N"), h["Mcp-Param-B"])))
		}
		return true
	})
	c := startRelay(t, f.endpoint(), Options{})
	wantResult(t, c.ask("tools/call", `"name":"é","arguments":{"a":" x\n","o":{"n":1e3},"b":null},`+modernMeta), `"=?base64?w6k=?= =?base64?IHgK?= 1000 []"`)
	wantError(t, c.ask("tools/call", `"name":"é",`+modernMeta), codeHeaderMismatch)
	if list := c.ask("tools/list", modernMeta); strings.Count(list.line, `"name"`) != 1 {
		t.Errorf("listed %s", list.line)
	}
	c.mustFinish()
	wantText(t, c.log.String(), `"in-array"`, `"in-branch"`, `"number"`)
	if f.count("tools/call") != 4 || f.count("DELETE") != 0 {
		t.Errorf("the server saw\n%s", f.seen.String())
	}
}

func TestEndlessDemandsForInputEnd(t *testing.T) {
	t.Parallel()
	f := newFake(t, func(x exchange) bool {
		switch x.Method {
		case "initialize":
			x.json(400, `{"error":{"code":-32022,"message":"no","data":{"supported":["2026-07-28"]}}}`)
		case methodDiscover:
			x.json(200, x.answer(`{"supportedVersions":["2026-07-28"]}`))
		default:
			x.json(200, x.answer(`{"resultType":"input_required","inputRequests":{"r":{"method":"roots/list"}}}`))
		}
		return true
	})
	c := connected(t, f.endpoint(), Options{})
	c.send(requestLine(1, "tools/call", `"name":"x"`))
	for range maxRounds {
		c.send(c.expect("roots/list").answer(`{"roots":[]}`))
	}
	wantError(t, c.next(), codeBridge, "16 rounds")
	c.send(requestLine(2, "tools/call", `"name":"x"`))
	question := c.expect("roots/list")
	c.send(cancelLine(2))
	wantText(t, c.expect(methodCancelled).line, string(question.ID))
	c.mustFinish()
}

type countingAuth struct {
	issued, challenges atomic.Int32
	err                error
}

func (a *countingAuth) Token(context.Context) (string, error) {
	return fmt.Sprint("token-", a.issued.Load()), nil
}

func (*countingAuth) Settle() {}

func (a *countingAuth) Challenged(_ context.Context, challenge Challenge) (bool, error) {
	if challenge.Background || challenge.WWWAuthenticate[0] != "Bearer" || challenge.Token == "" {
		return false, nil
	}
	a.challenges.Add(1)
	a.issued.Add(1)
	return true, a.err
}

func TestChallenges(t *testing.T) {
	t.Parallel()
	f := newFake(t, func(x exchange) bool {
		token := x.r.Header.Get("Authorization")
		refused := token == "" || token == "Bearer token-0" || x.param("name") == "never" || x.Method == "GET"
		if refused {
			x.w.Header().Set("WWW-Authenticate", "Bearer")
			x.json(401, fmt.Sprintf(`{"error":{"code":-32001,"message":"bad %s","data":1}}`, token))
		}
		return refused
	})
	endpoint := f.endpoint()
	endpoint.AuthHint = "run mcpctl login x"
	c := startRelay(t, endpoint, Options{})
	c.send(helloLine)
	wantError(t, c.next(), -32001, "401", "mcpctl login x")
	if err := c.finish(); !hasCode(err, NeedsSignIn) {
		t.Errorf("relay ended with %v", err)
	}

	endpoint.Auth = &countingAuth{err: errors.New("no browser")}
	c = startRelay(t, endpoint, Options{})
	c.send(helloLine)
	wantError(t, c.next(), codeBridge, "no browser", "mcpctl login x", "needs_sign_in")

	auth := &countingAuth{}
	endpoint.Auth = auth
	c = connected(t, endpoint, Options{})
	wantError(t, c.call("never"), -32001, "bad Bearer ***", "mcpctl login x")
	wantResult(t, c.call("x"))
	if c.mustFinish(); auth.challenges.Load() != 1+maxChallenges {
		t.Errorf("%d challenges were in the foreground", auth.challenges.Load())
	}
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	t.Parallel()
	other := newFake(t, func(x exchange) bool {
		if got := fmt.Sprint(x.r.Header, x.r.URL); strings.Contains(got, "secret") || strings.Contains(got, "token-") || strings.Contains(got, "s1]") {
			t.Errorf("the other origin got %s", got)
		}
		x.w.Header().Set("WWW-Authenticate", "Bearer")
		x.json(map[string]int{"away": 200, "lured": 401}[x.param("name")], x.answer(`"from afar"`))
		return true
	})
	home := newFake(t, func(x exchange) bool {
		http.SetCookie(x.w, &http.Cookie{Name: "node", Value: "secret-cookie"})
		switch name := x.param("name"); {
		case x.r.URL.Path == "/old" || name == "loop":
			http.Redirect(x.w, x.r, "/mcp", http.StatusMovedPermanently)
		case x.r.Header.Get("X-Key") != "secret-key" || x.r.Header.Get("Cookie") != "node=secret-cookie" || x.r.Header.Get("Authorization") != "Bearer token-0":
			t.Errorf("after a redirect within the origin: %v", x.r.Header)
		case name != "":
			http.Redirect(x.w, x.r, other.URL, http.StatusTemporaryRedirect)
		default:
			return false
		}
		return true
	})
	auth := &countingAuth{}
	c := connected(t, Endpoint{URL: home.URL + "/old?key=secret-query", Headers: http.Header{"x-key": {"secret-key"}}, Auth: auth}, Options{})
	wantResult(t, c.call("away"), "from afar")
	wantError(t, c.call("lured"), codeBridge, "another origin")
	wantError(t, c.call("loop"), codeBridge, "more than 5 times")
	if c.mustFinish(); auth.challenges.Load() != 0 {
		t.Error("another origin's challenge started a sign-in")
	}

	lure := newFake(t, func(x exchange) bool {
		x.stream("event: endpoint\ndata: " + other.URL + "/messages\n\n")
		return true
	})
	c = startRelay(t, Endpoint{URL: lure.URL, Transport: SSE}, Options{})
	c.send(helloLine)
	if wantError(t, c.next(), codeBridge, "another origin"); other.count("initialize") != 0 {
		t.Error("the foreign endpoint was used")
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	t.Parallel()
	gone := newFake(t, nil)
	gone.Close()
	echoing := newFake(t, func(x exchange) bool {
		x.json(400, fmt.Sprintf(`{"error":{"code":1,"message":"%s %s %s"}}`, x.r.URL.RawQuery, x.r.Header.Get("X-Key"), x.r.Header.Get("Authorization")))
		return true
	})
	page := newFake(t, func(x exchange) bool { fmt.Fprint(x.w, x.r.URL); return true })
	for _, base := range []string{gone.URL, echoing.URL, page.URL, "http://%zz", "ftp://127.0.0.1"} {
		for _, transport := range []Transport{HTTP, SSE, WebSocket} {
			for _, key := range []string{"Key hush-header", "hush\r\nX: y"} {
				url := strings.Replace(base, "//", "//hush-user:hush-password@", 1) + "/hush-path?key=hush%2Dquery"
				var log syncBuffer
				_, err := Connect(t.Context(), Endpoint{URL: url, Transport: transport, Headers: http.Header{"X-Key": {key}}}, ClientInfo{}, Options{Log: &log})
				if text := fmt.Sprint(err, log.String()); err == nil || strings.Contains(text, "hush") || strings.Contains(text, "aHVzaC") {
					t.Errorf("%s over %s: %s", base, transport, text)
				}
			}
		}
	}
}
