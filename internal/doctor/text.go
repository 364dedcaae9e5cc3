package doctor

import (
	"fmt"
	"slices"
	"strings"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/plan"
)

// Rows returns the table of entries, under the header CLIENT, SERVER, STATUS and DETAIL.
func (r *Report) Rows() [][]string {
	rows := make([][]string, len(r.Entries))
	for i, f := range r.Entries {
		detail := f.Summary
		if a := f.Answer; a != nil {
			detail = fmt.Sprintf("%s, %s, %d ms", strings.TrimSpace(a.ServerName+" "+a.ServerVersion), display.Count(a.Tools, "tool"), a.LatencyMS)
		} else if f.Reason != "" {
			detail = strings.TrimSuffix(f.Reason+": "+f.Summary, ": ")
		}
		rows[i] = []string{f.Client, f.Server, f.Status.words(), strings.TrimPrefix(detail, ", ")}
	}
	return rows
}

func (s Status) words() string {
	if s == NeedsSignIn {
		return "needs sign-in"
	}
	return strings.ReplaceAll(string(s), "_", " ")
}

// Problems returns the warnings and failures to print, with one for all the clients that share it.
func (r *Report) Problems() (warnings []plan.Warning, failures []plan.Failure) {
	var joined []plan.Failure
	for _, w := range r.Warnings {
		joined = join(joined, plan.Failure{Client: w.Client, Server: w.Server, Code: w.Code, Error: w.Message, Hint: w.Hint})
	}
	for _, w := range joined {
		warnings = append(warnings, plan.Warning{Message: strings.TrimPrefix(subject(w)+": ", ": ") + strings.TrimSuffix(w.Error+"; "+w.Hint, "; ")})
	}
	for _, f := range r.Failures {
		failures = join(failures, f)
	}
	for i, f := range failures {
		failures[i].Client = subject(f)
	}
	return warnings, failures
}

func join(all []plan.Failure, f plan.Failure) []plan.Failure {
	type problem struct {
		server, text, hint string
		code               fault.Code
	}
	of := func(f plan.Failure) problem { return problem{f.Server, f.Error, f.Hint, f.Code} }
	i := slices.IndexFunc(all, func(other plan.Failure) bool { return of(other) == of(f) })
	if i < 0 {
		return append(all, f)
	}
	all[i].Client += ", " + f.Client
	return all
}

func subject(f plan.Failure) string {
	if f.Server == "" {
		return f.Client
	}
	return f.Server + " (" + f.Client + ")"
}

// Outcome is the last line.
func (r *Report) Outcome() string {
	healthy, failed, skipped := 0, 0, 0
	for _, f := range r.Entries {
		switch {
		case f.Status == Healthy:
			healthy++
		case f.Status.isFailure():
			failed++
		case f.Status != NeedsSignIn:
			skipped++
		}
	}
	parts := []string{fmt.Sprintf("%d healthy", healthy)}
	add := func(n int, text string) {
		if n > 0 {
			parts = append(parts, text)
		}
	}
	unreadable := len(r.Failures) - failed
	add(failed, fmt.Sprintf("%d failed", failed))
	add(skipped, fmt.Sprintf("%d not started", skipped))
	add(unreadable, display.Count(unreadable, "config")+" unreadable")
	add(len(r.Warnings), display.Count(len(r.Warnings), "warning"))
	return strings.Join(parts, ", ") + "."
}
