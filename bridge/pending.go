package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"io"
)

// Relay serves the stdio client on stdin and stdout from the server at endpoint. It returns nil
// when stdin ends or ctx is cancelled, and an error that wraps *ExitError when a local server
// fails. A remote server's failures are answered per request and do not end the relay.
func Relay(ctx context.Context, stdin io.Reader, stdout io.Writer, endpoint Endpoint, options Options) error {
	return errors.ErrUnsupported
}

// ToolDigest identifies a tool's definition, whatever its key order, spacing and escapes.
func ToolDigest(tool []byte) string { return "" }

// Refusal says why the policy hides a tool, or returns nil if it does not.
func (p ToolPolicy) Refusal(tool Item) error { return errors.ErrUnsupported }

// Item is a tool, resource or prompt, as the server wrote it.
type Item struct {
	Name string
	JSON json.RawMessage
}

// Session is mcpctl's own connection to a server. Its methods may be called concurrently.
type Session struct {
	ServerName, ServerVersion string
	// Protocol is the revision in use, such as "2025-11-25".
	Protocol     string
	Instructions string
}

// Connect starts or dials a server and agrees on a protocol revision. ctx bounds only that.
func Connect(ctx context.Context, endpoint Endpoint, client ClientInfo) (*Session, error) {
	return nil, errors.ErrUnsupported
}

// ConnectWith is Connect with a relay's options: Tools and Call then obey the policy and timeout.
func ConnectWith(ctx context.Context, endpoint Endpoint, client ClientInfo, options Options) (*Session, error) {
	return nil, errors.ErrUnsupported
}

// Tools lists every page of the server's tools, in its order. A server that offers none gives none.
func (s *Session) Tools(ctx context.Context) ([]Item, error) { return nil, errors.ErrUnsupported }

// Resources is like Tools.
func (s *Session) Resources(ctx context.Context) ([]Item, error) { return nil, errors.ErrUnsupported }

// Prompts is like Tools.
func (s *Session) Prompts(ctx context.Context) ([]Item, error) { return nil, errors.ErrUnsupported }

// Call calls a tool and returns the raw result, which may say isError. Arguments is a JSON
// object, or empty for none.
func (s *Session) Call(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	return nil, errors.ErrUnsupported
}

// Request sends any request and returns the raw result. Params is a JSON object, or empty.
func (s *Session) Request(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	return nil, errors.ErrUnsupported
}

// Close ends the session, and stops a local server with all that it started.
func (s *Session) Close() error { return nil }
