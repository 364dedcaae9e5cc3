package bridge

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mcpctl/bridge/internal/rawjson"
	"mcpctl/internal/display"
)

// maxRounds bounds how often a server may ask for more input to one request.
const maxRounds = 16

// translator lets a legacy client use a server that has only the modern era. Until a
// handshake shows that it must, it passes everything on as it is.
type translator struct {
	upstream
	deliver func(*message)
	log     *logger
	// asked holds the requests that we put to the client in the server's name.
	asked *switchboard
	tasks *tasks
	// server is set while translating.
	server atomic.Pointer[modernServer]
	// outdated is set once a handshake's success has proved to mean nothing. The Go SDK's
	// modern-only servers accept one, and then refuse all that follows.
	outdated atomic.Bool
	// acknowledged gets a token whenever a listen stream opens.
	acknowledged chan struct{}
	// missed is set while a listen stream is being opened again after a gap.
	missed atomic.Bool

	mu            sync.Mutex
	logLevel      []byte
	resources     map[string]bool
	stopListening context.CancelFunc
}

type modernServer struct {
	// meta is what every request must say about the client.
	meta         rawjson.Object
	capabilities rawjson.Object
	// greeting stands in for the result of initialize, less its protocolVersion.
	greeting rawjson.Object
}

// errLegacy is how discover says that the server wants a handshake.
var errLegacy = errors.New("the server does not speak MCP " + modernVersion)

func newTranslator(deliver func(*message), log *logger) *translator {
	return &translator{
		deliver: deliver, log: log, asked: newSwitchboard(nil), tasks: newTasks(),
		acknowledged: make(chan struct{}, 1), resources: map[string]bool{},
	}
}

func (t *translator) call(ctx context.Context, request *message) (*message, error) {
	server := t.server.Load()
	switch {
	case request.version != "":
		return t.upstream.call(ctx, request)
	case request.method == methodInitialize:
		return t.initialize(ctx, request)
	case server == nil:
		reply, err := t.upstream.call(ctx, request)
		return reply, t.noteOutdated(err)
	}
	switch request.method {
	case "ping":
	case methodSetLevel:
		t.mu.Lock()
		t.logLevel = request.params.Get("level")
		t.mu.Unlock()
	case methodSubscribe, methodUnsubscribe:
		t.mu.Lock()
		if uri := request.params.Text("uri"); request.method == methodSubscribe {
			t.resources[uri] = true
		} else {
			delete(t.resources, uri)
		}
		t.mu.Unlock()
		t.listen(server)
	default:
		return t.converse(ctx, server, request)
	}
	return newResult(request.id, nil), nil
}

func (t *translator) noteOutdated(err error) error {
	if errors.Is(err, errOutdated) {
		t.outdated.Store(true)
	}
	return err
}

// initialize tries the handshake as it is, and starts translating if the server turns it down.
func (t *translator) initialize(ctx context.Context, request *message) (*message, error) {
	t.server.Store(nil)
	reply, err := t.upstream.call(ctx, request)
	result, failure := outcome(reply, err)
	agreed := failure == nil && !t.outdated.Load() && rawjson.ParseObject(result).Text("protocolVersion") < modernVersion
	if agreed || failure != nil && !suggestsOtherEra(failure) {
		return reply, err
	}
	if discoverErr := t.discover(ctx, request.params); errors.Is(discoverErr, errLegacy) || hasCode(discoverErr, ExitedEarly) {
		return reply, err
	} else if discoverErr != nil {
		return nil, discoverErr
	}
	version := request.params.Text("protocolVersion")
	if version == "" || version > legacyVersion {
		version = legacyVersion
	}
	return newResult(request.id, t.server.Load().greeting.With("protocolVersion", rawjson.Quote(version))), nil
}

// suggestsOtherEra reports whether a failure may come from speaking the wrong era. Network errors,
// 5xx and demands to sign in say nothing about that.
func suggestsOtherEra(err error) bool {
	return hasCode(err, ServerError) || hasCode(err, BadReply) || httpStatus(err)/100 == 4 && !hasCode(err, NeedsSignIn)
}

