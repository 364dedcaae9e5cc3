package recall

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/recall/fulltext"
)

// Action is what an audit record is about.
type Action string

// The actions.
const (
	ActionSearch    Action = "search"
	ActionContext   Action = "context"
	ActionRecent    Action = "recent"
	ActionProjects  Action = "projects"
	ActionRemember  Action = "remember"
	ActionDelete    Action = "delete"
	ActionCreateKey Action = "key.create"
	ActionRevokeKey Action = "key.revoke"
	ActionExport    Action = "export"
	ActionImport    Action = "import"
	ActionPrune     Action = "audit.prune"
	// ActionMCP is an MCP request that was refused before its tool was known.
	ActionMCP Action = "mcp"
)

// Served is the outcome of a request that was not refused.
const Served = "ok"

// AuditRecord says who did what, or tried to.
type AuditRecord struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	KeyID   string    `json:"keyId"`
	Team    string    `json:"teamId"`
	Project string    `json:"projectId"`
	Via     string    `json:"via"`
	Address string    `json:"address,omitempty"`
	Action  Action    `json:"action"`
	// Outcome is Served or an error code.
	Outcome string `json:"outcome"`
	Query   string `json:"query,omitempty"`
	// IDs are those returned, written or removed.
	IDs    []string `json:"ids"`
	Detail string   `json:"detail,omitempty"`
}

// Check says what keeps r from being stored.
func (r AuditRecord) Check() error {
	if r.Time.IsZero() || strings.Contains(r.KeyID+r.Team+r.Project+r.Via+r.Address+r.Detail, "\x00") {
		return Invalid.Errorf("the audit record has no time, or a NUL outside its query")
	}
	return cmp.Or(checkName("id", r.ID), checkName("action", string(r.Action)), checkName("outcome", r.Outcome))
}

// AuditFilter selects records. A field that is zero lets all pass.
type AuditFilter struct {
	Bounds
	KeyID string
	Since time.Time
	Limit int
}

// Record starts the audit record of something that c does now.
func (c Caller) Record(action Action, project string) AuditRecord {
	return AuditRecord{
		ID: randomHex(8), Time: now(), KeyID: c.key.ID, Team: c.key.Team, Via: c.Via, Address: c.Address,
		Project: storable(cmp.Or(project, c.key.Project), maxName), Action: action, Outcome: Served, IDs: []string{},
	}
}

func (r AuditRecord) about(project string, ids []string) AuditRecord {
	r.Project, r.IDs = project, ids
	return r
}

func (r AuditRecord) asking(query string) AuditRecord {
	r.Query = strings.ToValidUTF8(clip(query, fulltext.MaxQueryBytes), "\ufffd")
	return r
}

// storable makes unchecked text fit for any store, since one record that a store rejects
// would fail the reads that share its commit.
func storable(text string, size int) string { return clip(display.Line(clip(text, size)), size) }

// Refuse records that a request was turned away before it reached the Service.
func (s *Service) Refuse(ctx context.Context, c Caller, action Action, reason error) {
	s.auditRefusal(ctx, c.Record(action, ""), reason)
}

// auditRefusal records reason unless it is nil or the store's own failure. The request is
// refused either way, so a failure to record it is only logged.
func (s *Service) auditRefusal(ctx context.Context, record AuditRecord, reason error) {
	refusal, ok := errors.AsType[*fault.Error](reason)
	if !ok {
		return
	}
	record.Outcome, record.Detail = string(refusal.Code), storable(reason.Error(), 500)
	if err := s.audit.write(ctx, record); err != nil {
		s.log.Error("cannot audit a refusal", "key", record.KeyID, "code", refusal.Code, "error", err)
	}
}

// auditLog commits records in groups: those that arrive during one commit share the next,
// and so one sync to disk.
type auditLog struct {
	store Store

	mu         sync.Mutex
	waiting    *auditGroup
	committing bool
}

type auditGroup struct {
	records []AuditRecord
	done    chan struct{}
	err     error
}

// write returns when the record is durable, or cannot be. If ctx ends first, it is still written.
func (l *auditLog) write(ctx context.Context, record AuditRecord) error {
	l.mu.Lock()
	if l.waiting == nil {
		l.waiting = &auditGroup{done: make(chan struct{})}
	}
	group := l.waiting
	group.records = append(group.records, record)
	if !l.committing {
		l.committing = true
		go l.commitAll()
	}
	l.mu.Unlock()
	select {
	case <-group.done:
		return group.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *auditLog) commitAll() {
	for group := l.take(); group != nil; group = l.take() {
		// No caller's context: one that hangs up must not fail the others.
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		group.err = l.store.AddAudit(ctx, group.records)
		cancel()
		close(group.done)
	}
}

func (l *auditLog) take() *auditGroup {
	l.mu.Lock()
	defer l.mu.Unlock()
	group := l.waiting
	l.waiting, l.committing = nil, group != nil
	return group
}
