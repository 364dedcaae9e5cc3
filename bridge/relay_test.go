package bridge

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"mcpctl/bridge/internal/frame"
)

func TestLegacyClientUsesEveryServer(t *testing.T) {
	eachPeer(t, everyPeer, func(t *testing.T, transport, era string) {
		c := startRelay(t, sdkEndpoint(t, transport, era), Options{})
		c.send(helloLine, readyLine)
		wantResult(t, c.next(), `"protocolVersion":"2025-11-25"`, `"name":"sdk"`, "be kind")
		wantResult(t, c.ask("ping", ""))
		wantResult(t, c.ask("logging/setLevel", `"level":"info"`))
		wantResult(t, c.ask("tools/list", ""), `"echo"`, "nextCursor")
		wantResult(t, c.ask("tools/call", `"name":"echo","arguments":{"text":"héllo"}`), "héllo")
		wantResult(t, c.ask("resources/read", `"uri":"test://note"`), "noted")
		wantError(t, c.call("missing"), -32602)

		c.send(requestLine(`"a"`, "tools/call", `"name":"ask"`))
		c.send(c.expect("elicitation/create").answer(`{"action":"accept","content":{"name":"Ada"}}`))
		if reply := c.next(); string(reply.ID) != `"a"` || !strings.Contains(reply.line, "hello Ada") {
			t.Errorf("after elicitation: %s", reply.line)
		}

		wantResult(t, c.call("grow"))
		c.expect(methodToolsChanged)
		wantResult(t, c.ask("resources/subscribe", `"uri":"test://note"`))
		eventually(t, "the resource's update is announced", func() bool {
			wantResult(t, c.call("touch"))
			return len(c.incoming) > 0 && (<-c.incoming).Method == "notifications/resources/updated"
		})
		c.mustFinish()
	})
}

func TestLegacyClientGetsOnlyObjectsAsStructuredOutput(t *testing.T) {
	server := newFake(t, func(x exchange) bool {
		result, known := map[string]string{
			methodDiscover + " ":      `{"supportedVersions":["` + modernVersion + `"],"capabilities":{}}`,
			methodListTools + " ":     `{"tools":[{"name":"list","outputSchema":{"type":"array"}},{"name":"map","outputSchema":{"type":"object"}}]}`,
			methodCallTool + " list":  `{"content":[],"structuredContent":[1,"a"]}`,
			methodCallTool + " map":   `{"content":[],"structuredContent":{}}`,
			methodCallTool + " spelt": `{"content":[{"type":"text","text":"one"}],"structuredContent":1}`,
		}[x.Method+" "+x.param("name")]
		if known {
			x.json(200, x.answer(result))
		} else {
			x.json(400, `{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"no"}}`)
		}
		return true
	})
	c := connected(t, server.endpoint(), Options{})
	wantResult(t, c.ask("tools/list", ""), `[{"name":"list"},{"name":"map","outputSchema":{"type":"object"}}]`)
	wantResult(t, c.call("list"), `{"content":[{"type":"text","text":"[1,\"a\"]"}]}`)
	wantResult(t, c.call("map"), `{"content":[],"structuredContent":{}}`)
	wantResult(t, c.call("spelt"), `{"content":[{"type":"text","text":"one"}]}`)
	wantResult(t, c.ask("tools/call", `"name":"list",`+modernMeta), `"structuredContent":[1,"a"]`)
	c.mustFinish()
}

func TestModernClient(t *testing.T) {
	eachPeer(t, "http/modern json/dual ws/modern stdio/dual", func(t *testing.T, transport, era string) {
		c := startRelay(t, sdkEndpoint(t, transport, era), Options{})
		wantResult(t, c.ask("server/discover", modernMeta), modernVersion)
		wantResult(t, c.ask("tools/call", `"name":"ask",`+modernMeta), "input_required")
		c.send(requestLine(1, methodListen, `"notifications":{"toolsListChanged":true},`+modernMeta))
		c.expect("notifications/subscriptions/acknowledged")
		wantResult(t, c.ask("tools/call", `"name":"grow",`+modernMeta))
		c.expect(methodToolsChanged)
		c.stdin.Close()
		wantError(t, c.next(), codeBridge, "stopped")
		c.mustFinish()
	})
}

