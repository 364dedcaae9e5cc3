package bridge

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"mcpctl/bridge/internal/frame"
	"mcpctl/bridge/internal/rawjson"
	"mcpctl/internal/display"
	"mcpctl/internal/fault"
)

// statusError is an HTTP response that refuses a request.
type statusError struct {
	origin string
	status int
	// rpc is the JSON-RPC error in the body, if there is one.
	rpc     *RPCError
	expired bool
	// outdated is set if the server turns down the version that its own handshake agreed on.
	outdated bool
}

func (r *remote) readRefusal(response *http.Response, out outgoing, token string) *statusError {
	defer response.Body.Close()
	refusal := &statusError{origin: originOf(response.Request.URL), status: response.StatusCode}
	// The status is the answer: a body that stalls or never ends must not hold it up.
	defer time.AfterFunc(2*time.Second, func() { response.Body.Close() }).Stop()
	var body frame.Frame
	if mediaType(response) == eventStream {
		events := frame.NewEventReader(response.Body, new(frame.Position))
		defer events.Release()
		events.StopAtLimit = true
		event, _ := events.Next()
		body = event.Frame
	} else {
		body, _ = frame.ReadBody(response.Body, response.ContentLength)
	}
	if refusal.rpc = parseRPCError(rawjson.ParseObject(frame.Trim(body.Data))); refusal.rpc != nil {
		refusal.rpc.Message = r.redact(refusal.rpc.Message, token)
	}
	code := rpcCode(refusal)
	complainsOf := func(subject string) bool {
		return refusal.status == http.StatusBadRequest && slices.Contains([]int64{0, -32000, -32001, codeInvalidRequest}, code) &&
			bytes.Contains(bytes.ToLower(body.Data), []byte(subject))
	}
	if out.session != nil && out.session.id != "" || out.url != nil {
		// The specification says 404. Many servers, the reference one among them, say 400.
		refusal.expired = refusal.status == http.StatusNotFound && code != codeNoMethod || complainsOf("session")
	}
	if out.session != nil && out.session.version != "" {
		refusal.outdated = code == codeBadVersion || complainsOf("unsupported protocol version")
	}
	return refusal
}

func (e *statusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("%s answered HTTP %d %s", display.Line(e.origin), e.status, http.StatusText(e.status)))
	if e.rpc != nil {
		text += ": " + e.rpc.Error()
	}
	return text
}

func (e *statusError) Unwrap() error {
	if e.rpc == nil {
		return nil
	}
	return e.rpc
}

func (e *statusError) Is(target error) bool {
	return target == errExpired && (e.expired || e.outdated) || target == errOutdated && e.outdated
}

func (e *statusError) fault() error {
	if e.rpc != nil && e.status < http.StatusInternalServerError {
		return &fault.Error{Code: ServerError, Err: e}
	}
	return &fault.Error{Code: Unreachable, Err: e}
}

// httpStatus returns the status inside err, or zero.
func httpStatus(err error) int {
	if refusal, ok := errors.AsType[*statusError](err); ok {
		return refusal.status
	}
	return 0
}

// notUnderstood reports whether err is how a server of another era or transport turns a request down.
func notUnderstood(err error) bool {
	status := httpStatus(err)
	return !isModernError(err) && (status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed)
}
