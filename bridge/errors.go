package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"mcpctl/bridge/internal/rawjson"
	"mcpctl/internal/display"
	"mcpctl/internal/fault"
)

// The ways in which talking to a server fails. Read them with fault.From(err).Code.
const (
	NeedsSignIn     fault.Code = "needs_sign_in"     // 401 or 403
	Unreachable     fault.Code = "unreachable"       // no connection, a lost one, or an HTTP error
	CommandNotFound fault.Code = "command_not_found" // the program could not be started
	ExitedEarly     fault.Code = "exited_early"      // wraps an *ExitError
	TimedOut        fault.Code = "timed_out"
	BadReply        fault.Code = "bad_reply"    // not MCP, too large, or no version in common
	ServerError     fault.Code = "server_error" // wraps an *RPCError
	BadEndpoint     fault.Code = "bad_endpoint" // a URL, header or glob that cannot be used
	ToolRefused     fault.Code = "tool_refused" // by the ToolPolicy
)

// RPCError is a JSON-RPC error that a server answered with.
type RPCError struct {
	Code    int64           `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *RPCError) Error() string {
	return fmt.Sprintf("%s (JSON-RPC error %d)", display.Line(e.Message), e.Code)
}

// ExitError is the end of a local server that was not asked to stop.
type ExitError struct {
	// Code is the exit status, or 128 plus the number of the signal that ended it.
	Code int
}

func (e *ExitError) Error() string { return fmt.Sprintf("the server exited with status %d", e.Code) }

const (
	codeInvalidRequest = -32600
	codeNoMethod       = -32601
	codeHeaderMismatch = -32020
	codeBadVersion     = -32022
	// codeBridge is for our own failures, outside the range that JSON-RPC and MCP reserve.
	codeBridge = -31000
)

// errExpired marks a message that the server did not act on, because its session is gone.
var errExpired = errors.New("the server has ended the session")

// errOutdated marks, among those, a message whose protocol version the server does not take.
var errOutdated = errors.New("the server does not take the session's protocol version")

func errClosed() error { return Unreachable.Errorf("the connection to the server was closed") }

// parseRPCError returns the error in a response, or nil if it has no well-formed one.
func parseRPCError(envelope rawjson.Object) *RPCError {
	fields := envelope.Object("error")
	if code, err := strconv.ParseInt(string(fields.Get("code")), 10, 64); err == nil {
		return &RPCError{Code: code, Message: fields.Text("message"), Data: fields.Get("data")}
	}
	return nil
}

// rpcCode returns the code of the JSON-RPC error inside err, or zero.
func rpcCode(err error) int64 {
	if rpc, ok := errors.AsType[*RPCError](err); ok {
		return rpc.Code
	}
	return 0
}

// isModernError reports whether only a server of the modern era answers with err.
func isModernError(err error) bool {
	code := rpcCode(err)
	return code <= codeHeaderMismatch && code > -32100
}

func hasCode(err error, code fault.Code) bool { return err != nil && fault.From(err).Code == code }

// asRPCError is how a client is told of err. A server's own code and data are kept.
func asRPCError(err error) *RPCError {
	failure := fault.From(err)
	answer := RPCError{Code: codeBridge, Data: rawjson.Object{}.With("code", rawjson.Quote(string(failure.Code))).JSON()}
	if rpc, ok := errors.AsType[*RPCError](err); ok {
		if answer = *rpc; failure.Code != NeedsSignIn {
			return rpc
		}
	}
	answer.Message = "mcpctl: " + describe(err)
	return &answer
}

// describe is an error's text followed by its hint.
func describe(err error) string {
	if hint := fault.From(err).Hint; hint != "" {
		return err.Error() + "; " + hint
	}
	return err.Error()
}

// interrupted says why ctx ended.
func interrupted(ctx context.Context) error {
	cause := context.Cause(ctx)
	if errors.Is(cause, context.DeadlineExceeded) {
		return TimedOut.Errorf("the server did not answer in time: %w", cause)
	}
	return cause
}
