package locker

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/toolsdiff"
)

// Result is what Update found. Its JSON form is the output of `mcpctl lock`.
type Result struct {
	FormatVersion int `json:"format_version"`
	// Changed says that the lock has to be written or, for a check, that it is not current.
	Changed bool     `json:"changed"`
	Changes []Change `json:"changes"`
	Findings
	// Lock is the new lock, or the old one if a registry failed.
	Lock *lockfile.Lock `json:"-"`

	checked bool
	// succeeded counts the servers that had work and no failure.
	succeeded int
}

// Findings is what there is to say about some servers.
type Findings struct {
	Tools    []Tools   `json:"tools"`
	Problems []Problem `json:"problems"`
	Newer    []Newer   `json:"newer"`
	Warnings []Warning `json:"warnings"`
	Failures []Failure `json:"failures"`
}

// Change is an entry of the lock that was added, changed or removed.
type Change struct {
	Server string `json:"server"`
	// Kind is the entry's table: "package", "registry" or "snapshot".
	Kind string `json:"kind"`
	// Action is "add", "replace" or "remove".
	Action string `json:"action"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Tools is a snapshot's change. In a First snapshot, every tool is added.
type Tools struct {
	toolsdiff.Diff
	First bool `json:"first"`
	// Before is the snapshot that is replaced, if there is one.
	Before lockfile.Digest `json:"-"`
	// Report is the file that keeps the change, for a server of the codemode block.
	Report string `json:"report,omitempty"`
}

// Reason is why a check fails.
type Reason string

// The reasons. A change of tools is in Tools instead.
const (
	Unlocked    Reason = "unlocked"
	Outdated    Reason = "outdated"
	Withdrawn   Reason = "withdrawn"
	HashChanged Reason = "hash_changed"
)

// Problem is something that makes a check fail.
type Problem struct {
	Server  string `json:"server"`
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
}

// Newer is a pin that is not the newest version. Wanted is what an upgrade would pin.
type Newer struct {
	Server string `json:"server"`
	Name   string `json:"name"`
	Locked string `json:"locked"`
	Wanted string `json:"wanted,omitempty"`
	Latest string `json:"latest,omitempty"`
}

// Warning is something that was skipped, or is worth a look.
type Warning struct {
	Server  string `json:"server"`
	Message string `json:"message"`
}

// Failure is a server that could not be locked or checked.
type Failure struct {
	Server string     `json:"server"`
	Code   fault.Code `json:"code"`
	Error  string     `json:"error"`
	Hint   string     `json:"hint,omitempty"`
	Docs   string     `json:"docs"`
	// Plugin is set if Server is the name of a plugin.
	Plugin bool `json:"plugin,omitempty"`
}

// Message is the error under the name of what failed.
func (f Failure) Message() string {
	if f.Plugin {
		return fmt.Sprintf("plugin %q: %s", f.Server, f.Error)
	}
	return fmt.Sprintf("server %q: %s", f.Server, f.Error)
}

func (f *Findings) warn(server, format string, args ...any) {
	f.Warnings = append(f.Warnings, Warning{server, strings.TrimSpace(fmt.Sprintf(format, args...))})
}

func (f *Findings) problem(server string, reason Reason, format string, args ...any) {
	f.Problems = append(f.Problems, Problem{server, reason, fmt.Sprintf(format, args...)})
}

func (f *Findings) newer(n Newer) {
	if n.Wanted != "" || n.Latest != "" {
		f.Newer = append(f.Newer, n)
	}
}

func (f *Findings) fail(server string, err error) {
	failure := fault.From(err)
	f.Failures = append(f.Failures, Failure{server, failure.Code, unnamed(server, err), failure.Hint, failure.Code.Docs(), false})
}

// unnamed returns an error's text without the server's name, which the launcher puts first.
func unnamed(key string, err error) string {
	name, _, _ := strings.Cut(key, "/")
	return strings.TrimPrefix(err.Error(), name+": ")
}

func newResult(lock *lockfile.Lock, checked bool) *Result {
	return &Result{FormatVersion: 1, Changes: []Change{}, Lock: lock, checked: checked,
		Findings: Findings{[]Tools{}, []Problem{}, []Newer{}, []Warning{}, []Failure{}}}
}

func (r *Result) add(f Findings) {
	r.Tools, r.Problems, r.Newer = append(r.Tools, f.Tools...), append(r.Problems, f.Problems...), append(r.Newer, f.Newer...)
	r.Warnings, r.Failures = append(r.Warnings, f.Warnings...), append(r.Failures, f.Failures...)
	if len(f.Failures) == 0 {
		r.succeeded++
	}
}

// concludeCheck turns what a lock would change into problems, where no other finding says it.
func (r *Result) concludeCheck() {
	for _, change := range r.Changes {
		explained := slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Server == change.Server }) ||
			slices.ContainsFunc(r.Failures, func(f Failure) bool { return f.Server == change.Server })
		switch {
		case explained || change.Kind == "snapshot" && change.Action == "replace":
		case change.Action == "remove":
			r.problem(change.Server, Outdated, "its %s entry is no longer needed", change.Kind)
		default:
			r.problem(change.Server, Unlocked, "it has no %s entry of its own", change.Kind)
		}
	}
	r.Changes, r.Changed = []Change{}, len(r.Problems)+len(r.Tools) > 0
}

// Breaking reports whether saving accepts a breaking change to a tool.
func (r *Result) Breaking() bool {
	return slices.ContainsFunc(r.Tools, func(t Tools) bool { return t.Breaking })
}

// Partial reports whether some servers failed and the others were done.
func (r *Result) Partial() bool { return len(r.Failures) > 0 && r.succeeded > 0 }

// Err joins the failures, each under its server's name.
func (r *Result) Err() error {
	var errs []error
	for _, f := range r.Failures {
		errs = append(errs, &fault.Error{Code: f.Code, Err: errors.New(f.Message()), Hint: f.Hint})
	}
	return errors.Join(errs...)
}
