package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"mcpctl/internal/recall"
)

const (
	keyColumns = "id, hash, team, project, name, scopes, issuer, created, expires, revoked"
	selectKeys = "SELECT " + keyColumns + " FROM recall_keys"
	allKeys    = selectKeys + " ORDER BY created, id"
)

var keyTable = table[recall.Key]{
	name:    "recall_keys",
	columns: keyColumns,
	values: func(k recall.Key) []any {
		scopes := make([]string, len(k.Scopes))
		for i, scope := range k.Scopes {
			scopes[i] = string(scope)
		}
		return []any{k.ID, k.Hash, k.Team, k.Project, k.Name, strings.Join(scopes, " "), k.Issuer, micros(k.Created), micros(k.Expires), micros(k.Revoked)}
	},
}

func scanKey(rows *sql.Rows) (k recall.Key, err error) {
	var scopes string
	var created, expires, revoked sql.NullInt64
	err = rows.Scan(&k.ID, &k.Hash, &k.Team, &k.Project, &k.Name, &scopes, &k.Issuer, &created, &expires, &revoked)
	for scope := range strings.FieldsSeq(scopes) {
		k.Scopes = append(k.Scopes, recall.Scope(scope))
	}
	k.Created, k.Expires, k.Revoked = fromMicros(created), fromMicros(expires), fromMicros(revoked)
	return k, err
}

func micros(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMicro(), Valid: !t.IsZero()}
}

func fromMicros(stored sql.NullInt64) time.Time {
	if !stored.Valid {
		return time.Time{}
	}
	return time.UnixMicro(stored.Int64).UTC()
}

// AddKey implements recall.Store. It takes turns with RevokeKey, so no key slips past the
// revocation of its issuer.
func (s *Store) AddKey(ctx context.Context, key recall.Key, audit recall.AuditRecord) error {
	return s.inTurn(ctx, func(tx session) error {
		revoked, err := collect(ctx, tx, scanOne[string], "SELECT id FROM recall_keys WHERE id = $1 AND revoked IS NOT NULL", key.Issuer)
		if err != nil {
			return err
		}
		if len(revoked) > 0 {
			return recall.Unauthorized.Errorf("the key is revoked")
		}
		if _, err := keyTable.insert(ctx, tx, []recall.Key{key}, ""); err != nil {
			return err
		}
		return addAudit(ctx, tx, audit)
	})
}

// KeyByHash implements recall.Store.
func (s *Store) KeyByHash(ctx context.Context, hash string) (recall.Key, error) {
	keys, err := collect(ctx, session{pool: s.reads}, scanKey, selectKeys+" WHERE hash = $1", hash)
	if err != nil {
		return recall.Key{}, err
	}
	if len(keys) == 0 {
		return recall.Key{}, recall.NotFound.Errorf("there is no such key")
	}
	return keys[0], nil
}

// Keys implements recall.Store.
func (s *Store) Keys(ctx context.Context) ([]recall.Key, error) {
	return collect(ctx, session{pool: s.reads}, scanKey, allKeys)
}

// RevokeKey implements recall.Store.
func (s *Store) RevokeKey(ctx context.Context, id string, audit recall.AuditRecord) ([]string, error) {
	err := s.inTurn(ctx, func(tx session) error {
		keys, err := collect(ctx, tx, scanKey, selectKeys+" WHERE id = $1", id)
		if err != nil {
			return err
		}
		if len(keys) == 0 {
			// Not echoed: a common slip is to give the secret.
			return recall.NotFound.Errorf("no key has that id").WithHint("see mcpctl-recall keys list")
		}
		audit.Team, audit.Project = keys[0].Team, keys[0].Project
		if audit.IDs, err = revoke(ctx, tx, id, audit.Time); err != nil {
			return err
		}
		return addAudit(ctx, tx, audit)
	})
	return audit.IDs, err
}

func revoke(ctx context.Context, tx session, id string, at time.Time) ([]string, error) {
	ids, err := collect(ctx, tx, scanOne[string], `
		WITH RECURSIVE family (id) AS (
			SELECT id FROM recall_keys WHERE id = $1
			UNION
			SELECT k.id FROM recall_keys k JOIN family ON k.issuer = family.id
		) UPDATE recall_keys SET revoked = coalesce(revoked, $2) WHERE id IN (SELECT id FROM family) RETURNING id`,
		id, at.UnixMicro())
	slices.Sort(ids)
	return ids, err
}
