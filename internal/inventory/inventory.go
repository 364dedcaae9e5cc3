// Package inventory lists what the clients really hold, whoever put it there.
package inventory

import (
	"slices"

	"mcpctl/internal/clientfile"
	"mcpctl/internal/definitions"
	"mcpctl/internal/host"
	"mcpctl/internal/ledger"
	"mcpctl/internal/parallel"
	"mcpctl/internal/value"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

// Entry is one server in one client's file. Its JSON form is safe to show.
type Entry struct {
	Client  string     `json:"client"`
	Scope   spec.Scope `json:"scope"`
	File    string     `json:"file"`
	Server  string     `json:"server"`
	Managed bool       `json:"managed"`
	// Owner is the spec that manages it.
	Owner string `json:"owner,omitempty"`
	// Plugin is the block of the current spec that it came from, if any.
	Plugin string `json:"plugin,omitempty"`
	// Drift is set if it is managed and was edited since the last apply.
	Drift    bool `json:"drift,omitempty"`
	Disabled bool `json:"disabled,omitempty"`
	// Bridged is set if it goes through `mcpctl run`.
	Bridged bool `json:"bridged,omitempty"`
	// Transport and Summary are empty for an entry that the client cannot use.
	Transport spec.Transport `json:"transport,omitempty"`
	Summary   string         `json:"summary,omitempty"`

	Provider *providers.Provider `json:"-"`
	// Raw is the entry as it is, secrets included.
	Raw value.Map `json:"-"`
	// Decoded is Raw as the client reads it, and Definition what that really starts: the
	// stored definition behind a `mcpctl run`. Both are nil for an entry that the client cannot use.
	Decoded    *providers.Decoded `json:"-"`
	Definition *spec.Definition   `json:"-"`
}

// Inventory is the result of `mcpctl list`.
type Inventory struct {
	FormatVersion int            `json:"format_version"`
	Entries       []Entry        `json:"entries"`
	Failures      []plan.Failure `json:"failures"`
	// Read counts the files that exist and could be read.
	Read int `json:"-"`
}

// Take reads the spec's targets, every file that a ledger names, and each client's user,
// project and system files. clients limits it to those ids.
func Take(s *spec.Spec, h host.Host, records *plan.Records, clients []string) *Inventory {
	sources := find(s, h, records, clients)
	found := make([][]Entry, len(sources))
	parallel.Compute(len(sources), func(i int) { found[i] = sources[i].entries(records) })

	plugins := map[string]string{}
	for _, server := range s.Servers {
		plugins[server.Name] = server.Plugin
	}
	inventory := &Inventory{FormatVersion: plan.FormatVersion, Entries: append([]Entry{}, slices.Concat(found...)...), Failures: []plan.Failure{}}
	for i := range inventory.Entries {
		if entry := &inventory.Entries[i]; entry.Managed {
			entry.Plugin = plugins[entry.Server]
		}
	}
	for _, source := range sources {
		if file := source.file; file.Err != nil {
			inventory.Failures = append(inventory.Failures, plan.NewFailure(source.target.ID, file.Path, "", file.Err))
		} else if file.Exists {
			inventory.Read++
		}
	}
	return inventory
}

// source is one file to list.
type source struct {
	target spec.Target
	file   *clientfile.File
	record *ledger.File
}

func find(s *spec.Spec, h host.Host, records *plan.Records, clients []string) []*source {
	var sources []*source
	add := func(target spec.Target, path string) *source {
		provider := providers.Find(target.Type)
		// Before the filter, as a ledger knows a shared file by only one of its clients.
		if i := slices.IndexFunc(sources, func(other *source) bool { return other.file.Path == path }); i >= 0 {
			return sources[i]
		}
		if provider == nil || len(clients) > 0 && !slices.Contains(clients, target.ID) && !slices.Contains(clients, target.Type) || !providers.Exists(path) {
			return &source{}
		}
		file := clientfile.At(provider, path)
		if i := slices.IndexFunc(sources, func(other *source) bool { return other.file.Resolved == file.Resolved }); i >= 0 {
			return sources[i]
		}
		sources = append(sources, &source{target: target, file: file})
		return sources[len(sources)-1]
	}
	for _, target := range s.Targets {
		for _, path := range plan.Paths(target, h, s.Dir) {
			add(target, path)
		}
	}
	for _, scope := range []spec.Scope{spec.User, spec.Project, spec.System} {
		for _, p := range providers.All() {
			for _, path := range p.Locate(scope, h, s.Dir) {
				add(spec.Target{ID: p.ID, Type: p.ID, Scope: scope}, path)
			}
		}
	}
	for _, l := range records.Ledgers.All() {
		for _, record := range l.Files {
			if l != records.Ledgers.Project || l.Place.Contains(record.Path, clientfile.At(nil, record.Path).Resolved) {
				add(spec.Target{ID: record.Client, Type: record.Type, Scope: record.Scope}, record.Path).record = record
			}
		}
	}
	for _, p := range providers.All() {
		if p.Files.Profiles == nil {
			continue
		}
		for _, profile := range p.Files.Profiles(h) {
			add(spec.Target{ID: p.ID + ":" + profile.Name, Type: p.ID, Scope: spec.User}, profile.Path)
		}
	}
	return sources
}

func (s *source) entries(records *plan.Records) []Entry {
	if s.file.Read().Err != nil {
		return nil
	}
	layer := plan.Layer{File: s.file, Record: s.record}
	if s.record == nil {
		layer.Record = &ledger.File{}
	}
	fields := s.file.Document.Entries()
	entries := make([]Entry, 0, len(fields))
	for _, field := range fields {
		if field.Value.Kind != value.KindMap {
			continue
		}
		entry := Entry{
			Client: s.target.ID, Scope: s.target.Scope, File: s.file.Path, Server: field.Key,
			Provider: s.file.Provider, Raw: field.Value.Fields, Disabled: providers.IsDisabled(field.Value.Fields),
		}
		owner, intact := layer.Owner(field.Key)
		entry.Managed, entry.Owner, entry.Drift = owner != "", owner, owner != "" && !intact
		if decoded, ok := entry.Provider.Decode(entry.Raw); ok {
			entry.Decoded, entry.Definition = &decoded, &decoded.Definition
			_, entry.Bridged = definitions.ParseCall(entry.Definition)
			if behind := records.Behind(entry.Definition); behind != nil {
				entry.Definition = behind
			}
			entry.Transport, entry.Summary = entry.Definition.Transport, plan.Summary(entry.Definition)
		}
		entries = append(entries, entry)
	}
	return entries
}
