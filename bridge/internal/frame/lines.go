package frame

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"
	"sync/atomic"
)

// LineReader reads a frame from each line.
type LineReader struct {
	in   *bufio.Reader
	line buffer
}

// NewLineReader reads from r.
func NewLineReader(r io.Reader) *LineReader {
	return &LineReader{in: bufio.NewReaderSize(r, chunkSize)}
}

// Next returns the next line, which may be blank. The last one needs no line end.
func (r *LineReader) Next() (Frame, error) {
	for {
		part, err := r.in.ReadSlice('\n')
		if err == nil {
			part = bytes.TrimSuffix(part[:len(part)-1], []byte("\r"))
		}
		_, _ = r.line.Write(part)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if frame := r.line.take(); err == nil || len(frame.Data) > 0 {
			return frame, nil
		}
		return Frame{}, err
	}
}

// LineWriter writes whole lines for concurrent callers.
type LineWriter struct {
	queued atomic.Int32
	mu     sync.Mutex
	out    *bufio.Writer
}

// NewLineWriter writes to w.
func NewLineWriter(w io.Writer) *LineWriter {
	return &LineWriter{out: bufio.NewWriterSize(w, chunkSize)}
}

// Write writes valid JSON as one line. Callers that overlap share a system call.
func (w *LineWriter) Write(data []byte) error {
	// In valid JSON a line break can only be spacing.
	for _, lineBreak := range []byte("\n\r") {
		if bytes.IndexByte(data, lineBreak) >= 0 {
			data = bytes.ReplaceAll(data, []byte{lineBreak}, nil)
		}
	}
	w.queued.Add(1)
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.out.Write(data) // The error sticks.
	err := w.out.WriteByte('\n')
	if w.queued.Add(-1) == 0 {
		return w.out.Flush()
	}
	return err
}
