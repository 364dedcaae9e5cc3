package recall

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"mcpctl/internal/recall/fulltext"
)

// Service does what callers ask, within their keys' bounds, and audits it. A refusal is a
// fault.Error that the caller may see; any other error is the store's, and internal.
type Service struct {
	store Store
	audit auditLog
	log   *slog.Logger
}

// NewService returns a Service on store, which it does not close.
func NewService(store Store, log *slog.Logger) *Service {
	return &Service{store: store, audit: auditLog{store: store}, log: log}
}

// Ping fails if the store cannot be reached.
func (s *Service) Ping(ctx context.Context) error { return s.store.Ping(ctx) }

// Question is a read of observations.
type Question struct {
	// Action is ActionSearch, ActionContext or ActionRecent, which has no Query.
	Action  Action
	Project string
	Query   string
	Limit   int
}

// Recall answers a question. It returns nothing that is not in the audit log.
func (s *Service) Recall(ctx context.Context, c Caller, q Question) ([]Observation, error) {
	if strings.TrimSpace(q.Project) == "" {
		q.Project = ""
	}
	record := c.Record(q.Action, q.Project).asking(q.Query)
	found, err := s.find(ctx, c, q)
	if err != nil {
		s.auditRefusal(ctx, record, err)
		return nil, err
	}
	record.IDs = make([]string, len(found))
	for i, o := range found {
		record.IDs[i] = o.ID
	}
	if err := s.audit.write(ctx, record); err != nil {
		return nil, fmt.Errorf("audit a read: %w", err)
	}
	return found, nil
}

func (s *Service) find(ctx context.Context, c Caller, q Question) ([]Observation, error) {
	if err := c.Need(Read); err != nil {
		return nil, err
	}
	project, err := c.narrow(q.Project)
	switch {
	case err != nil:
		return nil, err
	case project.Project == "":
		return nil, s.askForProject(ctx, c)
	case q.Action == ActionRecent:
		return s.store.Recent(ctx, project, q.Limit)
	case strings.TrimSpace(q.Query) == "":
		return nil, Invalid.Errorf("query is missing")
	}
	query, err := fulltext.Parse(q.Query)
	if err != nil {
		return nil, Invalid.Errorf("%w", err).WithHint("search for a few distinctive words")
	}
	return s.store.Search(ctx, project, query, q.Limit)
}

// maxSuggested bounds the projects that an answer names unasked.
const maxSuggested = 500

// askForProject is how a model with a team key learns its projects.
func (s *Service) askForProject(ctx context.Context, c Caller) error {
	projects, err := s.Projects(ctx, c)
	if err != nil {
		return err
	}
	missing := Invalid.Errorf("projectId is missing")
	if len(projects) == 0 {
		return missing.WithHint("this team has no observations yet")
	}
	var names []string
	for _, project := range projects[:min(len(projects), maxSuggested)] {
		names = append(names, strconv.Quote(project))
	}
	if len(projects) > maxSuggested {
		names = append(names, fmt.Sprintf("and %d more", len(projects)-maxSuggested))
	}
	return missing.WithHint("this key's projects are %s", strings.Join(names, ", "))
}

// Alternatives lists the caller's projects if the one that it named holds nothing, so that a
// wrong guess at a name is not taken for an empty memory.
func (s *Service) Alternatives(ctx context.Context, c Caller, project string) ([]string, error) {
	if c.key.Project != "" {
		return nil, nil
	}
	if named, err := s.store.Projects(ctx, Bounds{Team: c.key.Team, Project: project}); err != nil || len(named) > 0 {
		return nil, err
	}
	projects, err := s.Projects(ctx, c)
	return projects[:min(len(projects), maxSuggested)], err
}

// Projects lists the caller's projects that hold an observation.
func (s *Service) Projects(ctx context.Context, c Caller) ([]string, error) {
	record := c.Record(ActionProjects, "")
	if err := c.Need(Read); err != nil {
		s.auditRefusal(ctx, record, err)
		return nil, err
	}
	projects, err := s.store.Projects(ctx, c.key.Bounds)
	if err != nil {
		return nil, err
	}
	if err := s.audit.write(ctx, record.about(record.Project, projects)); err != nil {
		return nil, fmt.Errorf("audit a read: %w", err)
	}
	return projects, nil
}

// Remember stores all of the drafts or none.
func (s *Service) Remember(ctx context.Context, c Caller, drafts []Draft) (_ []Observation, err error) {
	var project string
	defer func() { s.auditRefusal(ctx, c.Record(ActionRemember, project), err) }()
	switch err := c.Need(Write); {
	case err != nil:
		return nil, err
	case len(drafts) == 0:
		return nil, Invalid.Errorf("the batch is empty")
	case len(drafts) > MaxBatch:
		return nil, TooLarge.Errorf("a batch holds at most %d observations", MaxBatch)
	}
	observations := make([]Observation, len(drafts))
	var records []AuditRecord
	for i, draft := range drafts {
		project = draft.Project
		o, err := c.observe(draft)
		if err != nil {
			if len(drafts) > 1 {
				err = fmt.Errorf("memories[%d]: %w", i, err)
			}
			return nil, err
		}
		observations[i] = o
		at := slices.IndexFunc(records, func(r AuditRecord) bool { return r.Project == o.Project })
		if at < 0 {
			at, records = len(records), append(records, c.Record(ActionRemember, o.Project))
		}
		records[at].IDs = append(records[at].IDs, o.ID)
	}
	if err := s.store.Add(ctx, observations, records); err != nil {
		return nil, err
	}
	return observations, nil
}

func (c Caller) observe(draft Draft) (Observation, error) {
	bounds, err := c.narrow(draft.Project)
	if err != nil {
		return Observation{}, err
	}
	draft.Project = bounds.Project
	at := now().UnixMilli()
	// Ids that start with the time are added at the end of their index.
	id := fmt.Sprintf("%011x%s", at, randomHex(8))
	o := Observation{ID: id, Team: bounds.Team, Draft: draft.withDefaults(), Created: at, Updated: at}
	return o, o.Check()
}

// ErrNoObservation is the same whether an id is unused or outside the caller's bounds.
var ErrNoObservation = errors.New("there is no such observation")

// Delete removes an observation.
func (s *Service) Delete(ctx context.Context, c Caller, id string) (err error) {
	record := c.Record(ActionDelete, "")
	record.IDs = []string{storable(id, maxName)}
	defer func() { s.auditRefusal(ctx, record, err) }()
	if err := c.Need(Write); err != nil {
		return err
	}
	if checkName("id", id) != nil {
		return NotFound.Errorf("%w", ErrNoObservation)
	}
	return s.store.Delete(ctx, c.key.Bounds, id, record)
}
