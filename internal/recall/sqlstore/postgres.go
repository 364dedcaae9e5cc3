package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Content and queries are bytea because text cannot hold NUL.
const postgresSchema1 = `
CREATE TABLE recall_schema (version integer NOT NULL);
INSERT INTO recall_schema VALUES (0);

CREATE TABLE recall_observations (
	seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id text COLLATE "C" NOT NULL UNIQUE,
	team text COLLATE "C" NOT NULL, project text COLLATE "C" NOT NULL,
	created bigint NOT NULL, updated bigint NOT NULL, prefix text COLLATE "C" NOT NULL, words bigint NOT NULL,
	terms text COLLATE "C" NOT NULL, session text, kind text NOT NULL, metadata text NOT NULL, content bytea NOT NULL,
	lexemes tsvector GENERATED ALWAYS AS (
		array_to_tsvector(string_to_array(substr(replace(replace(terms, ',', ''), ' ', ' ' || prefix), 2), ' '))
	) STORED
);
CREATE INDEX recall_recent ON recall_observations (team, project, created, seq);
CREATE INDEX recall_index ON recall_observations USING gin (lexemes) WITH (gin_pending_list_limit = 256);

CREATE TABLE recall_keys (
	id text COLLATE "C" PRIMARY KEY, hash text COLLATE "C" NOT NULL UNIQUE, team text NOT NULL, project text NOT NULL,
	name text NOT NULL, scopes text NOT NULL, issuer text COLLATE "C" NOT NULL, created bigint, expires bigint, revoked bigint
);
CREATE INDEX recall_issued ON recall_keys (issuer);

CREATE TABLE recall_audit (
	at bigint NOT NULL, id text COLLATE "C" NOT NULL, key_id text NOT NULL, team text NOT NULL, project text NOT NULL,
	via text NOT NULL, address text NOT NULL, action text NOT NULL, outcome text NOT NULL,
	query bytea NOT NULL, ids text NOT NULL, detail text NOT NULL, PRIMARY KEY (at, id)
);`

var postgresDialect = dialect{
	migrations: []string{postgresSchema1},
	// The number is "recall" in ASCII.
	lock: "SELECT pg_advisory_xact_lock(125779835186284)",
	// to_regclass answers from a cache that waiting for the lock does not refresh.
	hasSchema: "SELECT EXISTS (SELECT 1 FROM pg_tables WHERE tablename = 'recall_schema' AND schemaname = current_schema())",
	position:  "strpos",
	// The terms already name the project. || '' keeps the planner from also walking its index.
	indexed: "recall_observations o WHERE o.lexemes @@ CAST(CAST($4 AS text) AS tsquery)" +
		" AND o.team || '' = $1 AND o.project || '' = $2",
	quote: "'", and: " & ", or: " | ",
}

func openPostgres(ctx context.Context, location string) (*Store, error) {
	config, err := pgx.ParseConfig(location)
	if err != nil {
		// The driver's message quotes the URL, and cannot always tell its password.
		return nil, errors.New("the postgres:// URL is not valid, or names a certificate that cannot be read")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	// Two pools, so that slow searches cannot keep the audit log waiting.
	store := &Store{dialect: postgresDialect, reads: postgresPool(config, 8), writes: postgresPool(config, 4)}
	var encoding string
	err = store.reads.db.QueryRowContext(ctx, "SHOW server_encoding").Scan(&encoding)
	if err == nil && encoding != "UTF8" && encoding != "SQL_ASCII" {
		err = fmt.Errorf("its encoding is %s, not UTF8", encoding)
	}
	if err != nil {
		store.Close()
		return nil, err
	}
	return store, nil
}

func postgresPool(config *pgx.ConnConfig, size int) *pool {
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxLifetime(time.Hour)
	return &pool{db: db, marker: "$", latest: sql.LevelReadCommitted, snapshot: sql.LevelRepeatableRead}
}
