package sqlstore

import (
	"context"
	"database/sql"

	"mcpctl/internal/recall"
)

// Dump implements recall.Store.
func (s *Store) Dump(ctx context.Context, visit func(recall.Item) error) error {
	return s.reads.transact(ctx, &sql.TxOptions{ReadOnly: true, Isolation: s.reads.snapshot}, func(tx session) error {
		err := each(ctx, tx, scanKey, func(k recall.Key) error { return visit(recall.Item{Key: &k}) }, allKeys)
		if err != nil {
			return err
		}
		// In the order of arrival, which breaks ties in time.
		err = each(ctx, tx, scanObservation, func(o recall.Observation) error { return visit(recall.Item{Observation: &o}) },
			"SELECT "+observationColumns+" FROM recall_observations o ORDER BY o.seq")
		if err != nil {
			return err
		}
		return each(ctx, tx, scanAudit, func(r recall.AuditRecord) error { return visit(recall.Item{Audit: &r}) }, selectAudit+" ORDER BY at, id")
	})
}

// Load implements recall.Store. A key that is revoked on either side ends up revoked.
func (s *Store) Load(ctx context.Context, items func(visit func(recall.Item) error) error, audit recall.AuditRecord) (int64, error) {
	var load loader
	err := s.inTurn(ctx, func(tx session) error {
		load.tx = tx
		if err := items(func(item recall.Item) error { return load.add(ctx, item) }); err != nil {
			return err
		}
		if err := load.flush(ctx); err != nil {
			return err
		}
		revoked, err := collect(ctx, tx, scanKey, selectKeys+" WHERE revoked IS NOT NULL")
		if err != nil {
			return err
		}
		for _, key := range append(revoked, load.revoked...) {
			if _, err := revoke(ctx, tx, key.ID, key.Revoked); err != nil {
				return err
			}
		}
		return addAudit(ctx, tx, audit)
	})
	return load.added, err
}

// loader gathers items into statements of many rows.
type loader struct {
	tx            session
	keys, revoked []recall.Key
	observations  []recall.Observation
	records       []recall.AuditRecord
	added         int64
}

func (l *loader) add(ctx context.Context, item recall.Item) error {
	switch {
	case item.Key != nil:
		l.keys = append(l.keys, *item.Key)
		if !item.Key.Revoked.IsZero() {
			l.revoked = append(l.revoked, *item.Key)
		}
	case item.Observation != nil:
		l.observations = append(l.observations, *item.Observation)
	default:
		l.records = append(l.records, *item.Audit)
	}
	if len(l.keys)+len(l.observations)+len(l.records) < rowsPerInsert {
		return nil
	}
	return l.flush(ctx)
}

func (l *loader) flush(ctx context.Context) error {
	if err := drain(ctx, l, keyTable, &l.keys); err != nil {
		return err
	}
	if err := drain(ctx, l, observationTable, &l.observations); err != nil {
		return err
	}
	return drain(ctx, l, auditTable, &l.records)
}

func drain[T any](ctx context.Context, l *loader, into table[T], rows *[]T) error {
	added, err := into.insert(ctx, l.tx, *rows, " ON CONFLICT DO NOTHING")
	l.added, *rows = l.added+added, (*rows)[:0]
	return err
}
