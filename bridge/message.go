package bridge

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"mcpctl/bridge/internal/frame"
	"mcpctl/bridge/internal/rawjson"
	"mcpctl/internal/fault"
)

const (
	modernVersion = "2026-07-28"
	legacyVersion = "2025-11-25"

	metaPrefix       = "io.modelcontextprotocol/"
	metaVersion      = metaPrefix + "protocolVersion"
	metaCapabilities = metaPrefix + "clientCapabilities"
	metaClient       = metaPrefix + "clientInfo"
	metaServer       = metaPrefix + "serverInfo"
	metaLogLevel     = metaPrefix + "logLevel"

	methodInitialize   = "initialize"
	methodInitialized  = "notifications/initialized"
	methodCancelled    = "notifications/cancelled"
	methodDiscover     = "server/discover"
	methodListen       = "subscriptions/listen"
	methodListTools    = "tools/list"
	methodCallTool     = "tools/call"
	methodToolsChanged = "notifications/tools/list_changed"
	methodSetLevel     = "logging/setLevel"
	methodSubscribe    = "resources/subscribe"
	methodUnsubscribe  = "resources/unsubscribe"
)

var (
	errMalformed = errors.New("message is not valid JSON")
	errInvalid   = errors.New("message is not valid JSON-RPC")
)

// message is one JSON-RPC message. It is never changed once made, and raw is what gets sent.
type message struct {
	raw      []byte
	envelope rawjson.Object
	id       []byte
	method   string
	params   rawjson.Object
	// version is set if the message belongs to the modern era.
	version string
	// flaw says why the message cannot be passed on. Its id and method may still be known.
	flaw error
}

func (m *message) isRequest() bool  { return m.method != "" && m.id != nil }
func (m *message) isResponse() bool { return m.method == "" && (m.result() != nil || m.failed()) }
func (m *message) failed() bool     { return m.envelope.Get("error") != nil }

// result is nil if the message has none, and may be the JSON null.
func (m *message) result() []byte {
	for _, member := range m.envelope {
		if member.Key == "result" {
			return member.Value
		}
	}
	return nil
}

// decode returns the messages in a frame: none if it is blank, and several if it is a batch.
func decode(f frame.Frame) []*message {
	data := frame.Trim(f.Data)
	if len(data) == 0 && !f.TooLarge {
		return nil
	}
	messages := split(data)
	if messages != nil && !f.TooLarge {
		return messages
	}
	flaw := frame.ErrTooLarge
	if !f.TooLarge {
		flaw, messages = errMalformed, split(frame.Outline(data))
	}
	if messages == nil {
		messages = []*message{{}}
	}
	for _, m := range messages {
		m.flaw = flaw
	}
	return messages
}

func split(data []byte) []*message {
	if envelope := rawjson.ParseObject(data); envelope != nil {
		return []*message{interpret(data, envelope)}
	}
	var messages []*message
	for _, item := range rawjson.ParseArray(data) {
		messages = append(messages, interpret(item, rawjson.ParseObject(item)))
	}
	return messages
}

func interpret(raw []byte, envelope rawjson.Object) *message {
	m := &message{raw: raw, envelope: envelope, method: envelope.Text("method"), params: envelope.Object("params")}
	m.version = m.params.Object("_meta").Text(metaVersion)
	id := envelope.Get("id")
	if rawjson.IsString(id) || rawjson.IsNumber(id) {
		m.id = id
	}
	valid := m.isResponse() && envelope.Get("method") == nil
	if m.method != "" {
		valid = envelope.Text("jsonrpc") == "2.0" && m.result() == nil && !m.failed() && len(id) == len(m.id)
	}
	// What the other side might read differently from us would slip past the tool policy.
	if !valid || slices.ContainsFunc([]string{"id", "method", "params", "result", "error"}, envelope.Ambiguous) {
		m.flaw = errInvalid
	}
	return m
}

func compose(envelope rawjson.Object) *message { return interpret(envelope.JSON(), envelope) }

// with returns a copy of m that differs in one member.
func (m *message) with(key string, value []byte) *message {
	return compose(m.envelope.With(key, value))
}

func newEnvelope(id []byte) rawjson.Object {
	return rawjson.Object{{Key: "jsonrpc", Value: []byte(`"2.0"`)}}.With("id", id)
}

// newMessage makes a request, or without an id a notification.
func newMessage(id []byte, method string, params rawjson.Object) *message {
	envelope := newEnvelope(id).With("method", rawjson.Quote(method))
	if params != nil {
		envelope = envelope.With("params", params.JSON())
	}
	return compose(envelope)
}

func newRequest(method string, params rawjson.Object) *message {
	return newMessage(privateID(), method, params)
}

func newResult(id []byte, result rawjson.Object) *message {
	return compose(newEnvelope(id).With("result", result.JSON()))
}

func newError(id []byte, err error) *message {
	return compose(newEnvelope(id).With("error", mustMarshal(asRPCError(err))))
}

var (
	idPrefix = sync.OnceValue(func() string { return "mcpctl-" + rand.Text()[:8] + "-" })
	lastID   atomic.Int64
)

// privateID is an id that no client uses, not even another mcpctl in front of this one.
func privateID() []byte { return rawjson.Quote(idPrefix() + strconv.FormatInt(lastID.Add(1), 10)) }

// idKey is the same for every spelling of a string id.
func idKey(id []byte) string {
	if rawjson.IsString(id) {
		return `"` + rawjson.String(id)
	}
	return string(id)
}

// outcome turns what a call returned into its result, or an error of any kind.
func outcome(reply *message, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	if !reply.failed() {
		return reply.result(), nil
	}
	if rpc := parseRPCError(reply.envelope); rpc != nil {
		return nil, &fault.Error{Code: ServerError, Err: rpc}
	}
	return nil, BadReply.Errorf("the server answered with an error that has no code")
}

func mustMarshal[T *RPCError | ClientInfo](v T) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // Only invalid raw JSON can fail, and all that we hold has been checked.
	}
	return data
}
