//go:build e2e

package conformance

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpctl/bridge/oauth/oauthtest"
	"mcpctl/internal/testenv"
)

// bridged is the SDK's client, talking through one `mcpctl run`.
type bridged struct {
	*mcp.ClientSession
}

func connect(ctx context.Context, cmd *exec.Cmd) (bridged, error) {
	cmd.Stderr = os.Stderr
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	return bridged{session}, err
}

func (b bridged) echo(ctx context.Context, text string) error {
	result, err := b.CallTool(ctx, &mcp.CallToolParams{Name: "echo", Arguments: map[string]string{"message": text}})
	if err != nil {
		return err
	}
	if got := result.Content[0].(*mcp.TextContent).Text; !strings.HasSuffix(got, text) {
		return fmt.Errorf("the echo is %q", got)
	}
	return nil
}

func together(n int, work func(i int) error) error {
	failures := make([]error, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { failures[i] = work(i) })
	}
	group.Wait()
	return errors.Join(failures...)
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// guarded starts a server that needs a sign-in, and returns a way to start bridges to it that
// share one home.
func guarded(t *testing.T) (*oauthtest.Server, func(env ...string) *exec.Cmd) {
	type arguments struct {
		Message string `json:"message"`
	}
	tools := mcp.NewServer(&mcp.Implementation{Name: "guarded"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "echo"}, func(_ context.Context, _ *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: in.Message}}}, nil, nil
	})
	server := oauthtest.New(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil))
	t.Cleanup(server.Close)
	mcpctl, browser, home := testenv.Build(t, "cmd/mcpctl"), testenv.Build(t, "e2e/conformance/client"), t.TempDir()
	return server, func(env ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), mcpctl, "run", "--url", server.URL+"/mcp")
		cmd.Env = append([]string{"HOME=" + home, "MCPCTL_KEYRING=off", "BROWSER=" + browser + " browse"}, env...)
		return cmd
	}
}

func TestFiveBridgesOpenOneTabAndRefreshOnce(t *testing.T) {
	server, command := guarded(t)
	server.Set(oauthtest.Settings{Delay: 200 * time.Millisecond})
	var bridges [5]bridged
	must(t, together(5, func(i int) (err error) {
		bridges[i], err = connect(t.Context(), command())
		return err
	}))
	for refreshes := range 3 {
		must(t, together(20, func(i int) error { return bridges[i%5].echo(t.Context(), fmt.Sprint("call ", i)) }))
		if got, want := server.Counts(), (oauthtest.Counts{Registrations: 1, Tabs: 1, Refreshes: refreshes}); got != want {
			t.Fatalf("counts are %+v, want %+v", got, want)
		}
		server.Expire(false)
	}
	must(t, together(5, func(i int) error { return bridges[i].Close() }))
}

func TestTokenThatRunsOutIsRefreshedUnseen(t *testing.T) {
	server, command := guarded(t)
	server.Set(oauthtest.Settings{Lifetime: time.Second})
	session, err := connect(t.Context(), command())
	must(t, err)
	defer session.Close()
	eventually(t, "two refreshes", func() bool {
		must(t, session.echo(t.Context(), "hello"))
		return server.Counts().Refreshes >= 2
	})
	if tabs := server.Counts().Tabs; tabs != 1 {
		t.Fatalf("%d tabs were opened", tabs)
	}
}

func TestBridgeStoppedDuringARefreshKeepsTheSignIn(t *testing.T) {
	server, command := guarded(t)
	stopped := command()
	session, err := connect(t.Context(), stopped)
	must(t, err)
	server.Expire(false)
	server.Set(oauthtest.Settings{OnToken: func() {
		_ = stopped.Process.Signal(syscall.SIGTERM)
		time.Sleep(3 * time.Second) // Longer than the bridge waits for anything else.
	}})
	_, _ = session.echo(t.Context(), "too late"), session.Close()

	server.Set(oauthtest.Settings{})
	session, err = connect(t.Context(), command())
	must(t, err)
	must(t, errors.Join(session.echo(t.Context(), "hello"), session.Close()))
	if got, want := server.Counts(), (oauthtest.Counts{Registrations: 1, Tabs: 1, Refreshes: 1}); got != want {
		t.Fatalf("counts are %+v, want %+v", got, want)
	}
}

func TestBridgeKilledDuringSignInBlocksNoOther(t *testing.T) {
	_, command := guarded(t)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "idle"), []byte("#!/bin/sh\n: > \"$0.opened\"\n"), 0o755))
	doomed := command("BROWSER=" + filepath.Join(dir, "idle"))
	stdin, err := doomed.StdinPipe()
	must(t, err)
	must(t, doomed.Start())
	fmt.Fprintln(stdin, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`)
	eventually(t, "the first tab", func() bool { _, err := os.Stat(filepath.Join(dir, "idle.opened")); return err == nil })
	time.AfterFunc(300*time.Millisecond, func() { _ = doomed.Process.Kill() })

	session, err := connect(t.Context(), command())
	must(t, err)
	must(t, errors.Join(session.echo(t.Context(), "hello"), session.Close()))
	if doomed.Wait() == nil {
		t.Fatal("the first bridge was not killed")
	}
}
