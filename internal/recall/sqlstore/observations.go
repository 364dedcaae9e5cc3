package sqlstore

import (
	"context"
	"database/sql"

	"mcpctl/internal/recall"
	"mcpctl/internal/recall/fulltext"
)

const (
	observationColumns = "o.id, o.team, o.project, o.session, o.kind, o.content, o.metadata, o.created, o.updated"
	newestFirst        = "o.created DESC, o.seq DESC"
)

var observationTable = table[recall.Observation]{
	name:    "recall_observations",
	columns: "id, team, project, session, kind, content, metadata, created, updated, prefix, words, terms",
	values: func(o recall.Observation) []any {
		terms := fulltext.Terms(o.Content)
		prefix := termPrefix(recall.Bounds{Team: o.Team, Project: o.Project})
		return []any{o.ID, o.Team, o.Project, o.Session, o.Kind, []byte(o.Content), string(o.Metadata), o.Created, o.Updated, prefix, len(terms), joinTerms(terms)}
	},
}

func scanObservation(rows *sql.Rows) (o recall.Observation, err error) {
	err = rows.Scan(&o.ID, &o.Team, &o.Project, &o.Session, &o.Kind, &o.Content, (*[]byte)(&o.Metadata), &o.Created, &o.Updated)
	return o, err
}

// Add implements recall.Store.
func (s *Store) Add(ctx context.Context, observations []recall.Observation, audit []recall.AuditRecord) error {
	return s.inTransaction(ctx, func(tx session) error {
		if _, err := observationTable.insert(ctx, tx, observations, ""); err != nil {
			return err
		}
		return addAudit(ctx, tx, audit...)
	})
}

// Delete implements recall.Store.
func (s *Store) Delete(ctx context.Context, within recall.Bounds, id string, audit recall.AuditRecord) error {
	return s.inTransaction(ctx, func(tx session) error {
		projects, err := collect(ctx, tx, scanOne[string],
			"DELETE FROM recall_observations WHERE id = $1 AND team = $2 AND ($3 = '' OR project = $3) RETURNING project",
			id, within.Team, within.Project)
		if err != nil {
			return err
		}
		if len(projects) == 0 {
			return recall.NotFound.Errorf("%w", recall.ErrNoObservation)
		}
		audit.Project = projects[0]
		return addAudit(ctx, tx, audit)
	})
}

// Recent implements recall.Store.
func (s *Store) Recent(ctx context.Context, project recall.Bounds, limit int) ([]recall.Observation, error) {
	return collect(ctx, session{pool: s.reads}, scanObservation,
		"SELECT "+observationColumns+" FROM recall_observations o WHERE o.team = $1 AND o.project = $2 ORDER BY "+newestFirst+limitBy3,
		project.Team, project.Project, limit)
}

// limitBy3 is a sum because SQLite plans a statement anew whenever a bare LIMIT parameter is bound.
const limitBy3 = " LIMIT $3 + 0"

// Projects implements recall.Store.
func (s *Store) Projects(ctx context.Context, within recall.Bounds) ([]string, error) {
	if within.Project != "" {
		return collect(ctx, session{pool: s.reads}, scanOne[string],
			"SELECT project FROM recall_observations WHERE team = $1 AND project = $2 LIMIT 1", within.Team, within.Project)
	}
	// One step in the index for each project, where DISTINCT would read every observation.
	return collect(ctx, session{pool: s.reads}, scanOne[string], `
		WITH RECURSIVE found (name) AS (
			SELECT min(project) FROM recall_observations WHERE team = $1
			UNION ALL
			SELECT (SELECT min(project) FROM recall_observations WHERE team = $1 AND project > name) FROM found WHERE name IS NOT NULL
		) SELECT name FROM found WHERE name IS NOT NULL ORDER BY name`, within.Team)
}
