// Package doctor finds out whether the entries that clients hold really start and answer.
package doctor

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"mcpctl/bridge"
	"mcpctl/internal/fault"
	"mcpctl/internal/inventory"
	"mcpctl/internal/launch"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

// Options say what to examine.
type Options struct {
	Filter plan.Filter
	// Timeout is for each probe.
	Timeout time.Duration
	// Unbound is why the spec could not be bound to its lock, if it could not.
	Unbound error
}

type examination struct {
	*workspace.Workspace
	Options
	launcher launch.Launcher
	cwd      string
	report   *Report
}

// Examine probes the entries that were found, and checks them against the spec.
func Examine(ctx context.Context, w *workspace.Workspace, found *inventory.Inventory, options Options) (*Report, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	options.Filter.Clients = providers.Canonical(options.Filter.Clients)
	options.Filter.Servers = w.WithPluginServers(options.Filter.Servers)
	e := &examination{Workspace: w, Options: options, launcher: clientLauncher(w), cwd: cwd, report: NewReport()}
	if err := e.choose(found); err != nil {
		return nil, err
	}
	findings := e.report.Entries
	probes := make([]*probe, len(findings))
	for i := range findings {
		probes[i] = e.triage(ctx, &findings[i])
	}
	e.runAll(ctx, probes)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	for i := range findings {
		if probes[i] != nil {
			e.record(&findings[i], probes[i])
		}
		e.inspect(&findings[i].Entry)
	}
	e.compare()
	if len(findings)+len(e.report.Failures)+len(e.report.Warnings) == 0 {
		e.nothingInstalled()
	}
	return e.report, nil
}

// choose puts the entries that pass the filter into the report.
func (e *examination) choose(found *inventory.Inventory) error {
	here, err := e.projectHere(found)
	if err != nil {
		return err
	}
	e.report.Failures = append(append(e.report.Failures, found.Failures...), here.Failures...)
	var known []string
	for _, entry := range slices.Concat(found.Entries, here.Entries) {
		if known = append(known, entry.Server); admits(e.Filter.Servers, entry.Server) {
			e.report.Entries = append(e.report.Entries, Finding{Entry: entry})
		}
	}
	known = append(known, e.Spec.Names()...)
	for _, name := range e.Filter.Servers {
		if !slices.Contains(known, name) && len(e.report.Failures) == 0 {
			return workspace.UnknownServer(name, known)
		}
	}
	return nil
}

func admits(filter []string, name string) bool {
	return len(filter) == 0 || slices.Contains(filter, name)
}

// triage returns the probe for an entry, or gives it the status of one that is not started.
func (e *examination) triage(ctx context.Context, f *Finding) *probe {
	switch {
	case f.Disabled:
		f.Status = Disabled
	case e.isProjects(&f.Entry) && !e.declares(&f.Entry):
		f.Status, f.Reason = NotStarted, "a project's entry that the spec does not declare"
	case f.Decoded == nil && f.Provider.Files.Merged && e.hasNamesake(f):
		f.Status, f.Reason = NotStarted, "it only adds to an entry in another file"
	case f.Decoded == nil:
		return &probe{err: EntryInvalid.Errorf("the entry names no server in a form that its client knows").WithHint("see `mcpctl show %s`", f.Server)}
	case f.Decoded.Opaque:
		f.Status, f.Reason = NotStarted, "it holds a value that only "+f.Provider.Name+" can fill in"
	default:
		return e.prepare(ctx, &f.Entry)
	}
	return nil
}

func (e *examination) hasNamesake(f *Finding) bool {
	return slices.ContainsFunc(e.report.Entries, func(other Finding) bool {
		return other.Provider == f.Provider && other.Server == f.Server && other.Decoded != nil
	})
}

