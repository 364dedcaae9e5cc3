package recall

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"
)

// Limits of what is stored.
const (
	MaxContent       = 64 << 10
	MaxMetadata      = 16 << 10
	MaxBatch         = 1000
	maxMetadataDepth = 32
)

// Draft is an observation as its author gives it.
type Draft struct {
	Project  string          `json:"projectId"`
	Session  *string         `json:"serverSessionId"`
	Kind     string          `json:"kind"`
	Content  string          `json:"content"`
	Metadata json.RawMessage `json:"metadata"`
}

// Observation is one thing that a team remembers. Its times are in Unix milliseconds.
type Observation struct {
	ID   string `json:"id"`
	Team string `json:"teamId"`
	Draft
	Created int64 `json:"createdAtEpoch"`
	Updated int64 `json:"updatedAtEpoch"`
}

func (d Draft) withDefaults() Draft {
	d.Kind = cmp.Or(d.Kind, "manual")
	var compact bytes.Buffer
	if len(d.Metadata) == 0 || string(d.Metadata) == "null" {
		d.Metadata = json.RawMessage("{}")
	} else if json.Compact(&compact, d.Metadata) == nil {
		d.Metadata = compact.Bytes()
	}
	return d
}

// Check says what keeps o from being stored.
func (o Observation) Check() error {
	err := cmp.Or(checkName("id", o.ID), checkName("team", o.Team), checkName("projectId", o.Project), checkName("kind", o.Kind))
	if err == nil && o.Session != nil {
		err = checkName("serverSessionId", *o.Session)
	}
	switch {
	case err != nil:
		return err
	case strings.TrimSpace(o.Content) == "":
		return Invalid.Errorf("content is missing")
	case len(o.Content) > MaxContent:
		return TooLarge.Errorf("content is longer than %d bytes", MaxContent).WithHint("split it into several observations")
	case len(o.Metadata) > MaxMetadata:
		return TooLarge.Errorf("metadata is longer than %d bytes", MaxMetadata)
	case !utf8.ValidString(o.Content) || !utf8.Valid(o.Metadata):
		return Invalid.Errorf("content and metadata must be UTF-8")
	case !bytes.HasPrefix(o.Metadata, []byte("{")) || !json.Valid(o.Metadata):
		return Invalid.Errorf("metadata must be a JSON object")
	}
	return checkReadable(o.Metadata)
}

// checkReadable refuses valid JSON that clients cannot decode. One such observation would
// break every answer that includes it.
func checkReadable(metadata []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(metadata))
	for depth := 0; ; {
		token, err := decoder.Token()
		if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return Invalid.Errorf("metadata has a number that is out of range")
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth > maxMetadataDepth {
			return Invalid.Errorf("metadata is nested more than %d deep", maxMetadataDepth)
		}
		if depth == 0 || err != nil {
			return err
		}
	}
}

// Pack joins contents with blank lines, in order, within budget bytes. It leaves out those
// that do not fit, except that it cuts the first, the best match, to size.
func Pack(observations []Observation, budget int) (text string, truncated bool) {
	var out strings.Builder
	for i, o := range observations {
		switch {
		case i == 0:
			out.WriteString(clip(o.Content, budget))
			truncated = len(o.Content) > budget
		case out.Len() > 0 && out.Len()+2+len(o.Content) <= budget:
			out.WriteString("\n\n")
			out.WriteString(o.Content)
		default:
			truncated = true
		}
	}
	return out.String(), truncated
}
