package bridge

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"mcpctl/bridge/internal/frame"
)

// Whatever the server does to calls in flight together, each gets one answer, or at most one
// if it was cancelled.
func TestEveryRequestGetsOneAnswer(t *testing.T) {
	t.Parallel()
	var f *fake
	faults := []func(exchange){
		func(x exchange) { x.json(200, x.answer("{}")) },
		func(x exchange) { x.stream(strings.Repeat("data: "+x.answer("{}")+"\n\n", 2)) },
		func(x exchange) { x.stream("data: {"); panic(http.ErrAbortHandler) },
		func(x exchange) { x.stream("id: 1\n\n") },
		func(x exchange) { x.w.WriteHeader(503) },
		func(x exchange) { x.json(400, `{"error":{"code":-32602,"message":"no"}}`) },
		func(x exchange) { f.session.Add(1); x.w.WriteHeader(404) },
		func(exchange) { panic(http.ErrAbortHandler) },
	}
	f = newFake(t, func(x exchange) bool {
		fault, err := strconv.Atoi(x.param("name"))
		if err == nil {
			faults[fault](x)
		}
		return err == nil
	})
	c := connected(t, f.endpoint(), Options{})
	random := rand.New(rand.NewPCG(1, 2))
	owed, cancelled := map[string]bool{}, map[string]bool{}
	for n := range 300 {
		id := fmt.Sprintf([]string{"%d", `"%d"`, "1844674407370955%04d"}[n%3], n+1)
		c.send(requestLine(id, "tools/call", fmt.Sprintf(`"name":"%d"`, random.IntN(len(faults)))))
		if random.IntN(5) == 0 {
			cancelled[id] = true
			c.send(cancelLine(id))
		} else {
			owed[id] = true
		}
	}
	check := func(reply wire) {
		id := string(reply.ID)
		if !owed[id] && !cancelled[id] {
			t.Fatalf("one answer too many: %s", reply.line)
		}
		delete(owed, id)
		delete(cancelled, id)
	}
	for len(owed) > 0 {
		check(c.next())
	}
	c.stdin.Close()
	for reply := range c.answers {
		check(reply)
	}
}

func TestCancellationOverHTTPFollowsTheEra(t *testing.T) {
	t.Parallel()
	for params, notices := range map[string]int{`"name":"hang"`: 1, `"name":"hang",` + modernMeta: 0} {
		began, ended := make(chan bool, 1), make(chan bool, 1)
		f := newFake(t, func(x exchange) bool {
			if x.Method == methodCancelled && x.line != cancelLine(1) {
				t.Errorf("the notice became %s", x.line)
			}
			if x.param("name") != "hang" {
				return false
			}
			began <- true
			<-x.r.Context().Done()
			ended <- true
			return true
		})
		c := connected(t, f.endpoint(), Options{})
		c.send(requestLine(1, "tools/call", params))
		receive(t, began)
		c.send(cancelLine(1))
		receive(t, ended)
		eventually(t, "the notice arrives", func() bool { return f.count(methodCancelled) >= notices })
		if c.mustFinish(); f.count(methodCancelled) != notices {
			t.Errorf("the server saw\n%s", f.seen.String())
		}
	}
}

// On these transports all answers share one stream, which must outlive the one that is refused.
func TestHugeAnswerOnASharedStream(t *testing.T) {
	eachPeer(t, "sse ws", func(t *testing.T, transport, _ string) {
		reply := func(m wire) string {
			switch {
			case m.Method == "initialize":
				return m.answer(greeting)
			case m.param("name") == "huge":
				return fmt.Sprintf(`{"jsonrpc":"2.0","result":"%s","id":%s}`, strings.Repeat("x", frame.Limit), m.ID)
			case m.ID != nil:
				return m.answer("{}")
			}
			return ""
		}
		posted := make(chan wire, 10)
		f := newFake(t, func(x exchange) bool {
			switch ctx := x.r.Context(); {
			case transport == "ws":
				socket, _ := websocket.Accept(x.w, x.r, nil)
				for _, data, err := socket.Read(ctx); err == nil; _, data, err = socket.Read(ctx) {
					m, _ := parseWire(data)
					_ = socket.Write(ctx, websocket.MessageText, []byte(reply(m)))
				}
			case x.r.Method == http.MethodPost:
				posted <- x.wire
			default:
				for x.stream("event: endpoint\ndata: /messages\n\n"); ctx.Err() == nil; {
					select {
					case m := <-posted:
						x.stream("data: " + reply(m) + "\n\n")
					case <-ctx.Done():
					}
				}
			}
			return true
		})
		c := connected(t, endpointAt(f.URL, transport), Options{})
		wantError(t, c.call("huge"), codeBridge, "16 MiB")
		wantResult(t, c.call("small"))
		if c.mustFinish(); f.count("GET") != 1 {
			t.Errorf("the server saw\n%s", f.seen.String())
		}
	})
}

func TestCallsOverlap(t *testing.T) {
	eachPeer(t, everyPeer, func(t *testing.T, transport, era string) {
		c := connected(t, sdkEndpoint(t, transport, era), Options{})
		c.send(requestLine(1, "tools/call", `"name":"wait"`))
		c.expect(methodToolsChanged)
		wantResult(t, c.call("echo"))
		c.send(cancelLine(1))
		c.mustFinish()
	})
}
