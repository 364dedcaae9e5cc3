// Package archive moves everything in a recall.Store as JSON Lines: a header, an item on each
// line, and a count at the end by which a file that was cut short is known.
package archive

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"mcpctl/internal/recall"
)

const (
	format  = "mcpctl-recall"
	version = 1
	maxLine = 16 << 20
)

type header struct {
	Format  string `json:"format"`
	Version int    `json:"format_version"`
}

type line struct {
	recall.Item
	End *int64 `json:"end,omitempty"`
}

// Export writes the store as it is at one moment, and returns the number of items. Like any
// read, it is audited first.
func Export(ctx context.Context, store recall.Store, to io.Writer) (count int64, err error) {
	if err := store.AddAudit(ctx, []recall.AuditRecord{recall.Operator("").Record(recall.ActionExport, "")}); err != nil {
		return 0, err
	}
	out := bufio.NewWriterSize(to, 64<<10)
	encoder := recall.NewEncoder(out)
	if err := encoder.Encode(header{format, version}); err != nil {
		return 0, err
	}
	err = store.Dump(ctx, func(item recall.Item) error {
		count++
		return encoder.Encode(item)
	})
	if err != nil {
		return 0, err
	}
	return count, errors.Join(encoder.Encode(line{End: &count}), out.Flush())
}

// Import adds what the store lacks, or nothing if any line is bad. It returns the number of
// items read and added.
func Import(ctx context.Context, store recall.Store, from io.Reader) (read, added int64, err error) {
	in := reader{lines: bufio.NewScanner(recall.AsUTF8(from))}
	in.lines.Buffer(nil, maxLine)
	added, err = store.Load(ctx, in.each, recall.Operator("").Record(recall.ActionImport, ""))
	return in.items, added, err
}

type reader struct {
	lines          *bufio.Scanner
	items          int64
	started, ended bool
}

func (r *reader) each(visit func(recall.Item) error) error {
	number := 0
	for r.lines.Scan() {
		number++
		text := bytes.TrimSpace(r.lines.Bytes())
		if len(text) == 0 {
			continue
		}
		item, err := r.parse(text)
		if err != nil {
			return invalid("line %d: %v", number, err)
		}
		if item != (recall.Item{}) {
			r.items++
			if err := visit(item); err != nil {
				return err
			}
		}
	}
	if err := r.lines.Err(); err != nil {
		return invalid("line %d: %v", number+1, err)
	}
	if !r.ended {
		return invalid("the file is cut short after line %d", number)
	}
	return nil
}

func invalid(format string, args ...any) error {
	return recall.BadArchive.Errorf(format, args...).WithHint("nothing was imported; give a whole file from mcpctl-recall export")
}

// parse returns a line's item, which the first and last lines do not have.
func (r *reader) parse(text []byte) (recall.Item, error) {
	var l line
	switch {
	case !utf8.Valid(text):
		return l.Item, errors.New("it is not UTF-8")
	case r.ended:
		return l.Item, errors.New("there is more after the end")
	case !r.started:
		r.started = true
		return l.Item, checkHeader(text)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&l); err != nil {
		return l.Item, err
	}
	switch {
	case decoder.InputOffset() < int64(len(text)):
	case l.End != nil && l == line{End: l.End}:
		if r.ended = true; *l.End != r.items {
			return l.Item, fmt.Errorf("the file has %d items and says that it has %d", r.items, *l.End)
		}
		return l.Item, nil
	case l.Key != nil && l == line{Key: l.Key}:
		return l.Item, l.Key.Check()
	case l.Observation != nil && l == line{Observation: l.Observation}:
		return l.Item, l.Observation.Check()
	case l.Audit != nil && l == line{Audit: l.Audit}:
		return l.Item, l.Audit.Check()
	}
	return l.Item, errors.New("expected exactly one of key, observation, audit and end")
}

func checkHeader(text []byte) error {
	var h header
	if json.Unmarshal(text, &h) != nil || h.Format != format || h.Version < 1 {
		return errors.New("this is not an export of mcpctl-recall")
	}
	if h.Version > version {
		return fmt.Errorf("the format has version %d and this program knows %d; upgrade mcpctl-recall", h.Version, version)
	}
	return nil
}
