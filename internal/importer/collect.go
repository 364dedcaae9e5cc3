package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"mcpctl/internal/author"
	"mcpctl/internal/fault"
	"mcpctl/internal/inventory"
	"mcpctl/plan"
	"mcpctl/spec"
)

// collect lists the entries that nobody manages, and refuses those outside the spec's reach.
func (im *importer) collect(entries []inventory.Entry, records *plan.Records) error {
	var names []string
	for i := range entries {
		entry := &entries[i]
		names = append(names, entry.Server)
		if entry.Provider.Entry.IsBuiltIn(entry.Raw.Value()) || len(im.Servers) > 0 && !slices.Contains(im.Servers, entry.Server) {
			continue
		}
		c := &candidate{Entry: entry, name: entry.Server}
		switch owner := ownerPath(entry, records); {
		case owner == "" || owner == im.Spec.Path && (im.IsNew || !im.isOwner(entry)):
		case owner == im.Spec.Path || entry.Owner == im.Spec.Name:
			continue
		default:
			if _, err := os.Stat(owner); !errors.Is(err, fs.ErrNotExist) {
				c.refusal = "managed by " + im.Host.Abbreviate(owner)
			}
		}
		im.candidates = append(im.candidates, c)
	}
	for _, name := range im.Servers {
		if !slices.Contains(names, name) {
			return fault.Usage.Errorf("no client has a server %q.%s", name, spec.DidYouMean(name, names)).WithHint("`mcpctl list` shows the configured servers")
		}
	}
	im.refuseOutOfReach()
	return nil
}

// isOwner tells the spec from an earlier one of another name, which was at the same path.
func (im *importer) isOwner(entry *inventory.Entry) bool {
	return entry.Owner == im.Spec.Name || entry.Owner == im.Spec.Path || entry.Scope == spec.Project && im.Spec.Name == ""
}

// ownerPath returns the spec that manages an entry, or "".
func ownerPath(entry *inventory.Entry, records *plan.Records) string {
	for _, l := range records.Ledgers.All() {
		if path := l.Specs[entry.Owner]; entry.Managed && path != "" {
			return path
		}
	}
	return entry.Owner
}

func (im *importer) refuseOutOfReach() {
	scope := im.Spec.Scope
	if im.IsNew {
		has := func(scope spec.Scope) bool {
			return slices.ContainsFunc(im.accepted(), func(c *candidate) bool { return c.Scope == scope })
		}
		if im.Header.Scope == "" && !has(spec.User) && has(spec.Project) {
			im.Header.Scope = spec.Project
		} else if im.Header.Scope == "" {
			im.Header.Scope = spec.User
		}
		scope = im.Header.Scope
	}
	targets, files := map[string]spec.Target{}, map[string][]string{}
	for _, target := range im.Spec.Targets {
		targets[target.ID], files[target.ID] = target, plan.Paths(target, im.Host, im.Spec.Dir)
	}
	for _, c := range im.accepted() {
		target, isTarget := targets[c.Client]
		if !isTarget {
			target = spec.Target{ID: c.Client, Type: c.Provider.ID, Scope: scope}
		}
		if _, known := files[c.Client]; !known {
			files[c.Client] = plan.Paths(target, im.Host, im.Spec.Dir)
		}
		switch {
		case c.Scope != target.Scope:
			c.refusal = fmt.Sprintf("in the %s scope, which needs a spec of its own: see --scope and -f", c.Scope)
		case !slices.Contains(files[c.Client], c.File):
			c.refusal = "in a file that the spec does not target"
		case !isTarget && len(targets) > 0 && len(im.Options.Clients) == 0:
			c.refusal = "not one of the spec's clients; `mcpctl import --client " + c.Client + "` adds it"
		}
	}
}

// rename gives each entry a valid name that its client does not use yet, and refuses a name
// that a client has in several files, whose fields it mixes.
func (im *importer) rename(entries []inventory.Entry) {
	type place struct {
		client, name string
		scope        spec.Scope
	}
	used := make(map[place]int, len(entries))
	for _, entry := range entries {
		used[place{entry.Client, entry.Server, entry.Scope}]++
	}
	for _, c := range im.accepted() {
		if used[place{c.Client, c.Server, c.Scope}] > 1 {
			c.refusal = "spread over several files; keep it in one"
		}
		if spec.IsServerName(c.name) {
			continue
		}
		c.name = author.ServerName(c.Server)
		for n := 2; used[place{c.Client, c.name, c.Scope}] > 0; n++ {
			c.name = fmt.Sprintf("%s-%d", author.ServerName(c.Server), n)
		}
		used[place{c.Client, c.name, c.Scope}]++
	}
}
