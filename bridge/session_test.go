package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"mcpctl/internal/fault"
)

func mustConnect(t *testing.T, endpoint Endpoint) *Session {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	session, err := Connect(ctx, endpoint, ClientInfo{Name: "test", Version: "1"}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

func TestSession(t *testing.T) {
	eachPeer(t, everyPeer+" http/dual", func(t *testing.T, transport, era string) {
		s := mustConnect(t, sdkEndpoint(t, transport, era))
		protocol := modernVersion
		if era == "legacy" {
			protocol = legacyVersion
		}
		tools, toolsErr := s.Tools(t.Context())
		resources, resourcesErr := s.Resources(t.Context())
		prompts, promptsErr := s.Prompts(t.Context())
		got := fmt.Sprintln(s.ServerName, s.ServerVersion, s.Protocol, s.Instructions, len(tools), len(resources), len(prompts), errors.Join(toolsErr, resourcesErr, promptsErr))
		if want := "sdk 1.2 " + protocol + " be kind 6 1 0 <nil>\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		var calls sync.WaitGroup
		for n := range 20 {
			calls.Go(func() {
				result, err := s.Call(t.Context(), "echo", fmt.Appendf(nil, "{\n\"text\":\n\"n%d.\"}\n", n))
				wantText(t, fmt.Sprint(string(result), err), fmt.Sprintf("n%d.", n))
			})
		}
		calls.Wait()
		if _, err := s.Call(t.Context(), "missing", nil); !hasCode(err, ServerError) || rpcCode(err) != -32602 {
			t.Errorf("a missing tool gives %v", err)
		}
		if _, err := s.Call(t.Context(), "echo", json.RawMessage(`[]`)); !hasCode(err, fault.Usage) {
			t.Errorf("a list for arguments gives %v", err)
		}
		s.Close()
		if _, err := s.Call(t.Context(), "echo", nil); err == nil {
			t.Error("a closed session still calls")
		}
	})
}

func TestProgramsThatDislikeDiscovery(t *testing.T) {
	eachPeer(t, "scripted strict", func(t *testing.T, role, _ string) {
		if s := mustConnect(t, program(role)); s.ServerName != "fake" || s.Protocol != "2025-06-18" {
			t.Errorf("connected to %q on %q", s.ServerName, s.Protocol)
		}
	})
}

func TestConnectTellsFailuresApart(t *testing.T) {
	t.Parallel()
	answering := func(status int, body string) Endpoint {
		return newFake(t, func(x exchange) bool { x.json(status, body); return true }).endpoint()
	}
	gone := newFake(t, nil)
	gone.Close()
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(untrusted.Close)
	locked := answering(401, "")
	for name, want := range map[string]struct {
		endpoint Endpoint
		code     fault.Code
	}{
		"401":            {locked, NeedsSignIn},
		"401 on sse":     {endpointAt(locked.URL, "sse"), NeedsSignIn},
		"401 on ws":      {endpointAt(locked.URL, "ws"), NeedsSignIn},
		"403":            {answering(403, ""), NeedsSignIn},
		"404":            {answering(404, ""), Unreachable},
		"503":            {answering(503, ""), Unreachable},
		"refused":        {gone.endpoint(), Unreachable},
		"certificate":    {Endpoint{URL: untrusted.URL}, Unreachable},
		"not MCP":        {answering(200, `{"hello":1}`), BadReply},
		"future version": {answering(400, `{"error":{"code":-32022,"message":"no","data":{"supported":["2099-01-01"]}}}`), BadReply},
		"no URL":         {Endpoint{}, BadEndpoint},
		"no program":     {Endpoint{Program: &Program{Path: filepath.Join(t.TempDir(), "missing")}}, CommandNotFound},
		"exits":          {program("broken"), ExitedEarly},
		"mute":           {program("mute"), TimedOut},
		"hangs":          {newFake(t, func(x exchange) bool { <-x.r.Context().Done(); return true }).endpoint(), TimedOut},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limit := patience
			if want.code == TimedOut {
				limit = 200 * time.Millisecond
			}
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			if _, err := Connect(ctx, want.endpoint, ClientInfo{}, Options{}); !hasCode(err, want.code) {
				t.Errorf("got %v, want %s", err, want.code)
			}
		})
	}
}

func TestEndlessListIsRefused(t *testing.T) {
	t.Parallel()
	f := newFake(t, func(x exchange) bool {
		if x.Method == "tools/list" {
			x.json(200, x.answer(`{"tools":[],"nextCursor":"again"}`))
		}
		return x.Method == "tools/list"
	})
	if _, err := mustConnect(t, f.endpoint()).Tools(t.Context()); !hasCode(err, BadReply) {
		t.Errorf("got %v", err)
	}
}

func TestCloseLeavesNoProcess(t *testing.T) {
	t.Parallel()
	// Every process of the server's holds this pipe, so it ends when the last one does.
	alive, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer alive.Close()
	endpoint := program("strict")
	endpoint.Program.Stderr = held
	s := mustConnect(t, endpoint)
	held.Close()
	if _, err := s.Call(t.Context(), "spawn", nil); err != nil {
		t.Fatal(err)
	}
	s.Close()
	ended := make(chan error)
	go func() { _, err := io.ReadAll(alive); ended <- err }()
	if err := receive(t, ended); err != nil {
		t.Error(err)
	}
}
