package main

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"mcpctl/internal/recall"
	"mcpctl/internal/terminal"
)

type auditCommand struct {
	List  listAuditCommand  `cmd:"" default:"withargs" help:"List the latest records, oldest first. This is the default."`
	Prune pruneAuditCommand `cmd:"" help:"Delete old records."`
}

type listAuditCommand struct {
	Team    string   `placeholder:"T" help:"Only this team's."`
	Project string   `placeholder:"P" help:"Only this project's."`
	Key     string   `placeholder:"ID" help:"Only this key's."`
	Since   duration `placeholder:"DURATION" help:"Only this far back, like 12h or 7d."`
	Limit   uint32   `default:"100" help:"The most records; 0 for all."`
}

func (c *listAuditCommand) Run(a *app) error {
	if err := a.open(mustExist); err != nil {
		return err
	}
	filter := recall.AuditFilter{Team: c.Team, Project: c.Project, KeyID: c.Key, Limit: int(c.Limit)}
	if c.Since > 0 {
		filter.Since = time.Now().Add(-time.Duration(c.Since))
	}
	records, err := a.store.Audit(a.ctx, filter)
	if err != nil {
		return err
	}
	rows := [][]string{{"TIME", "KEY", "TEAM", "PROJECT", "VIA", "ACTION", "OUTCOME", "IDS", "QUERY OR DETAIL"}}
	for _, r := range records {
		rows = append(rows, []string{timestamp(r.Time), r.KeyID, r.Team, r.Project, r.Via, string(r.Action), r.Outcome, strconv.Itoa(len(r.IDs)), cmp.Or(r.Query, r.Detail)})
	}
	return a.printTable("records", records, rows)
}

type pruneAuditCommand struct {
	OlderThan duration `required:"" placeholder:"DURATION" help:"The age from which records go, like 90d."`
}

func (c *pruneAuditCommand) Run(a *app) error {
	if err := a.open(mustExist); err != nil {
		return err
	}
	before := time.Now().Add(-time.Duration(c.OlderThan)).UTC()
	// Recorded first, so that a gap in the log always has its explanation.
	record := recall.Operator("").Record(recall.ActionPrune, "")
	record.Detail = fmt.Sprintf("records before %s", timestamp(before))
	if err := a.store.AddAudit(a.ctx, []recall.AuditRecord{record}); err != nil {
		return err
	}
	done := terminal.Progress("Pruning")
	count, err := a.store.PruneAudit(a.ctx, before)
	done()
	if err != nil {
		return err
	}
	return a.print(map[string]int64{"pruned": count}, "Pruned %d %s.\n", count, record.Detail)
}