func (e *examination) record(f *Finding, p *probe) {
	if p.err == nil {
		f.Status, f.Answer = Healthy, p.answer
		if p.answer.Protocol >= modernEra && !slices.Contains(f.Provider.Discovers, f.Decoded.Transport) {
			settings := `launch = "bridge"`
			if f.Definition.Transport == spec.Stdio {
				settings += " and a timeout" // Without one, `mcpctl run` becomes the server.
			}
			e.report.warn(&f.Entry, ModernOnly, "the server speaks only MCP "+p.answer.Protocol+", which this client is not known to speak",
				"set "+settings+" for it, so that mcpctl stays in between and translates")
		}
		if e.needsShellPath(&f.Entry) {
			e.report.warn(&f.Entry, ShellPath, f.Decoded.Command.String()+" is found only on this shell's PATH, which an app that is started from a dock or a menu may lack",
				"give the command's full path, and in env a PATH for what it starts in turn")
		}
		return
	}
	failure := fault.From(p.err)
	if f.Status = statusOf(failure.Code); f.Status == NeedsSignIn && hasAuthorization(f.Definition) {
		f.Status = Failed // No sign-in would mend a credential that is refused.
	}
	if f.Status != NeedsSignIn {
		e.report.Failures = append(e.report.Failures, plan.NewFailure(f.Client, f.File, f.Server, p.err))
		return
	}
	if !isRun(f.Decoded) {
		failure.Hint = `sign in within the client, whose own tokens mcpctl cannot see; or set launch = "bridge" and run ` + "`mcpctl login " + f.Server + "`"
	}
	e.report.warn(&f.Entry, bridge.NeedsSignIn, failure.Error(), failure.Hint)
}

func hasAuthorization(d *spec.Definition) bool {
	return slices.ContainsFunc(d.Headers, func(header spec.Pair) bool { return strings.EqualFold(header.Name, "Authorization") })
}

// inspect warns of what can be seen in an entry without starting it.
func (e *examination) inspect(entry *inventory.Entry) {
	if places := plaintextPlaces(entry); len(places) > 0 {
		e.report.warn(entry, Plaintext, "a secret is in plain text at "+strings.Join(places, ", "), "use env() or a secret block in mcp.hcl; `mcpctl import` does it for an entry")
	}
	if entry.Definition != nil && !entry.Disabled {
		for _, name := range entry.Provider.Spoiled(entry.Definition, e.Host.Getenv) {
			message, hint, _ := strings.Cut(entry.Provider.SpoiledAdvice(name, entry.Server), "; ")
			e.report.warn(entry, Mangled, message, hint)
		}
	}
	if entry.Drift {
		e.report.warn(entry, Drift, "edited by hand since the last apply", driftHint)
	}
}

const driftHint = "`mcpctl plan` shows the difference"

// compare warns of what an apply would change, besides the edits that the ledger has shown.
func (e *examination) compare() {
	if e.Spec.Path == "" || e.Spec.Detects && len(e.Spec.Targets) == 0 {
		return
	}
	var p *plan.Plan
	err := e.Unbound
	if err == nil {
		p, err = e.Plan(plan.Filter{})
	}
	if err != nil {
		e.report.warn(&inventory.Entry{}, Drift, "the clients cannot be compared with the spec: "+err.Error(), fault.From(err).Hint)
		return
	}
	type place struct{ file, server string }
	told := map[place]bool{}
	for _, warning := range e.report.Warnings {
		told[place{warning.File, warning.Server}] = told[place{warning.File, warning.Server}] || warning.Code == Drift
	}
	for _, change := range p.Report().Changes {
		if change.Kind != plan.KindServer || told[place{change.File, change.Server}] ||
			!admits(e.Filter.Clients, change.Client) || !admits(e.Filter.Servers, change.Server) {
			continue
		}
		message := "differs from the spec"
		switch change.Action {
		case plan.Add:
			message = "in the spec, but not in the client"
		case plan.Remove:
			message = "in the client, but no longer in the spec"
		default:
		}
		e.report.warn(&inventory.Entry{Client: change.Client, File: change.File, Server: change.Server}, Drift, message, driftHint)
	}
}

func (e *examination) nothingInstalled() {
	message := "no client has a server"
	if len(e.Filter.Clients)+len(e.Filter.Servers) > 0 {
		message = "no entry matches"
	} else if len(e.Detect()) == 0 {
		message = "no client is installed"
	}
	e.report.warn(&inventory.Entry{}, NothingInstalled, message, "`mcpctl clients` shows where mcpctl looks, and `mcpctl apply` installs a spec's servers")
}
