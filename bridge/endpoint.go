// Package bridge speaks MCP: it relays a stdio client to any server, and is a client itself.
// It takes resolved, plain strings and knows nothing of specs or plans.
//
// Two eras of the protocol are in use. Legacy (2025-11-25 and older) has a handshake and
// sessions; modern (2026-07-28) has neither, and describes the client in every request.
package bridge

import (
	"context"
	"io"
	"net/http"
	"time"
)

// Transport is how a remote server is reached.
type Transport string

// The transports. The zero value is WebSocket for a ws:// or wss:// URL, and HTTP otherwise.
const (
	HTTP      Transport = "http" // Streamable HTTP, falling back to SSE
	SSE       Transport = "sse"  // the older HTTP+SSE
	WebSocket Transport = "ws"
)

// Endpoint is a server: a local program if Program is set, and a URL otherwise.
type Endpoint struct {
	Program *Program

	URL       string
	Transport Transport
	// Headers go to the URL's origin and to no other.
	Headers http.Header
	// Auth supplies bearer tokens. Nil means that a 401 or 403 is final.
	Auth Authorizer
	// AuthHint says what to do about a 401 or 403: the login command, or the variable to set.
	AuthHint string
}

// Program is a local server that speaks on its standard streams.
type Program struct {
	// Path is run as it is, with no search of PATH: the caller knows whose PATH applies.
	Path string
	// Args excludes the program's name.
	Args []string
	// Env is the whole environment. Nothing is inherited, even when it is nil.
	Env []string
	Dir string
	// Stderr receives the program's stderr. Nil discards it.
	Stderr io.Writer
}

// Authorizer supplies bearer tokens. Its methods are called concurrently.
type Authorizer interface {
	// Token is called for every request, so it must be quick. An empty token sends none.
	Token(ctx context.Context) (string, error)
	// Challenged reacts to a 401 or 403, and reports whether to send the request again.
	// One request is challenged a few times at most. An error reaches the user, under
	// NeedsSignIn unless it has a fault code of its own.
	Challenged(ctx context.Context, challenge Challenge) (retry bool, err error)
	// Settle returns once no token is on its way to being stored. It is called before the exit.
	Settle()
}

// Challenge is a server's refusal of a request.
type Challenge struct {
	// Status is 401 or 403.
	Status          int
	WWWAuthenticate []string
	// Token is the one that was refused, or empty if none was sent.
	Token string
	// Attempt counts the earlier challenges of the same request.
	Attempt int
	// Background marks a request that nobody waits for. It must never open a browser.
	Background bool
}

// Options adjusts a relay. The zero value passes everything on.
type Options struct {
	// Timeout limits one tool call. Zero leaves it to the client.
	Timeout time.Duration
	Tools   ToolPolicy
	// Log receives a line for each thing that was skipped, hidden or retried. Nil discards them.
	Log io.Writer
	// Conceal, if set, hides secrets in the failures that a relay puts into words, since clients log them.
	Conceal func(text string) string
	// HandshakeFirst makes a Session open as a legacy client does, so that its Protocol is the
	// modern one only if the server has no other.
	HandshakeFirst bool
}

// ToolPolicy limits the tools that a client can list and call.
type ToolPolicy struct {
	// Allow and Deny are path.Match globs in which a slash is an ordinary character, and Deny
	// wins. A nil Allow allows every tool; an empty one allows none.
	Allow, Deny []string
	// Pin admits only the tools whose ToolDigest is the one in Pinned, by name.
	Pin    bool
	Pinned map[string]string
}

// ClientInfo is how mcpctl introduces itself to a server.
type ClientInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}
