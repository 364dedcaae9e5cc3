package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"mcpctl/internal/safefile"
)

// FTS5 reads a page of its index from the start, and looks in every segment. Small pages and
// eager merging keep both short.
const sqliteSchema1 = `
CREATE TABLE recall_schema (version INTEGER NOT NULL) STRICT;
INSERT INTO recall_schema VALUES (0);

CREATE TABLE recall_observations (
	seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, team TEXT NOT NULL, project TEXT NOT NULL,
	created INTEGER NOT NULL, updated INTEGER NOT NULL, prefix TEXT NOT NULL, words INTEGER NOT NULL,
	terms TEXT NOT NULL, session TEXT, kind TEXT NOT NULL, metadata TEXT NOT NULL, content BLOB NOT NULL
) STRICT;
CREATE INDEX recall_recent ON recall_observations (team, project, created);

CREATE VIRTUAL TABLE recall_index USING fts5(terms, content='', columnsize=0, detail=none, tokenize='ascii');
INSERT INTO recall_index (recall_index, rank) VALUES ('secure-delete', 1), ('pgsz', 400), ('automerge', 2);
CREATE TRIGGER recall_added AFTER INSERT ON recall_observations BEGIN
	INSERT INTO recall_index (rowid, terms) VALUES (new.seq, replace(new.terms, ' ', ' ' || new.prefix));
END;
CREATE TRIGGER recall_deleted AFTER DELETE ON recall_observations BEGIN
	INSERT INTO recall_index (recall_index, rowid, terms) VALUES ('delete', old.seq, replace(old.terms, ' ', ' ' || old.prefix));
END;

CREATE TABLE recall_keys (
	id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, team TEXT NOT NULL, project TEXT NOT NULL, name TEXT NOT NULL,
	scopes TEXT NOT NULL, issuer TEXT NOT NULL, created INTEGER, expires INTEGER, revoked INTEGER
) STRICT;
CREATE INDEX recall_issued ON recall_keys (issuer);

CREATE TABLE recall_audit (
	at INTEGER NOT NULL, id TEXT NOT NULL, key_id TEXT NOT NULL, team TEXT NOT NULL, project TEXT NOT NULL,
	via TEXT NOT NULL, address TEXT NOT NULL, action TEXT NOT NULL, outcome TEXT NOT NULL,
	query BLOB NOT NULL, ids TEXT NOT NULL, detail TEXT NOT NULL, PRIMARY KEY (at, id)
) STRICT;`

var sqliteDialect = dialect{
	migrations: []string{sqliteSchema1},
	hasSchema:  "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'recall_schema')",
	position:   "instr",
	// CROSS JOIN makes SQLite start from the index.
	indexed: "recall_index CROSS JOIN recall_observations o ON o.seq = recall_index.rowid" +
		" WHERE recall_index MATCH $4 AND o.team = $1 AND o.project = $2",
	quote: `"`, and: " AND ", or: " OR ",
}

const busyTimeout = 10 * time.Second

func openSQLite(ctx context.Context, path string, create bool) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	flags := os.O_RDWR
	if create {
		flags |= os.O_CREATE
		if _, err := safefile.MakeDirs(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
	}
	// SQLite would make the file readable by all.
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	file.Close()

	// One connection writes, so writers queue here and not by polling the file's lock.
	writes, err := sqlitePool(path, 1, "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 67108864")
	if err != nil {
		return nil, err
	}
	if err := useWAL(ctx, writes.db); err != nil {
		writes.db.Close()
		return nil, err
	}
	reads, err := sqlitePool(path, runtime.GOMAXPROCS(0)+3, "PRAGMA query_only = ON")
	if err != nil {
		writes.db.Close()
		return nil, err
	}
	return &Store{dialect: sqliteDialect, reads: reads, writes: writes}, nil
}

func sqlitePool(path string, size int, pragmas string) (*pool, error) {
	// modeof gives the write-ahead log the mode and owner of the database.
	name := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: "modeof=" + escapeParameter(path)}
	db, err := driver.Open(name.String(), func(conn *sqlite3.Conn) error {
		if err := errors.Join(conn.BusyTimeout(busyTimeout), fts5.Register(conn)); err != nil {
			return err
		}
		return conn.Exec(pragmas)
	})
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return &pool{db: db, marker: "?", prepared: map[string]*sql.Stmt{}}, nil
}

// escapeParameter is url.QueryEscape for SQLite, which does not read "+" as a space.
func escapeParameter(value string) string {
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

// useWAL tries again while the file is busy: SQLite does not wait for its lock here, and
// processes that start together all ask for it.
func useWAL(ctx context.Context, db *sql.DB) error {
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		_, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if !errors.Is(err, sqlite3.BUSY) || time.Since(start) > busyTimeout {
			return err
		}
	}
}