func TestDualClientFallsBackToTheHandshake(t *testing.T) {
	eachPeer(t, "http/legacy sse/legacy fallback/legacy", func(t *testing.T, transport, era string) {
		c := startRelay(t, sdkEndpoint(t, transport, era), Options{})
		if reply := c.ask("server/discover", modernMeta); strings.Contains(string(reply.Result), modernVersion) {
			t.Errorf("discover: %s", reply.line)
		}
		c.send(helloLine, readyLine)
		wantResult(t, c.next(), "sdk")
		wantResult(t, c.call("echo"))
		c.mustFinish()
	})
}

func TestCancellationAndTimeoutReachTheServer(t *testing.T) {
	eachPeer(t, everyPeer, func(t *testing.T, transport, era string) {
		c := connected(t, sdkEndpoint(t, transport, era), Options{})
		c.send(requestLine(1, "tools/call", `"name":"wait"`))
		c.expect(methodToolsChanged)
		c.send(cancelLine(1))
		wantResult(t, c.call("ended"), "true")
		c.mustFinish()

		c = connected(t, sdkEndpoint(t, transport, era), Options{Timeout: 200 * time.Millisecond})
		// On a busy machine either call may run out of time before the server sees it.
		eventually(t, "the server sees a call end", func() bool {
			wantError(t, c.call("wait"), codeBridge, "within 200ms", "timed_out")
			return strings.Contains(string(c.call("ended").Result), "true")
		})
		c.mustFinish()
	})
}

func TestRequestsAreAnsweredAfterInputEnds(t *testing.T) {
	eachPeer(t, everyPeer, func(t *testing.T, transport, era string) {
		c := startRelay(t, sdkEndpoint(t, transport, era), Options{})
		c.send(helloLine, readyLine)
		for id := 1; id <= 50; id++ {
			c.send(requestLine(id, "tools/call", fmt.Sprintf(`"name":"echo","arguments":{"text":"n%d."}`, id)))
		}
		c.stdin.Close()
		wantResult(t, c.next(), "sdk")
		for range 50 {
			reply := c.next()
			wantResult(t, reply, fmt.Sprintf("n%s.", reply.ID))
		}
		c.mustFinish()
	})
}

func TestHandshakeOrderHeadersAndFarewell(t *testing.T) {
	t.Parallel()
	f := newFake(t, func(x exchange) bool {
		if x.Method == methodInitialized {
			time.Sleep(50 * time.Millisecond)
		}
		if got := x.r.Header.Get(headerVersion); x.Method != "initialize" && got != "2025-06-18" {
			t.Errorf("%s has version %q", x.Method, got)
		}
		return false
	})
	c := connected(t, f.endpoint(), Options{})
	wantResult(t, c.call("x"))
	c.mustFinish()
	if got := strings.Replace(f.seen.String(), "GET s1\n", "", 1); got != "initialize \nnotifications/initialized s1\ntools/call s1\nDELETE s1\n" || f.count("GET") != 1 {
		t.Errorf("the server saw\n%s", f.seen.String())
	}
}

