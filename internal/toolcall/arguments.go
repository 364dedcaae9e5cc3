// Package toolcall is a tool call as a shell sees it: arguments from the command line or stdin,
// and a result as text.
package toolcall

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpctl/internal/fault"
)

const sizeLimit = 16 << 20

const example = `write an object, such as '{"query": "text"}'`

// Arguments checks that text is a JSON object, or blank for none, and returns it on one line.
func Arguments(text []byte) (json.RawMessage, error) {
	if text = bytes.TrimSpace(text); len(text) == 0 {
		return nil, nil
	}
	if !utf8.Valid(text) {
		return nil, fault.Usage.Errorf("the arguments are not UTF-8").WithHint("save them as UTF-8, or as UTF-16 with a byte order mark")
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		return nil, fault.Usage.Errorf("the arguments are not JSON: %w", err).WithHint(example)
	}
	if text[0] != '{' {
		return nil, fault.Usage.Errorf("the arguments are not a JSON object").WithHint(example)
	}
	return compact.Bytes(), nil
}

// ReadArguments is Arguments for a stream, which may be UTF-16 as PowerShell writes it.
func ReadArguments(in io.Reader) (json.RawMessage, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), sizeLimit+1))
	if err != nil {
		return nil, fault.Usage.Errorf("cannot read the arguments: %w", err)
	}
	if len(text) > sizeLimit {
		return nil, fault.Usage.Errorf("the arguments are over %d MiB", sizeLimit>>20)
	}
	return Arguments(text)
}

// OfferedArguments is ReadArguments for a stdin that may just have been left open. If that stays
// silent for wait it is an error, since a call without the arguments could do something else.
func OfferedArguments(in io.Reader, wait time.Duration) (json.RawMessage, error) {
	buffered, spoke := bufio.NewReader(in), make(chan error, 1)
	go func() {
		_, err := buffered.Peek(1)
		spoke <- err
	}()
	select {
	case err := <-spoke:
		if err != nil {
			return nil, nil //nolint:nilerr // An empty or closed stdin offers no arguments.
		}
		return ReadArguments(buffered)
	case <-time.After(wait):
		return nil, fault.Usage.Errorf("no arguments were given, and stdin is open but silent").WithHint("pass '{}' for none, or - to wait for stdin")
	}
}
