package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// pool is a set of connections.
type pool struct {
	db *sql.DB
	// marker goes before the number of a statement's parameter.
	marker string
	// latest sees what was committed before each statement; snapshot, before the first.
	latest, snapshot sql.IsolationLevel
	// prepared is nil where the driver keeps statements itself.
	prepared map[string]*sql.Stmt
	mu       sync.Mutex
}

// maxPrepared bounds the statements kept, as callers choose the shape of a search.
const maxPrepared = 256

// statement returns query prepared, or nil to have it run as it is, which also reports a failure.
func (p *pool) statement(ctx context.Context, query string) *sql.Stmt {
	p.mu.Lock()
	statement, full := p.prepared[query], len(p.prepared) >= maxPrepared
	p.mu.Unlock()
	if statement != nil || full || p.prepared == nil {
		return statement
	}
	statement, err := p.db.PrepareContext(ctx, p.spell(query))
	if err != nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if first := p.prepared[query]; first != nil {
		statement.Close()
		return first
	}
	p.prepared[query] = statement
	return statement
}

func (p *pool) spell(query string) string { return strings.ReplaceAll(query, "$", p.marker) }

func (p *pool) transact(ctx context.Context, options *sql.TxOptions, work func(session) error) error {
	tx, err := p.db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(session{pool: p, tx: tx}); err != nil {
		return err
	}
	return tx.Commit()
}

// session runs statements in a transaction or, without one, on any connection. Their
// parameters are written $1, $2 and so on.
type session struct {
	*pool
	tx *sql.Tx
}

func (s session) exec(ctx context.Context, query string, args ...any) (int64, error) {
	var result sql.Result
	var err error
	if s.tx != nil {
		result, err = s.tx.ExecContext(ctx, s.spell(query), args...)
	} else if statement := s.statement(ctx, query); statement != nil {
		result, err = statement.ExecContext(ctx, args...)
	} else {
		result, err = s.db.ExecContext(ctx, s.spell(query), args...)
	}
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s session) query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if s.tx != nil {
		return s.tx.QueryContext(ctx, s.spell(query), args...)
	}
	if statement := s.statement(ctx, query); statement != nil {
		return statement.QueryContext(ctx, args...)
	}
	return s.db.QueryContext(ctx, s.spell(query), args...)
}

// each visits the rows of a query.
func each[T any](ctx context.Context, s session, scan func(*sql.Rows) (T, error), visit func(T) error, query string, args ...any) error {
	rows, err := s.query(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		row, err := scan(rows)
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect returns the rows of a query. The slice is never nil.
func collect[T any](ctx context.Context, s session, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	all := []T{}
	err := each(ctx, s, scan, func(row T) error { all = append(all, row); return nil }, query, args...)
	return all, err
}

func scanOne[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// table says how to insert a T.
type table[T any] struct {
	name, columns string
	values        func(T) []any
}

const rowsPerInsert = 128

// insert adds rows, many to a statement, and returns how many were new.
func (t table[T]) insert(ctx context.Context, s session, rows []T, onConflict string) (added int64, err error) {
	for chunk := range slices.Chunk(rows, rowsPerInsert) {
		query := []byte("INSERT INTO " + t.name + " (" + t.columns + ") VALUES ")
		var args []any
		for _, row := range chunk {
			query = append(query, '(')
			for _, value := range t.values(row) {
				args = append(args, value)
				query = append(strconv.AppendInt(append(query, '$'), int64(len(args)), 10), ',')
			}
			query = append(query[:len(query)-1], "),"...)
		}
		count, err := s.exec(ctx, string(query[:len(query)-1])+onConflict, args...)
		if err != nil {
			return added, err
		}
		added += count
	}
	return added, nil
}
