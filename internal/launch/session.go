package launch

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"mcpctl/bridge"
	"mcpctl/internal/buildinfo"
	"mcpctl/internal/fault"
	"mcpctl/spec"
)

// Patience is how long a server may take over its handshake or a list. It allows for an npx
// that has to download first.
const Patience = time.Minute

// Self is how mcpctl introduces itself unless the spec has a client_info block.
func Self() bridge.ClientInfo {
	return bridge.ClientInfo{Name: "mcpctl", Version: buildinfo.Read().Version}
}

// Session is a connection whose errors name the server and conceal its secrets.
type Session struct {
	*bridge.Session
	Server *Server
	said   *tail
}

// Connect is Prepare and then Server.Connect.
func (l Launcher) Connect(ctx context.Context, name string, definition *spec.Definition) (*Session, error) {
	s, err := l.Prepare(ctx, name, definition)
	if err != nil {
		return nil, err
	}
	return s.Connect(ctx)
}

// Connect starts or dials the server, with mcpctl as its client. The session obeys s.Options.
// If a local server fails, the error ends with the last that it wrote to stderr.
func (s *Server) Connect(ctx context.Context) (*Session, error) {
	session := &Session{Server: s, said: &tail{}}
	endpoint := s.Endpoint
	if endpoint.Program != nil && endpoint.Program.Stderr == nil {
		watched := *endpoint.Program
		watched.Stderr, endpoint.Program = session.said, &watched
	}
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	var err error
	if session.Session, err = bridge.Connect(ctx, endpoint, s.client, s.Options); err != nil {
		return nil, session.explain(err)
	}
	return session, nil
}

// Tools lists every page of the tools that the server's policy admits.
func (s *Session) Tools(ctx context.Context) ([]bridge.Item, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	tools, err := s.Session.Tools(ctx)
	return tools, s.explain(err)
}

// Call calls a tool and returns the raw result, which may say isError.
func (s *Session) Call(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	result, err := s.Session.Call(ctx, tool, arguments)
	return result, s.explain(err)
}

// Request sends any request and returns the raw result.
func (s *Session) Request(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	result, err := s.Session.Request(ctx, method, params)
	return result, s.explain(err)
}

func (s *Session) explain(err error) error {
	if err == nil {
		return nil
	}
	if relayed := bridge.Relayed(err); relayed != err { //nolint:errorlint // It returns err itself or a new error.
		return s.Server.Explain(relayed)
	}
	// A server that answered has said why itself, and one that was not asked has nothing to add.
	if code := fault.From(err).Code; code != bridge.ServerError && code != bridge.ToolRefused && code != fault.Usage {
		if last := s.said.lastLines(s.Server.Conceal); last != "" {
			err = fmt.Errorf("%w; it said: %s", err, last)
		}
	}
	return s.Server.Explain(err)
}
