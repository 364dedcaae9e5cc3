// Package apply carries out a plan. It is the only writer of client files.
//
// An apply records its intent, changes the files, and confirms. Whatever step it dies at, the
// ledger claims an entry only if the file really holds it, so the next plan finishes the job.
package apply

import (
	"context"
	"errors"
	"slices"

	"mcpctl/internal/fault"
	"mcpctl/internal/history"
	"mcpctl/internal/parallel"
	"mcpctl/internal/state"
	"mcpctl/plan"
	"mcpctl/spec"
)

// Error codes.
const (
	PlanStale   fault.Code = "plan_stale"
	FileChanged fault.Code = "config_changed"
	FileLocked  fault.Code = "config_locked"
	EditRefused fault.Code = "edit_refused"
	WriteFailed fault.Code = "write_failed"
)

// Options say how a plan came about.
type Options struct {
	// Command names the run in history, and Undoes the record that a rollback undoes.
	Command string
	Undoes  int
	// Replan makes the plan afresh, for when another apply has finished in the meantime.
	Replan func() (*plan.Plan, error)
	// Reviewed is set if a person approved the plan, so that no other may take its place.
	Reviewed bool

	// before lets a test fail a step.
	before func(step step, path string) error
}

// undoesPart reports whether p is a rollback that leaves some of its record.
func (o Options) undoesPart(p *plan.Plan) bool {
	return o.Undoes != 0 && len(p.Failures)+len(p.Actual.Filter.Clients)+len(p.Actual.Filter.Servers) > 0
}

// step names a point at which an apply can fail.
type step string

const (
	recordHistory step = "history"
	recordIntent  step = "intent"
	storeDefs     step = "definitions"
	stageFile     step = "stage"
	lockFile      step = "lock"
	commitFile    step = "commit"
	readBack      step = "read back"
	confirm       step = "confirm"
)

type run struct {
	Options
	plan      *plan.Plan
	files     []*fileJob
	artifacts []artifactJob
	record    *history.Record
}

// Run applies p, and returns the part of it that was done, with the failures of the rest. An
// error means that no client's file was touched.
func Run(ctx context.Context, p *plan.Plan, options Options) (*plan.Plan, error) {
	// A rollback with nothing left to do is still recorded, so that the next one goes further back.
	idle := p.Idle() && (options.Undoes == 0 || options.undoesPart(p))
	if idle && !hasLeftovers(p.Actual.Places) {
		return p, nil
	}
	unlock, err := lockState(ctx, p)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if sweepLeftovers(p.Actual.Places); idle {
		return p, nil
	}
	// A person may have taken a long time to say yes.
	if options.Reviewed || p.Actual.Stale() {
		fresh, err := options.Replan()
		if err != nil {
			return nil, err
		}
		if options.Reviewed && fresh.Fingerprint() != p.Fingerprint() {
			return nil, PlanStale.Errorf("an entry in the plan has changed since the plan was made").WithHint("nothing was written; plan again")
		}
		p = fresh
	}

	r := &run{Options: options, plan: p}
	r.prepare()
	withdrawNote, err := r.noteStaging()
	defer withdrawNote()
	if err == nil {
		err = r.announce()
	}
	if err != nil {
		for _, job := range r.files {
			job.discard()
		}
		r.withdrawHistory()
		return nil, state.Failed(err)
	}
	parallel.Wait(len(r.files), func(i int) { r.files[i].commit(ctx) })
	r.writeArtifacts()
	return r.conclude(), nil
}

func (r *run) reach(s step, path string) error {
	if r.before == nil {
		return nil
	}
	return r.before(s, path)
}

// lockState always takes the user's lock first, so that two applies cannot wait for each other.
func lockState(ctx context.Context, p *plan.Plan) (unlock func(), err error) {
	unlockUser, err := p.Actual.Places.User.Lock(ctx)
	if err != nil || !touchesSystem(p) {
		return unlockUser, err
	}
	unlockSystem, err := p.Actual.Places.System.Lock(ctx)
	if err != nil {
		unlockUser()
		return nil, err
	}
	return func() { unlockSystem(); unlockUser() }, nil
}

func touchesSystem(p *plan.Plan) bool {
	system := p.Actual.Ledgers.System
	return p.Actual.MovedIn(system) || slices.ContainsFunc(p.Edits, func(e *plan.Edit) bool { return e.Ledger == system }) ||
		slices.ContainsFunc(p.Definitions, func(d plan.Definition) bool { return d.Scope == spec.System })
}

// prepare works out each file's new bytes, in memory.
func (r *run) prepare() {
	r.files = make([]*fileJob, len(r.plan.Edits))
	parallel.Compute(len(r.files), func(i int) { r.files[i] = newFileJob(r, r.plan.Edits[i]) })
	r.artifacts = newArtifactJobs(r.plan.Artifacts)
}

// announce makes durable all that must exist before a client's file changes. The files' new
// content is staged meanwhile, as each of these mostly waits for the disk.
func (r *run) announce() error {
	r.record = r.history()
	r.noteIntent()
	tasks := []func() error{r.saveHistory, r.saveDefinitions, func() error { return r.saveLedgers(recordIntent) }}
	for _, job := range r.files {
		tasks = append(tasks, func() error { job.stage(); return nil })
	}
	failures := make([]error, len(tasks))
	parallel.Wait(len(tasks), func(i int) { failures[i] = tasks[i]() })
	return errors.Join(failures...)
}

// conclude confirms what was done, and returns it.
func (r *run) conclude() *plan.Plan {
	done := *r.plan
	done.Edits, done.Artifacts, done.Failures = nil, nil, slices.Clone(done.Failures)
	var failed []string
	fail := func(client, path, server string, err error) {
		done.Failures = append(done.Failures, plan.NewFailure(client, path, server, err))
		if !slices.Contains(failed, client) {
			failed = append(failed, client)
		}
	}
	for _, job := range r.files {
		if job.settle(); job.err != nil {
			fail(job.Target.ID, job.File.Path, "", job.err)
		} else {
			done.Edits = append(done.Edits, job.Edit)
		}
	}
	for _, job := range r.artifacts {
		if job.settle(); job.err != nil {
			fail(job.Client, job.Path, job.Server, job.err)
		} else {
			done.Artifacts = append(done.Artifacts, job.ArtifactStep)
		}
	}
	done.Working = max(done.Working-len(failed), min(len(done.Edits)+len(done.Artifacts), 1))
	if len(failed) > 0 && len(done.Edits)+len(done.Artifacts) == 0 {
		done.Definitions = nil
		if !slices.ContainsFunc(r.files, func(job *fileJob) bool { return job.written }) {
			r.withdrawHistory()
		}
	}
	if err := errors.Join(r.saveLedgers(confirm), r.retireDefinitions()); err != nil {
		done.Failures = append(done.Failures, plan.NewFailure("", "", "", state.Failed(err)))
	}
	return &done
}
