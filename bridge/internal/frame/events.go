package frame

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
	"sync"
	"time"
)

// maxField bounds the fields other than data. The rest of a longer one is dropped.
const maxField = 16 << 10

// Event is a server-sent event.
type Event struct {
	// Name is "message" unless the server says otherwise.
	Name string
	Frame
}

// Position is what it takes to resume an event stream.
type Position struct {
	// LastID is from the last complete event that had an id.
	LastID string
	// Retry is how long the server wants a client to wait, or zero.
	Retry time.Duration
}

// EventReader reads a text/event-stream.
type EventReader struct {
	// StopAtLimit makes an event that is too large end the stream with ErrTooLarge.
	StopAtLimit bool

	in       *bufio.Reader
	position *Position
	started  bool
	afterCR  bool
	data     buffer
	field    []byte
}

var eventBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, chunkSize) }}

// NewEventReader reads from r and keeps position up to date.
func NewEventReader(r io.Reader, position *Position) *EventReader {
	in := eventBuffers.Get().(*bufio.Reader)
	in.Reset(r)
	return &EventReader{in: in, position: position}
}

// Release gives up the reader's buffer. The reader must not be used again.
func (r *EventReader) Release() {
	r.in.Reset(nil)
	eventBuffers.Put(r.in)
	r.in = nil
}

// Next returns the next event that has data. One that the stream's end cuts short is dropped.
func (r *EventReader) Next() (Event, error) {
	name, id, hasData := "message", r.position.LastID, false
	for {
		isData, err := r.readLine(hasData)
		if err != nil {
			return Event{}, err
		}
		if isData {
			hasData = true
			continue
		}
		if len(r.field) == 0 {
			r.position.LastID = id
			if frame := r.data.take(); len(frame.Data) > 0 || frame.TooLarge {
				return Event{name, frame}, nil
			}
			name, hasData = "message", false
			continue
		}
		key, value, _ := bytes.Cut(r.field, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(key) {
		case "event":
			if name = "message"; len(value) > 0 && string(value) != name {
				name = string(value)
			}
		case "id":
			if bytes.IndexByte(value, 0) < 0 {
				id = string(value)
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				r.position.Retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
}

// readLine adds the value of a data line to r.data, and leaves any other line in r.field.
func (r *EventReader) readLine(hasData bool) (isData bool, err error) {
	r.field = r.field[:0]
	for ended := false; !ended; {
		var part []byte
		if part, ended, err = r.readPart(); err != nil {
			return false, err
		}
		if !isData {
			// Enough of the line to see past a byte order mark, the field's name and a space.
			const head = len(byteOrderMark + "data: ")
			n := min(len(part), max(0, head-len(r.field)))
			r.field, part = append(r.field, part[:n]...), part[n:]
			if len(r.field) < head && !ended {
				continue
			}
			if !r.started {
				r.field, r.started = bytes.TrimPrefix(r.field, []byte(byteOrderMark)), true
			}
			key, value, _ := bytes.Cut(r.field, []byte(":"))
			if isData = string(key) == "data"; !isData {
				r.field = append(r.field, part[:min(len(part), maxField-len(r.field))]...)
				continue
			}
			if hasData {
				_, _ = r.data.Write([]byte("\n"))
			}
			_, _ = r.data.Write(bytes.TrimPrefix(value, []byte(" ")))
		}
		_, _ = r.data.Write(part)
		if r.StopAtLimit && r.data.outline != nil {
			return false, ErrTooLarge
		}
	}
	return isData, nil
}

// readPart returns as much of the current line as has arrived. Lines end in CR, LF or both.
func (r *EventReader) readPart() (part []byte, ended bool, err error) {
	if _, err := r.in.Peek(1); err != nil {
		return nil, false, err
	}
	part, _ = r.in.Peek(r.in.Buffered())
	used := len(part)
	if r.afterCR && part[0] == '\n' {
		r.afterCR = false
		_, err = r.in.Discard(1)
		return nil, false, err
	}
	r.afterCR = false
	for _, lineEnd := range []byte("\n\r") {
		if i := bytes.IndexByte(part, lineEnd); i >= 0 {
			part, used, ended, r.afterCR = part[:i], i+1, true, lineEnd == '\r'
		}
	}
	_, err = r.in.Discard(used)
	return part, ended, err
}