func TestBadInputFromTheClient(t *testing.T) {
	t.Parallel()
	f := newFake(t, func(x exchange) bool {
		if x.Method == "hang" {
			<-x.r.Context().Done()
		}
		return x.Method == "hang"
	})
	c := connected(t, f.endpoint(), Options{})
	c.send("", "not json", `{"jsonrpc":"2.0","id":1,"method":"ping","params":{oops}}`, `{"jsonrpc":"2.0","id":2,"meth`, "[]", "42", `{"hello":1}`, "\x00\xff")
	exact := `{"jsonrpc":"2.0", "id":123456789012345678901234567890,"method":"x","params":{"n":9007199254740993,"f":1.10,"s":"<\u00e9\ud83d>"}}`
	c.send("\ufeff" + exact + "\r")
	if reply := c.next(); string(reply.ID) != "123456789012345678901234567890" || string(reply.Result) != `{"got":`+exact+`}` {
		t.Errorf("got %s", reply.line)
	}

	c.send(`{"jsonrpc":"2.0","id":3,"method":7}`)
	wantError(t, c.next(), codeInvalidRequest)
	c.send(requestLine(4, "hang", ""), requestLine(4, "ping", ""))
	wantError(t, c.next(), codeInvalidRequest, "in progress")
	c.send(cancelLine(4), cancelLine(999))

	c.send(`{"method":"tools/call","params":{"id":1,"text":"` + strings.Repeat("x", frame.Limit) + `"},"jsonrpc":"2.0","id":"last"}`)
	reply := c.next()
	if wantError(t, reply, codeInvalidRequest, "16 MiB"); string(reply.ID) != `"last"` {
		t.Errorf("got %s", reply.line)
	}
	c.send("[" + requestLine(5, "ping", "") + "," + requestLine(6, "ping", "") + "]")
	if ids := string(c.next().ID) + string(c.next().ID); ids != "56" && ids != "65" {
		t.Errorf("the batch got answers %s", ids)
	}
	c.mustFinish()
	if f.count("tools/call") != 0 {
		t.Error("the large request was sent")
	}
}

func TestBadRepliesFailOneRequest(t *testing.T) {
	t.Parallel()
	endless := func(x exchange, kind, start string) {
		x.w.Header().Set("Content-Type", kind)
		fmt.Fprint(x.w, start)
		for range 64 {
			fmt.Fprint(x.w, strings.Repeat("x", 1<<20))
		}
	}
	cases := map[string]struct {
		reply func(exchange)
		code  int64
		text  string
	}{
		"error in 400": {func(x exchange) {
			x.json(400, `{"jsonrpc":"2.0","id":null,"error":{"code":-32021,"message":"no","data":{"n":9007199254740993}}}`)
		}, -32021, `{"n":9007199254740993}`},
		"unknown method in 404": {func(x exchange) { x.json(404, `{"error":{"code":-32601,"message":"what"}}`) }, -32601, "what"},
		"error without id":      {func(x exchange) { x.json(200, `{"jsonrpc":"2.0","error":{"code":5,"message":"five"}}`) }, 5, "five"},
		"413":                   {func(x exchange) { http.Error(x.w, "big", http.StatusRequestEntityTooLarge) }, codeBridge, "413"},
		"502":                   {func(x exchange) { http.Error(x.w, "<html>", http.StatusBadGateway) }, codeBridge, "502"},
		"stalled 500":           {func(x exchange) { x.w.WriteHeader(500); x.stream(""); <-x.r.Context().Done() }, codeBridge, "500"},
		"202":                   {func(x exchange) { x.w.WriteHeader(202) }, codeBridge, "202"},
		"html":                  {func(x exchange) { fmt.Fprint(x.w, "<html>") }, codeBridge, "without a JSON-RPC response"},
		"other id":              {func(x exchange) { x.json(200, `{"jsonrpc":"2.0","id":"other","result":{}}`) }, codeBridge, "bad_reply"},
		"no result":             {func(x exchange) { x.json(200, `{"jsonrpc":"2.0","id":`+string(x.ID)+`}`) }, codeBridge, "bad_reply"},
		"stream without answer": {func(x exchange) { x.stream(": hi\n\n") }, codeBridge, "without an answer"},
		"cut stream":            {func(x exchange) { x.stream(`data: {"jsonrpc"`); panic(http.ErrAbortHandler) }, codeBridge, "broke off"},
		"cut connection":        {func(exchange) { panic(http.ErrAbortHandler) }, codeBridge, "unreachable"},
		"huge body":             {func(x exchange) { endless(x, "application/json", `"`) }, codeBridge, "16 MiB"},
		"huge event":            {func(x exchange) { endless(x, eventStream, "id: 1\n\ndata: ") }, codeBridge, "16 MiB"},
	}
	f := newFake(t, func(x exchange) bool {
		scripted, ok := cases[x.param("name")]
		if ok {
			scripted.reply(x)
		}
		return ok
	})
	c := connected(t, f.endpoint(), Options{})
	for name, want := range cases {
		t.Log(name)
		wantError(t, c.call(name), want.code, want.text)
		wantResult(t, c.call("fine"))
	}
	c.mustFinish()
	if f.count("initialize") != 1 || f.count("tools/call") != 2*len(cases) {
		t.Errorf("something was sent again:\n%s", f.seen.String())
	}
}

