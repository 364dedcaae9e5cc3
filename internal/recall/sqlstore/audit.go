package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"slices"
	"time"

	"mcpctl/internal/recall"
)

const (
	auditColumns = "at, id, key_id, team, project, via, address, action, outcome, query, ids, detail"
	selectAudit  = "SELECT " + auditColumns + " FROM recall_audit"
)

var auditTable = table[recall.AuditRecord]{
	name:    "recall_audit",
	columns: auditColumns,
	values: func(r recall.AuditRecord) []any {
		ids, _ := json.Marshal(r.IDs) // Strings always encode.
		return []any{r.Time.UnixMicro(), r.ID, r.KeyID, r.Team, r.Project, r.Via, r.Address, string(r.Action), r.Outcome, []byte(r.Query), string(ids), r.Detail}
	},
}

func scanAudit(rows *sql.Rows) (r recall.AuditRecord, err error) {
	var at sql.NullInt64
	var ids []byte
	if err := rows.Scan(&at, &r.ID, &r.KeyID, &r.Team, &r.Project, &r.Via, &r.Address, &r.Action, &r.Outcome, &r.Query, &ids, &r.Detail); err != nil {
		return r, err
	}
	r.Time = fromMicros(at)
	err = json.Unmarshal(ids, &r.IDs)
	return r, err
}

func addAudit(ctx context.Context, db session, records ...recall.AuditRecord) error {
	_, err := auditTable.insert(ctx, db, records, "")
	return err
}

// AddAudit implements recall.Store.
func (s *Store) AddAudit(ctx context.Context, records []recall.AuditRecord) error {
	if len(records) <= rowsPerInsert {
		return addAudit(ctx, session{pool: s.writes}, records...)
	}
	return s.inTransaction(ctx, func(tx session) error { return addAudit(ctx, tx, records...) })
}

// Audit implements recall.Store.
func (s *Store) Audit(ctx context.Context, filter recall.AuditFilter) ([]recall.AuditRecord, error) {
	limit := int64(filter.Limit)
	if limit == 0 {
		limit = math.MaxInt64
	}
	records, err := collect(ctx, session{pool: s.reads}, scanAudit,
		selectAudit+" WHERE at >= $1 AND ($2 = '' OR team = $2) AND ($3 = '' OR project = $3) AND ($4 = '' OR key_id = $4) ORDER BY at DESC, id DESC LIMIT $5",
		filter.Since.UnixMicro(), filter.Team, filter.Project, filter.KeyID, limit)
	slices.Reverse(records)
	return records, err
}

// PruneAudit implements recall.Store. It deletes in steps and rests between them, since every
// read of a running server waits for SQLite's one writer.
func (s *Store) PruneAudit(ctx context.Context, before time.Time) (total int64, err error) {
	const step = 2000
	for {
		start := time.Now()
		count, err := session{pool: s.writes}.exec(ctx,
			"DELETE FROM recall_audit WHERE (at, id) IN (SELECT at, id FROM recall_audit WHERE at < $1 ORDER BY at LIMIT $2)", before.UnixMicro(), step)
		if total += count; err != nil || count < step {
			return total, err
		}
		time.Sleep(time.Since(start))
	}
}
