// Package plan works out how the clients' files differ from a spec. Observe reads the files
// and ledgers; Build is a pure function of what it saw; the rest renders the result.
package plan

import (
	"slices"

	"mcpctl/internal/clientfile"
	"mcpctl/internal/definitions"
	"mcpctl/internal/fault"
	"mcpctl/internal/ledger"
	"mcpctl/internal/value"
	"mcpctl/spec"
)

// Error codes.
const (
	Inexpressible    fault.Code = "server_inexpressible"
	OwnedElsewhere   fault.Code = "owned_by_another_spec"
	ScopeUnsupported fault.Code = "scope_unsupported"
	SharedFile       fault.Code = "shared_file_conflict"
	NoClients        fault.Code = "no_clients_detected"
	FileInTheWay     fault.Code = "file_in_the_way"
)

// Action is what happens to an entry or a file.
type Action string

// The actions. With None, only the ledger changes.
const (
	None    Action = ""
	Add     Action = "add"
	Replace Action = "replace"
	Remove  Action = "remove"
)

// Reason is why it happens.
type Reason string

// The reasons.
const (
	Declared   Reason = "declared"
	Changed    Reason = "changed"
	Drift      Reason = "drift"
	Takeover   Reason = "takeover"
	Undeclared Reason = "undeclared"
	RolledBack Reason = "rollback"
)

// Plan is all that an apply will do. It holds the clients' entries as they are, secrets
// included; only its Report may be shown.
type Plan struct {
	// Actual is what the plan was made from.
	Actual    *Actual
	Edits     []*Edit
	Artifacts []ArtifactStep
	// Definitions are those that entries need and a store lacks.
	Definitions []Definition
	// Refetches are the plugins whose files have gone from under entries and links that are in order.
	Refetches []Change
	Failures  []Failure
	Warnings  []Warning
	// Destroys is set if the plan removes all that the spec manages.
	Destroys bool
	// Working counts the targets that did not fail outright.
	Working int
	// Catalog is set if code mode is among the targets.
	Catalog *CatalogSize
}

// Edit is the work on one client config.
type Edit struct {
	*Layer
	Steps   []Step
	DropBOM bool
	// served names the declared servers that the site can be given.
	served []string
}

// Layer is a client config with what a ledger says of it.
type Layer struct {
	File   *clientfile.File
	Target spec.Target
	Ledger *ledger.Ledger
	// Record has no entries, and is not in Ledger yet, if mcpctl manages nothing here.
	Record *ledger.File
	// unwritable says why the file could not be changed. Most plans never ask.
	unwritable func() error
}

// Step is the work on one entry.
type Step struct {
	Server string
	Action Action
	Reason Reason
	// Before and After are nil where there is no entry.
	Before, After *value.Value
	// Source is text to restore in place of rendering After.
	Source string
	// Was and Claim are the ledger's record before and after, or nil.
	Was, Claim *ledger.Entry
	// Definition is what the entry stands for, if the spec declares it.
	Definition *spec.Definition
	// Bridged says why the entry goes through `mcpctl run`, if it does.
	Bridged string
}

// Definition is one that must be stored before an entry names it.
type Definition struct {
	Scope  spec.Scope
	Stored definitions.Stored
}

// Adopts reports whether s starts to manage an entry that is already right.
func (s Step) Adopts() bool {
	return s.Action == None && s.Claim != nil && (s.Was == nil || s.Was.Owner != s.Claim.Owner)
}

// Writes reports whether e changes the client's file, and not only the ledger.
func (e *Edit) Writes() bool {
	return e.DropBOM || slices.ContainsFunc(e.Steps, func(s Step) bool { return s.Action != None })
}

// Changed reports whether applying p changes what any client gets.
func (p *Plan) Changed() bool {
	return len(p.Definitions)+len(p.Refetches) > 0 || slices.ContainsFunc(p.Edits, (*Edit).Writes) ||
		slices.ContainsFunc(p.Artifacts, func(a ArtifactStep) bool { return a.Action != None })
}

// Writes reports whether p changes an entry or a link of one of the servers or blocks.
func (p *Plan) Writes(names []string) bool {
	return slices.ContainsFunc(p.Artifacts, func(a ArtifactStep) bool { return a.Action != None && slices.Contains(names, a.Server) }) ||
		slices.ContainsFunc(p.Edits, func(e *Edit) bool {
			return slices.ContainsFunc(e.Steps, func(s Step) bool { return s.Action != None && slices.Contains(names, s.Server) })
		})
}

// Idle reports whether applying p writes no file of a client, and not even a ledger.
func (p *Plan) Idle() bool {
	return len(p.Edits)+len(p.Artifacts)+len(p.Definitions) == 0 && !p.Actual.Moved()
}

// Filter limits a plan to some clients and servers. An empty list means all.
type Filter struct {
	Clients []string `json:"clients,omitempty"`
	Servers []string `json:"servers,omitempty"`
}

// Selects reports whether f lets a target through.
func (f Filter) Selects(target spec.Target) bool { return f.hasClient(target.ID, target.Type) }

func (f Filter) hasClient(names ...string) bool {
	return len(f.Clients) == 0 || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(f.Clients, name) })
}

func (f Filter) hasServer(name string) bool {
	return len(f.Servers) == 0 || slices.Contains(f.Servers, name)
}
