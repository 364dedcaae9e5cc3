package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"mcpctl/bridge/internal/frame"
	"mcpctl/bridge/internal/rawjson"
	"mcpctl/internal/fault"
)

// discoverWait is how long silence may answer server/discover before the handshake is tried.
const discoverWait = time.Second

// Session is mcpctl's own connection to a server. Its methods may be called concurrently.
type Session struct {
	ServerName, ServerVersion string
	// Protocol is the revision in use, such as "2025-11-25".
	Protocol     string
	Instructions string

	server       atomic.Pointer[stack]
	capabilities rawjson.Object
	closing      sync.Once
}

// Connect starts or dials a server and agrees on a protocol revision. ctx bounds only that.
// Tools and Call obey the policy and the timeout in options.
func Connect(ctx context.Context, endpoint Endpoint, client ClientInfo, options Options) (*Session, error) {
	hello := rawjson.Object{}.With("protocolVersion", rawjson.Quote(legacyVersion)).
		With("capabilities", []byte("{}")).With("clientInfo", mustMarshal(client))
	first, second := (*Session).probe, (*Session).handshake
	if options.HandshakeFirst {
		first, second = second, first
	}
	session, err := connect(ctx, endpoint, options, hello, first)
	if hasCode(err, ExitedEarly) {
		// Some programs exit when their first message is of the other era.
		return connect(ctx, endpoint, options, hello, second)
	}
	return session, err
}

type opening func(s *Session, ctx context.Context, hello rawjson.Object) (greeting rawjson.Object, err error)

func connect(ctx context.Context, endpoint Endpoint, options Options, hello rawjson.Object, open opening) (*Session, error) {
	s := &Session{}
	server, err := openStack(endpoint, options, &logger{out: options.Log}, s.fromServer)
	if err != nil {
		return nil, err
	}
	s.server.Store(server)
	greeting, err := open(s, context.WithValue(ctx, briefKey{}, true), hello)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	info := greeting.Object("serverInfo")
	s.ServerName, s.ServerVersion, s.Instructions = info.Text("name"), info.Text("version"), greeting.Text("instructions")
	s.Protocol, s.capabilities = greeting.Text("protocolVersion"), greeting.Object("capabilities")
	if server.translator.server.Load() != nil {
		s.Protocol = modernVersion
	}
	return s, nil
}

// probe tries the modern era, and then the handshake.
func (s *Session) probe(ctx context.Context, hello rawjson.Object) (rawjson.Object, error) {
	server, attempt := s.server.Load(), ctx
	if server.mayIgnore {
		// A modern server that is only slow to start refuses the handshake, and is asked again.
		var cancel context.CancelFunc
		attempt, cancel = context.WithTimeoutCause(ctx, discoverWait, errLegacy)
		defer cancel()
	}
	err := server.translator.discover(attempt, hello)
	if err == nil {
		return server.translator.server.Load().greeting, nil
	}
	// Some legacy servers fail outright on a method that they do not know.
	if errors.Is(err, errLegacy) || httpStatus(err) >= 500 || server.mayIgnore && hasCode(err, Unreachable) {
		return s.handshake(ctx, hello)
	}
	return nil, err
}

func (s *Session) handshake(ctx context.Context, hello rawjson.Object) (rawjson.Object, error) {
	server := s.server.Load()
	result, err := outcome(server.call(ctx, newRequest(methodInitialize, hello)))
	if err != nil {
		return nil, err
	}
	greeting := rawjson.ParseObject(result)
	if greeting.Text("protocolVersion") == "" {
		return nil, BadReply.Errorf("the server's answer to initialize names no protocol version")
	}
	return greeting, server.send(ctx, newMessage(nil, methodInitialized, nil))
}

// fromServer answers the server's requests. mcpctl declares no capabilities.
func (s *Session) fromServer(m *message) {
	server := s.server.Load()
	switch {
	case server == nil || !m.isRequest():
	case m.method == "ping":
		server.sendLater(newResult(m.id, nil))
	default:
		server.sendLater(newError(m.id, &RPCError{Code: codeNoMethod, Message: "mcpctl cannot answer " + m.method}))
	}
}

// Tools lists every page of the server's tools, in its order. A server that offers none gives none.
func (s *Session) Tools(ctx context.Context) ([]Item, error) { return s.list(ctx, "tools") }

// Resources is like Tools.
func (s *Session) Resources(ctx context.Context) ([]Item, error) { return s.list(ctx, "resources") }

// Prompts is like Tools.
func (s *Session) Prompts(ctx context.Context) ([]Item, error) { return s.list(ctx, "prompts") }

func (s *Session) list(ctx context.Context, list string) ([]Item, error) {
	// Asked even if not declared, since servers forget to; but then a refusal is no fault.
	items, err := listAll(ctx, s.server.Load(), list, rawjson.Object{})
	if rpcCode(err) == codeNoMethod && list != "tools" || s.capabilities.Get(list) == nil && hasCode(err, ServerError) {
		return nil, nil
	}
	return items, err
}

// Call calls a tool and returns the raw result, which may say isError. Arguments is a JSON
// object, or empty for none.
func (s *Session) Call(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	fields, err := parseParams(arguments, "arguments")
	if err != nil {
		return nil, err
	}
	return s.request(ctx, methodCallTool, rawjson.Object{}.With("name", rawjson.Quote(tool)).With("arguments", fields.JSON()))
}

// Request sends any request and returns the raw result. Params is a JSON object, or empty.
func (s *Session) Request(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	fields, err := parseParams(params, "parameters")
	if err != nil {
		return nil, err
	}
	return s.request(ctx, method, fields)
}

func parseParams(data []byte, what string) (rawjson.Object, error) {
	data = frame.Trim(data)
	fields := rawjson.ParseObject(data)
	if fields == nil && len(data) > 0 {
		return nil, fault.Usage.Errorf("the %s are not a JSON object", what)
	}
	return fields, nil
}

func (s *Session) request(ctx context.Context, method string, params rawjson.Object) (json.RawMessage, error) {
	request := newRequest(method, params)
	if len(request.raw) > frame.Limit {
		return nil, fault.Usage.Errorf("%w", frame.ErrTooLarge)
	}
	return outcome(s.server.Load().call(ctx, request))
}

// Close ends the session, and stops a local server with all that it started.
func (s *Session) Close() error {
	s.closing.Do(func() { _ = s.server.Load().close() }) // How a server exits is of no concern once we are done.
	return nil
}
