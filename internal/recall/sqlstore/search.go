package sqlstore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"mcpctl/internal/recall"
	"mcpctl/internal/recall/fulltext"
)

// The full-text index only finds candidates. Phrases, exclusions and rank are worked out on
// the column terms, the same way in both databases. Their own would disagree: PostgreSQL
// forgets a word's positions after 255 uses, and SQLite's rank depends on other teams' data.

// joinTerms gives " a, b,", in which a phrase, joined alike, is a substring.
func joinTerms(terms []string) string {
	if len(terms) == 0 {
		return ""
	}
	return " " + strings.Join(terms, ", ") + ","
}

// termPrefix goes before each term in the index, so that a search reads only its own project's
// entries. It is for speed and is no boundary: two projects may share one.
func termPrefix(project recall.Bounds) string {
	sum := sha256.Sum256([]byte(project.Team + "\x00" + project.Project))
	return hex.EncodeToString(sum[:3])
}

// Search implements recall.Store.
func (s *Store) Search(ctx context.Context, project recall.Bounds, query fulltext.Query, limit int) ([]recall.Observation, error) {
	if len(query) == 0 {
		return []recall.Observation{}, nil
	}
	select {
	case s.searches <- struct{}{}:
		defer func() { <-s.searches }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	args := []any{project.Team, project.Project, limit}
	source := "recall_observations o WHERE o.team = $1 AND o.project = $2"
	if lookup := s.lookup(termPrefix(project), query); lookup != "" {
		source, args = s.indexed, append(args, lookup)
	}
	bind := func(phrase fulltext.Phrase) string {
		args = append(args, joinTerms(phrase))
		return "$" + strconv.Itoa(len(args))
	}
	var clauses, costs []string
	for _, clause := range query {
		var tests []string
		for _, phrase := range clause.Want {
			parameter := bind(phrase)
			tests = append(tests, s.position+"(o.terms, "+parameter+") > 0")
			costs = append(costs, cost(parameter))
		}
		for _, phrase := range clause.Without {
			tests = append(tests, s.position+"(o.terms, "+bind(phrase)+") = 0")
		}
		clauses = append(clauses, strings.Join(tests, " AND "))
	}
	order := newestFirst
	if len(costs) > 0 {
		order = strings.Join(costs, " + ") + ", " + order
	}
	return collect(ctx, session{pool: s.reads}, scanObservation,
		"SELECT "+observationColumns+" FROM "+source+" AND ("+strings.Join(clauses, " OR ")+") ORDER BY "+order+limitBy3, args...)
}

// cost falls as a phrase occurs more often, and in a shorter text. It is BM25's term
// frequency turned over, in integers so that both databases round alike.
func cost(phrase string) string {
	uses := fmt.Sprintf("((octet_length(o.terms) - octet_length(replace(o.terms, %[1]s, ''))) / octet_length(%[1]s))", phrase)
	return "1000000 * (o.words + 50) / (o.words + 50 + 100 * " + uses + ")"
}

// lookup is the index query for the candidates, or "" if a clause only excludes and so
// could match anything.
func (d dialect) lookup(prefix string, query fulltext.Query) string {
	var clauses []string
	for _, clause := range query {
		terms := clause.Selective()
		if len(terms) == 0 {
			return ""
		}
		for i, term := range terms {
			terms[i] = d.quote + prefix + term + d.quote
		}
		clauses = append(clauses, "("+strings.Join(terms, d.and)+")")
	}
	return strings.Join(clauses, d.or)
}
