// Package recall is a team's memory: observations per project, the keys that bound access to
// them, and the audit log. Routes get a Service and never the Store, so none can skip a
// boundary or the log.
package recall

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/recall/fulltext"
)

// The errors of mcpctl-recall. Each has a heading in docs/recall.md.
const (
	Invalid      fault.Code = "invalid_request"
	Unauthorized fault.Code = "unauthorized"
	Forbidden    fault.Code = "forbidden"
	NotFound     fault.Code = "not_found"
	WrongMethod  fault.Code = "method_not_allowed"
	TooSlow      fault.Code = "request_timeout"
	TooLarge     fault.Code = "too_large"
	RateLimited  fault.Code = "rate_limited"
	Unavailable  fault.Code = "unavailable"
	BadDatabase  fault.Code = "database_unusable"
	BadArchive   fault.Code = "archive_invalid"
)

// Store keeps everything. Its methods may be called at the same time, also from several
// processes. A method that takes audit records commits them with its change, or does neither,
// and returns once both are durable.
type Store interface {
	Add(ctx context.Context, observations []Observation, audit []AuditRecord) error
	// Delete removes an observation within the bounds, or fails with NotFound. It sets the
	// record's project to the observation's.
	Delete(ctx context.Context, within Bounds, id string, audit AuditRecord) error
	// Recent returns a project's observations, newest first.
	Recent(ctx context.Context, project Bounds, limit int) ([]Observation, error)
	// Search returns a project's matches, best first and then newest first.
	Search(ctx context.Context, project Bounds, query fulltext.Query, limit int) ([]Observation, error)
	// Projects returns the sorted projects within the bounds that hold an observation.
	Projects(ctx context.Context, within Bounds) ([]string, error)

	// AddKey fails with Unauthorized if the key's issuer has been revoked.
	AddKey(ctx context.Context, key Key, audit AuditRecord) error
	// KeyByHash also returns expired and revoked keys. It fails with NotFound.
	KeyByHash(ctx context.Context, hash string) (Key, error)
	Keys(ctx context.Context) ([]Key, error)
	// RevokeKey revokes a key and all that descend from it, at the record's time. It returns
	// their ids and puts them in the record, or fails with NotFound.
	RevokeKey(ctx context.Context, id string, audit AuditRecord) ([]string, error)

	AddAudit(ctx context.Context, records []AuditRecord) error
	// Audit returns the newest records that pass the filter, oldest first.
	Audit(ctx context.Context, filter AuditFilter) ([]AuditRecord, error)
	PruneAudit(ctx context.Context, before time.Time) (int64, error)

	// Dump visits everything as it was at one moment.
	Dump(ctx context.Context, visit func(Item) error) error
	// Load adds the items that it lacks, or nothing if items fails. It returns how many it added.
	Load(ctx context.Context, items func(visit func(Item) error) error, audit AuditRecord) (int64, error)

	Ping(ctx context.Context) error
	Close() error
}

// Item is one thing in a Store. Exactly one field is set.
type Item struct {
	Key         *Key         `json:"key,omitempty"`
	Observation *Observation `json:"observation,omitempty"`
	Audit       *AuditRecord `json:"audit,omitempty"`
}

// Bounds is one project of a team or, without Project, all of them.
type Bounds struct {
	Team    string `json:"teamId"`
	Project string `json:"projectId,omitempty"`
}

// NewEncoder writes JSON without escaping HTML, so that metadata keeps its bytes and its size.
func NewEncoder(to io.Writer) *json.Encoder {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder
}

// AsUTF8 drops a byte order mark, and converts the UTF-16 that PowerShell writes.
func AsUTF8(from io.Reader) io.Reader {
	return transform.NewReader(from, unicode.BOMOverride(transform.Nop))
}

const maxName = 200

// checkName accepts a team, project, kind or id: one short line that looks like what it is.
func checkName(what, name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return Invalid.Errorf("%s is missing", what)
	case len(name) > maxName:
		return Invalid.Errorf("%s is longer than %d bytes", what, maxName)
	case display.Line(name) != name || strings.TrimSpace(name) != name:
		return Invalid.Errorf("%s has a control character, or a space at one end", what)
	}
	return nil
}

// clip cuts text to at most size bytes, between characters.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	rand.Read(random)
	return hex.EncodeToString(random)
}

// now is as exact as a Store keeps time.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
