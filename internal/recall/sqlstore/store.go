// Package sqlstore is the recall.Store for SQLite and PostgreSQL. Both run the same
// statements; a dialect holds the little that differs.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mcpctl/internal/recall"
)

// dialect is what differs between the databases.
type dialect struct {
	// migrations are applied in order, each once. The schema's version is how many have been.
	migrations []string
	// lock makes the transactions that run it take turns. SQLite's always do.
	lock string
	// hasSchema asks whether the table recall_schema exists.
	hasSchema string
	// position is the function that finds one text in another.
	position string
	// indexed is a FROM clause and the start of a WHERE clause. They select, as o, the
	// observations of team $1 and project $2 that the full-text index finds for $4.
	indexed string
	// quote, and and or write the index's query language.
	quote, and, or string
}

// Store implements recall.Store.
type Store struct {
	dialect
	reads, writes *pool
	// searches admits fewer than reads has connections, so that broad ones cannot hold up key checks.
	searches chan struct{}
}

var _ recall.Store = (*Store)(nil)

// Open connects to a postgres:// URL, or opens a SQLite file, which it creates only if asked.
// It brings the schema up to date.
func Open(ctx context.Context, location string, create bool) (*Store, error) {
	var store *Store
	var err error
	switch scheme, _, isURL := strings.Cut(location, "://"); {
	case scheme == "postgres" && isURL, scheme == "postgresql" && isURL:
		store, err = openPostgres(ctx, location)
	case isURL, strings.Contains(location, "host="), strings.Contains(location, "dbname="):
		// Not echoed, as it may hold a password.
		err = errors.New("it is neither a file's path nor a postgres:// URL")
	default:
		store, err = openSQLite(ctx, location, create)
	}
	if err == nil {
		if err = store.migrate(ctx); err != nil {
			store.Close()
		}
	}
	if err != nil {
		return nil, recall.BadDatabase.Errorf("cannot use the database: %w", err).WithHint("check --db or MCPCTL_RECALL_DB")
	}
	store.searches = make(chan struct{}, store.reads.db.Stats().MaxOpenConnections-2)
	return store, nil
}

func (s *Store) migrate(ctx context.Context) error {
	// A current schema needs no lock, so commands start while another process writes.
	if version, err := s.version(ctx, session{pool: s.reads}); err != nil || version == len(s.migrations) {
		return err
	}
	return s.inTurn(ctx, func(tx session) error {
		version, err := s.version(ctx, tx)
		if err != nil {
			return err
		}
		for _, migration := range s.migrations[version:] {
			if _, err := tx.tx.ExecContext(ctx, migration); err != nil {
				return err
			}
		}
		_, err = tx.tx.ExecContext(ctx, "UPDATE recall_schema SET version = "+strconv.Itoa(len(s.migrations)))
		return err
	})
}

func (s *Store) version(ctx context.Context, db session) (int, error) {
	exists, err := collect(ctx, db, scanOne[bool], s.hasSchema)
	if err != nil || !exists[0] {
		return 0, err
	}
	version, err := collect(ctx, db, scanOne[int], "SELECT max(version) FROM recall_schema")
	if err != nil {
		return 0, err
	}
	if version[0] < 0 || version[0] > len(s.migrations) {
		return 0, fmt.Errorf("its schema has version %d and this program knows %d; upgrade mcpctl-recall", version[0], len(s.migrations))
	}
	return version[0], nil
}

// Ping implements recall.Store. It also fails once a newer replica has changed the schema.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.version(ctx, session{pool: s.reads})
	return err
}

// Close implements recall.Store.
func (s *Store) Close() error { return errors.Join(s.reads.db.Close(), s.writes.db.Close()) }

func (s *Store) inTransaction(ctx context.Context, work func(session) error) error {
	return s.writes.transact(ctx, nil, work)
}

// inTurn is inTransaction for work that must see all that earlier such work did.
func (s *Store) inTurn(ctx context.Context, work func(session) error) error {
	return s.writes.transact(ctx, &sql.TxOptions{Isolation: s.writes.latest}, func(tx session) error {
		if s.lock != "" {
			if _, err := tx.exec(ctx, s.lock); err != nil {
				return err
			}
		}
		return work(tx)
	})
}
