package bridge

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"mcpctl/internal/fault"
)

func TestRefuseAnswersUntilTheHandshake(t *testing.T) {
	var out bytes.Buffer
	Refuse(strings.NewReader(`junk
{"jsonrpc":"2.0","id":1,"method":"server/discover"}
{"jsonrpc":"2.0","id":9007199254740993,"method":"initialize"}
{"jsonrpc":"2.0","id":3,"method":"tools/list"}
`), &out, CommandNotFound.Errorf("no db").WithHint("install it"))
	const answer = `,"error":{"code":-31000,"message":"mcpctl: no db; install it","data":{"code":"command_not_found"}}}` + "\n"
	if want := `{"jsonrpc":"2.0","id":1` + answer + `{"jsonrpc":"2.0","id":9007199254740993` + answer; out.String() != want {
		t.Fatalf("got %s", &out)
	}
}

func TestRelayedUndoesTheAnswer(t *testing.T) {
	own := &RPCError{Code: -32001, Message: "no"}
	for _, err := range []error{Unreachable.Errorf("down"), NeedsSignIn.Errorf("HTTP 401: %w", own), ServerError.Errorf("%w", own)} {
		got := Relayed(&fault.Error{Code: ServerError, Err: asRPCError(err)})
		if fault.From(got).Code != fault.From(err).Code || got.Error() != err.Error() {
			t.Errorf("%v came back as %s: %v", err, fault.From(got).Code, got)
		}
	}
	if plain := errors.New("plain"); !errors.Is(Relayed(plain), plain) {
		t.Error("another error was changed")
	}
}
