package bridge

import (
	"errors"
	"io"
	"strings"
	"time"

	"mcpctl/bridge/internal/frame"
	"mcpctl/bridge/internal/rawjson"
	"mcpctl/internal/fault"
)

// Refuse stands in for a server that could not be started. It answers the client's opening
// requests with reason, which clients show, where an exit alone reads "connection closed".
// It returns once the handshake is answered, or the client has been silent for a second.
func Refuse(stdin io.Reader, stdout io.Writer, reason error) {
	requests, done := make(chan *message), make(chan struct{})
	defer close(done)
	go func() {
		defer close(requests)
		lines := frame.NewLineReader(stdin)
		for f, err := lines.Next(); err == nil; f, err = lines.Next() {
			for _, m := range decode(f) {
				select {
				case requests <- m:
				case <-done:
					return
				}
			}
		}
	}()
	for out := frame.NewLineWriter(stdout); ; {
		select {
		case m, more := <-requests:
			// After a failed server/discover a client tries the handshake.
			if !more || m.isRequest() && (out.Write(newError(m.id, reason).raw) != nil || m.method != methodDiscover) {
				return
			}
		case <-time.After(time.Second):
			return
		}
	}
}

// Relayed returns the failure that another mcpctl reported as a JSON-RPC error, or else err.
func Relayed(err error) error {
	rpc, ok := errors.AsType[*RPCError](err)
	if !ok {
		return err
	}
	text, ours := strings.CutPrefix(rpc.Message, "mcpctl: ")
	switch code := rawjson.ParseObject(rpc.Data).Text("code"); {
	case !ours:
		return err
	case rpc.Code == codeBridge && code != "":
		return fault.Code(code).Errorf("%s", text)
	default:
		// Only a refusal gets mcpctl's words with the server's own code.
		return NeedsSignIn.Errorf("%s", text)
	}
}
