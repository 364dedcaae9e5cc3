package frame

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// readers gives the same bytes whole and one at a time.
func readers(stream string) []io.Reader {
	return []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))}
}

func FuzzLines(f *testing.F) {
	for _, seed := range []string{"a\nb\r\n\nc", "\n", "", "a\r", strings.Repeat("x", chunkSize+1) + "\ny\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		var want []string
		for line := range strings.Lines(stream) {
			want = append(want, strings.TrimRight(line, "\r\n"))
		}
		for _, r := range readers(stream) {
			var got []string
			lines := NewLineReader(r)
			for frame, err := lines.Next(); err == nil; frame, err = lines.Next() {
				got = append(got, strings.TrimRight(string(frame.Data), "\r"))
			}
			if !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}

// wholeEvents follows the HTML standard's steps on a stream that is all in memory.
func wholeEvents(stream string) (events []string, lastID string) {
	stream = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(stream, byteOrderMark))
	lines := strings.Split(stream, "\n")
	var name, id string
	var data []string
	for _, line := range lines[:len(lines)-1] {
		key, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case line == "":
			if name == "" {
				name = "message"
			}
			if text := strings.Join(data, "\n"); text != "" {
				events = append(events, name+"="+text)
			}
			name, data, lastID = "", nil, id
		case key == "data":
			data = append(data, value)
		case key == "event":
			name = value
		case key == "id" && !strings.Contains(value, "\x00"):
			id = value
		}
	}
	return events, lastID
}

func FuzzEvents(f *testing.F) {
	for _, seed := range []string{
		"event: message\ndata: {}\n\n", byteOrderMark + "data:a\r\ndata:  b\r\n\r\n", "data: a\rdata\r\r", ": ping\n\nid: 1\ndata: \n\n",
		"id: 1\ndata: a\n\nid: 2\ndata: cut", "event: endpoint\ndata: /m?s=1\n\ndata: next\n\n", "database: no\n\n", "id: a\x00\n\n", "\ndata: x\n\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		want, wantID := wholeEvents(stream)
		for _, r := range readers(stream) {
			var got []string
			var position Position
			events := NewEventReader(r, &position)
			for event, err := events.Next(); err == nil; event, err = events.Next() {
				got = append(got, event.Name+"="+string(event.Data))
			}
			events.Release()
			if len(stream) < maxField && (!slices.Equal(got, want) || position.LastID != wantID) {
				t.Fatalf("got %q up to %q, want %q up to %q", got, position.LastID, want, wantID)
			}
		}
	})
}

func FuzzOutline(f *testing.F) {
	for _, seed := range []string{
		`{"params":{"id":1,"s":"}\"\\"},"id":2}`, `{"result":"` + strings.Repeat("x", 2000) + `","id":"a"}`, `[{"id":1,"params":[[]]},{"id":2}]`, `}}{"`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		outline := Outline(data)
		if len(data) > maxOutline/2 || !json.Valid(data) {
			return
		}
		var want, got map[string]json.RawMessage
		if json.Unmarshal(data, &want) != nil || slices.ContainsFunc(slices.Collect(maps.Keys(want)), func(key string) bool { return len(key) > 100 }) {
			return
		}
		if err := json.Unmarshal(outline, &got); err != nil {
			t.Fatalf("outline %s: %v", outline, err)
		}
		if id := want["id"]; len(id) > 0 && len(id) < maxOutlineString && id[0] != '{' && id[0] != '[' && !bytes.Equal(got["id"], id) {
			t.Fatalf("outline %s has lost the id %s", outline, id)
		}
	})
}

func TestRetryField(t *testing.T) {
	var position Position
	_, err := NewEventReader(strings.NewReader("retry: 250\nretry: soon\n"), &position).Next()
	if !errors.Is(err, io.EOF) || position.Retry != 250*time.Millisecond {
		t.Errorf("retry %v, error %v", position.Retry, err)
	}
}

type filler struct{}

func (filler) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

func padded(before string, size int64, after string) io.Reader {
	return io.MultiReader(strings.NewReader(before), io.LimitReader(filler{}, size), strings.NewReader(after))
}

func TestLimitIsExact(t *testing.T) {
	for _, extra := range []int64{0, 1} {
		line, _ := NewLineReader(padded("", Limit+extra, "\n")).Next()
		event, _ := NewEventReader(padded("data: ", Limit+extra, "\n\n"), new(Position)).Next()
		_, err := ReadBody(padded("", Limit+extra, ""), -1)
		if want := extra == 1; line.TooLarge != want || event.TooLarge != want || errors.Is(err, ErrTooLarge) != want {
			t.Errorf("%d over the limit: line %v, event %v, body %v", extra, line.TooLarge, event.TooLarge, err)
		}
	}
}

func TestHugeLineIsNotBuffered(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	lines := NewLineReader(padded(`{"params":{"id":1,"text":"`, 4*Limit, `"},"id":7}`+"\nnext\n"))
	huge, _ := lines.Next()
	next, _ := lines.Next()
	runtime.ReadMemStats(&after)
	if !huge.TooLarge || string(huge.Data) != `{"params":{},"id":7}` || string(next.Data) != "next" {
		t.Errorf("got %q, then %q", huge.Data, next.Data)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > Limit*5/4 {
		t.Errorf("allocated %d bytes", used)
	}
}
