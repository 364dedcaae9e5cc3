// Package frame cuts byte streams into messages, and never holds more than Limit of one.
package frame

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

// Limit is the size of the largest message.
const Limit = 16 << 20

// ErrTooLarge is for readers that give up at the limit.
var ErrTooLarge = errors.New("message is larger than 16 MiB")

// Frame is one message, or a batch of them.
type Frame struct {
	// Data is the caller's to keep. Of a frame that is TooLarge it holds only the Outline.
	Data     []byte
	TooLarge bool
}

const chunkSize = 64 << 10

type chunk [chunkSize]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// buffer collects one frame in reused chunks, since a growing slice would leave several
// times the frame's size as garbage.
type buffer struct {
	chunks  []*chunk
	size    int
	outline *outliner // takes over at the limit
}

func (b *buffer) Write(data []byte) (int, error) {
	if b.outline == nil && b.size+len(data) > Limit {
		b.outline = new(outliner)
		b.drain(b.outline.write)
	}
	if b.outline != nil {
		b.outline.write(data)
		return len(data), nil
	}
	for rest := data; len(rest) > 0; {
		if b.size%chunkSize == 0 {
			b.chunks = append(b.chunks, chunks.Get().(*chunk))
		}
		n := copy(b.chunks[len(b.chunks)-1][b.size%chunkSize:], rest)
		b.size, rest = b.size+n, rest[n:]
	}
	return len(data), nil
}

// drain shows the contents to use, and empties the buffer.
func (b *buffer) drain(use func([]byte)) {
	for i, chunk := range b.chunks {
		use(chunk[:min(chunkSize, b.size-i*chunkSize)])
		chunks.Put(chunk)
	}
	clear(b.chunks)
	b.chunks, b.size = b.chunks[:0], 0
}

func (b *buffer) take() Frame {
	if outline := b.outline; outline != nil {
		b.outline = nil
		return Frame{Data: outline.out, TooLarge: true}
	}
	data := make([]byte, 0, b.size)
	b.drain(func(part []byte) { data = append(data, part...) })
	return Frame{Data: data}
}

// Read takes all of r as one frame.
func Read(r io.Reader) (Frame, error) {
	var b buffer
	scratch := chunks.Get().(*chunk)
	defer chunks.Put(scratch)
	_, err := io.CopyBuffer(&b, r, scratch[:])
	return b.take(), err
}

// ReadBody takes all of r, whose length is negative if unknown, or stops with ErrTooLarge.
func ReadBody(r io.Reader, length int64) (Frame, error) {
	if length > Limit {
		return Frame{}, ErrTooLarge
	}
	if length >= 0 {
		data := make([]byte, length)
		_, err := io.ReadFull(r, data)
		return Frame{Data: data}, err
	}
	frame, err := Read(io.LimitReader(r, Limit+1))
	if frame.TooLarge {
		return Frame{}, ErrTooLarge
	}
	return frame, err
}

// Trim removes a byte order mark and the space around a frame's data.
func Trim(data []byte) []byte {
	return bytes.Trim(bytes.TrimPrefix(data, []byte(byteOrderMark)), " \t\r\n")
}

const byteOrderMark = "\xef\xbb\xbf"
