package toolcall

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcpctl/internal/fault"
)

const (
	linesVersion = 1
	// maxAtOnce bounds the requests, and so the HTTP connections, that are open together.
	maxAtOnce = 128
)

// Requester sends a request to a server and returns the raw result.
type Requester func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)

// Lines is `mcpctl call --lines`: one connection for a program, with a line of JSON for each
// request and answer. Generated runtimes outlive versions of mcpctl, so the form only grows.
type Lines struct {
	mu  sync.Mutex
	out *json.Encoder
}

type lineRequest struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
}

type lineAnswer struct {
	FormatVersion int             `json:"format_version"`
	ID            json.RawMessage `json:"id,omitempty"`
	Result        json.RawMessage `json:"result,omitempty"`
	Failure       *lineFailure    `json:"failure,omitempty"`
}

type lineFailure struct {
	Code  fault.Code `json:"code"`
	Error string     `json:"error"`
	Hint  string     `json:"hint,omitempty"`
}

// NewLines answers on out.
func NewLines(out io.Writer) *Lines {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return &Lines{out: encoder}
}

// Fail writes an answer without an id, for an error that ends the connection.
func (l *Lines) Fail(err error) error { return l.answer(nil, nil, err) }

func (l *Lines) answer(id, result json.RawMessage, err error) error {
	answer := lineAnswer{FormatVersion: linesVersion, ID: id, Result: result}
	if err != nil {
		f := fault.From(err)
		answer.Failure = &lineFailure{f.Code, f.Error(), f.Hint}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.Encode(answer)
}

// Serve answers each request as soon as the server does, until in has ended and all are
// answered, or ctx is done.
func (l *Lines) Serve(ctx context.Context, in io.Reader, send Requester) error {
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(maxAtOnce)
	ended := make(chan error, 1)
	go func() {
		err := eachRequest(in, func(r lineRequest) {
			calls.Go(func() error {
				result, err := send(ctx, r.Method, r.Params)
				return l.answer(r.ID, result, err)
			})
		})
		ended <- err
	}()
	select {
	case err := <-ended:
		if unwritten := calls.Wait(); err == nil {
			err = unwritten
		}
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func eachRequest(in io.Reader, handle func(lineRequest)) error {
	lines := bufio.NewScanner(in)
	// A request that is only somewhat too large fails by itself, further on.
	lines.Buffer(nil, 4*sizeLimit)
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		var request lineRequest
		if err := json.Unmarshal(line, &request); err != nil || request.ID == nil || request.Method == "" {
			return fault.Usage.Errorf("line %d is not a request", number).
				WithHint(`write {"id": 1, "method": "tools/call", "params": {"name": "TOOL", "arguments": {}}}`)
		}
		handle(request)
	}
	if err := lines.Err(); err != nil {
		return fault.Usage.Errorf("cannot read the requests: %w", err)
	}
	return nil
}
