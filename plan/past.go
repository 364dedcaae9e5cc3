package plan

import (
	"fmt"
	"strings"
	"time"

	"mcpctl/internal/history"
)

// PastRun is a history record as it may be shown. It names the entries, and leaves out what they held.
type PastRun struct {
	ID       int        `json:"id"`
	Time     time.Time  `json:"time"`
	Command  string     `json:"command"`
	Spec     string     `json:"spec"`
	Undoes   int        `json:"undoes,omitempty"`
	UndoneBy int        `json:"undone_by,omitempty"`
	Changes  []Change   `json:"changes"`
	Adopted  []Adoption `json:"adopted,omitempty"`
}

// DescribeRun returns a record in the form that may be shown.
func DescribeRun(r *history.Record, undoneBy int) PastRun {
	run := PastRun{ID: r.ID, Time: r.Time, Command: r.Command, Spec: r.Spec, Undoes: r.Undoes, UndoneBy: undoneBy, Changes: []Change{}}
	for _, file := range r.Files {
		for _, step := range file.Steps {
			if Action(step.Action) == None {
				run.Adopted = append(run.Adopted, Adoption{file.Client, step.Server})
				continue
			}
			run.Changes = append(run.Changes, Change{
				Client: file.Client, Scope: file.Scope, File: file.Path, Server: step.Server,
				Kind: KindServer, Action: Action(step.Action), Reason: Reason(step.Reason), Note: step.Reason,
			})
		}
	}
	for _, kept := range r.Artifacts {
		change := Change{
			Client: kept.Client, Scope: kept.Scope, File: kept.Path, Server: kept.Server,
			Kind: KindFile, Action: Action(kept.Action), Reason: Reason(kept.Reason), Note: kept.Reason,
		}
		if kept.IsLink {
			change.Kind = KindLink
		}
		run.Changes = append(run.Changes, change)
	}
	return run
}

// Summary counts what the run did.
func (r PastRun) Summary() string {
	parts := (&Report{Changes: r.Changes, Adopted: r.Adopted}).counts(true)
	if r.Undoes != 0 {
		parts = append(parts, fmt.Sprintf("undoes %d", r.Undoes))
	}
	if r.UndoneBy != 0 {
		parts = append(parts, fmt.Sprintf("undone by %d", r.UndoneBy))
	}
	return strings.Join(parts, ", ")
}
