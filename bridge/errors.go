package bridge

import (
	"encoding/json"
	"fmt"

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