func TestRepliesBecomeSingleLines(t *testing.T) {
	t.Parallel()
	const progress = `{"jsonrpc":"2.0","method":"notifications/progress"}`
	f := newFake(t, func(x exchange) bool {
		switch x.param("name") {
		case "pretty":
			x.json(200, "\ufeff"+x.answer("{\r\n  \"a\": 1\r\n}")+"\r\n")
		case "lines":
			x.stream(": comment\r\nevent: ping\r\ndata: 1\r\n\r\ndata: " + x.answer("{\r\ndata: \"a\": 1}") + "\r\n\r\n")
		case "batch twice":
			x.json(200, "["+progress+","+x.answer(`{"a": 1}`)+","+x.answer(`{"a": 2}`)+"]")
		case "left open":
			x.stream("data: " + x.answer(`{"a": 1}`) + "\n\n")
			<-x.r.Context().Done()
		default:
			return false
		}
		return true
	})
	c := connected(t, f.endpoint(), Options{})
	for _, name := range []string{"pretty", "lines", "batch twice", "left open"} {
		wantResult(t, c.call(name), `"a": 1`)
	}
	c.expect("notifications/progress")
	c.mustFinish()
}

func TestLocalProgram(t *testing.T) {
	t.Parallel()
	c := connected(t, program("scripted"), Options{})
	var names []string
	for id := range 100 {
		names = append(names, fmt.Sprint("t", id))
		c.send(requestLine(id+1, "tools/call", fmt.Sprintf(`"name":%q`, names[id])))
	}
	for range names {
		c.next()
	}
	wantResult(t, c.call("order"), strings.Join(names, " "))
	wantError(t, c.call("huge"), codeBridge, "16 MiB")
	wantError(t, c.call("nan"), codeBridge, "not valid JSON")
	c.send(requestLine("9007199254740993", "tools/call", `"name":"round"`))
	if reply := c.next(); string(reply.ID) != "9007199254740993" {
		t.Errorf("got %s", reply.line)
	}

	c.send(requestLine(1, "tools/call", `"name":"hang"`), requestLine(2, "tools/call", `"name":"crash"`))
	wantError(t, c.next(), codeBridge, "status 42")
	wantError(t, c.next(), codeBridge, "status 42")
	if exit, ok := errors.AsType[*ExitError](receive(t, c.result)); !ok || exit.Code != 42 {
		t.Errorf("relay ended with %v", exit)
	}
	if len(c.incoming) > 0 {
		t.Errorf("a log line was passed on: %s", (<-c.incoming).line)
	}
}

func TestStoppingAnswersWhatIsInProgress(t *testing.T) {
	t.Parallel()
	c := connected(t, program("scripted"), Options{})
	c.send(requestLine(1, "tools/call", `"name":"hang"`))
	wantResult(t, c.call("x"))
	c.cancel()
	wantError(t, c.next(), codeBridge, "stopped")
	c.mustFinish()
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{helloLine, "[" + readyLine + ",1]", `{"id":1,"result":null}`, `{"id":1,"id":2,"error":{"code":1}}`, `{"id":1,"result":{NaN}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, m := range decode(frame.Frame{Data: data}) {
			if m.id != nil && newError(m.id, errInvalid).flaw != nil {
				t.Errorf("cannot answer id %s", m.id)
			}
			// This parser ignores the case of keys and takes the last of two, and must agree with ours.
			if other, _ := parseWire(m.raw); m.flaw == nil && other.Method != strings.ToValidUTF8(m.method, "\ufffd") && !strings.Contains(other.Method, "\ufffd") {
				t.Errorf("method %q, but encoding/json reads %q", m.method, other.Method)
			}
		}
	})
}