// discover asks whether the server is modern, and starts translating if it is. Client holds
// the parameters of an initialize request.
func (t *translator) discover(ctx context.Context, client rawjson.Object) error {
	meta := rawjson.Object{}.With(metaVersion, rawjson.Quote(modernVersion)).
		With(metaCapabilities, client.Object("capabilities").JSON()).With(metaClient, client.Get("clientInfo"))
	ask := func() (rawjson.Object, []string, error) {
		raw, err := outcome(t.upstream.call(ctx, newRequest(methodDiscover, rawjson.Object{}.With("_meta", meta.JSON()))))
		result := rawjson.ParseObject(raw)
		offered := result.Get("supportedVersions")
		if rpc, ok := errors.AsType[*RPCError](err); ok && rpc.Code == codeBadVersion {
			offered = rawjson.ParseObject(rpc.Data).Get("supported")
		}
		var versions []string
		for _, version := range rawjson.ParseArray(offered) {
			versions = append(versions, rawjson.String(version))
		}
		return result, versions, err
	}
	result, versions, err := ask()
	if err != nil && slices.Contains(versions, modernVersion) {
		result, versions, err = ask()
	}
	switch modern := slices.Contains(versions, modernVersion); {
	case err != nil && (modern || !suggestsOtherEra(err)):
		return err
	case !modern && len(versions) > 0 && slices.Min(versions) > modernVersion:
		return BadReply.Errorf("the server speaks only MCP %s", display.Line(strings.Join(versions, ", "))).WithHint("upgrade mcpctl")
	case !modern:
		return errLegacy
	}
	info := result.Object("_meta").Object(metaServer)
	if info == nil {
		info = result.Object("serverInfo")
	}
	// The modern era does not require them, and legacy clients do.
	for _, key := range []string{"name", "version"} {
		info = info.With(key, rawjson.Quote(info.Text(key)))
	}
	capabilities := result.Object("capabilities")
	t.server.Store(&modernServer{meta: meta, capabilities: capabilities, greeting: rawjson.Object{}.
		With("capabilities", capabilities.JSON()).With("serverInfo", info.JSON()).With("instructions", result.Get("instructions"))})
	return nil
}

// stamp adds what a modern request must carry.
func (t *translator) stamp(server *modernServer, params rawjson.Object) rawjson.Object {
	meta := params.Object("_meta")
	for _, member := range server.meta {
		meta = meta.With(member.Key, member.Value)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return params.With("_meta", meta.With(metaLogLevel, t.logLevel).JSON())
}

// converse makes a request, and repeats it with the client's input for as long as the server asks.
func (t *translator) converse(ctx context.Context, server *modernServer, request *message) (*message, error) {
	params := t.stamp(server, request.params)
	next := request.with("params", params.JSON())
	for round := range maxRounds {
		reply, err := t.upstream.call(ctx, next)
		if err != nil {
			return nil, err
		}
		result := rawjson.ParseObject(reply.result())
		if result.Text("resultType") != "input_required" {
			if round > 0 {
				reply = reply.with("id", request.id)
			}
			return reply, nil
		}
		var answers rawjson.Object
		for _, question := range result.Object("inputRequests") {
			answer, err := t.ask(ctx, rawjson.ParseObject(question.Value))
			if err != nil {
				return nil, err
			}
			answers = append(answers, rawjson.Member{Key: question.Key, Value: answer})
		}
		retry := params.With("requestState", result.Get("requestState"))
		if answers != nil {
			retry = retry.With("inputResponses", answers.JSON())
		} else if !sleep(ctx, backoff(min(round, 3))) { // The server is busy.
			return nil, interrupted(ctx)
		}
		next = newRequest(request.method, retry)
	}
	return nil, BadReply.Errorf("the server still asks for input after %d rounds", maxRounds)
}

// ask puts one of the server's questions to the client as the request that it was in the legacy era.
func (t *translator) ask(ctx context.Context, question rawjson.Object) ([]byte, error) {
	params := question.Object("params")
	if params.Text("mode") == "url" && params.Get("elicitationId") == nil {
		params = params.With("elicitationId", privateID())
	}
	request := newRequest(question.Text("method"), params)
	if request.flaw != nil {
		return nil, BadReply.Errorf("the server asks for input without naming a method")
	}
	answer, err := outcome(t.asked.call(ctx, request, func(context.Context, *waiter) error {
		t.deliver(request)
		return nil
	}))
	if notice := cancelNotice(ctx, request, err); notice != nil {
		t.deliver(notice)
		return nil, err
	}
	if err != nil {
		return nil, ServerError.Errorf("the server needs an answer to %s, which the client did not give: %v", display.Line(request.method), err.Error())
	}
	return answer, nil
}

func (t *translator) send(ctx context.Context, m *message) error {
	server := t.server.Load()
	switch {
	case server == nil || m.version != "":
		return t.noteOutdated(t.upstream.send(ctx, m))
	case m.method == methodInitialized:
		t.listen(server)
	case m.method == "" && !t.asked.answer(m, nil) && !strings.HasPrefix(rawjson.String(m.id), idPrefix()):
		return t.upstream.send(ctx, m)
	}
	return nil // The modern era has no use for a legacy client's other notifications.
}

func (t *translator) close() error {
	t.tasks.stop(0)
	t.asked.breakDown(errClosed())
	return t.upstream.close()
}
