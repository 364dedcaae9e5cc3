package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcpctl/internal/definitions"
	"mcpctl/internal/parallel"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

// group is the entries of one name.
type group struct {
	name    string
	members []*candidate
	// server is nil if the spec already has a block of this name.
	server *spec.Server
}

// declare writes the accepted entries into the draft. It refuses those that would not come out
// of it as they went in; its result then does not count.
func (im *importer) declare() (*Result, error) {
	result, groups := NewResult(im.Spec.Path), im.groups()
	for _, g := range groups {
		agreeOnTransport(g.members)
		if kind := im.Kind(g.name); kind == "" {
			im.merge(g)
		} else {
			im.match(g, kind)
		}
	}
	accepted := im.accepted()
	encoder := &plan.Encoder{Host: im.Host, Program: sync.OnceValues(definitions.Program)}
	parallel.Compute(len(accepted), func(i int) { accepted[i].refusal = accepted[i].preview(encoder) })

	blocks := im.layOut(groups, result)
	result.append(im.Editor, blocks)
	if err := im.Check(); err != nil {
		for _, c := range accepted {
			if c.refusal == "" {
				c.refusal = invalidity(im.Try(c.server))
			}
		}
		return nil, err
	}
	parallel.Compute(len(groups), func(i int) { im.verify(groups[i]) })
	return result, nil
}

// verify refuses the entries that their new block does not give back.
func (im *importer) verify(g *group) {
	for _, c := range g.members {
		if c.refusal != "" || g.server == nil {
			continue
		}
		if got := im.received(g.name, c.Client); got == nil {
			c.refusal = "the client's role would leave it out"
		} else if !got.Equal(&c.server.Definition) {
			c.refusal = "a block could not say it exactly"
		}
	}
}

// invalidity gives the first of a spec's problems, without its source.
func invalidity(err error) string {
	if problems, found := errors.AsType[spec.Problems](err); found {
		return strings.ToLower(problems[0].Summary) + ": " + problems[0].Detail
	}
	return ""
}

func (im *importer) groups() []*group {
	var groups []*group
	byName := map[string]*group{}
	for _, c := range im.accepted() {
		if byName[c.name] == nil {
			byName[c.name] = &group{name: c.name}
			groups = append(groups, byName[c.name])
		}
		byName[c.name].members = append(byName[c.name].members, c)
	}
	return groups
}

// received returns a server as the spec gives it to a client, or nil.
func (im *importer) received(name, client string) *spec.Server {
	target := spec.Target{ID: client, Type: client}
	if i := slices.IndexFunc(im.Spec.Targets, func(t spec.Target) bool { return t.ID == client }); i >= 0 {
		target = im.Spec.Targets[i]
	}
	if server := im.Spec.Server(name); server != nil {
		return im.Spec.ServerFor(server, target)
	}
	return nil
}

// match accepts the entries that a block of the spec already describes. The block stays as it is.
func (im *importer) match(g *group, kind string) {
	for _, c := range g.members {
		if c.server = im.received(g.name, c.Client); c.server == nil {
			c.refusal = fmt.Sprintf("the spec has a %s of that name, but not for this client", kind)
			continue
		}
		// The settings that the block leaves out stay the client's own.
		declared, own := im.Vault.Reveal(&c.server.Definition), c.plain
		if declared.Timeout == 0 {
			own.Timeout = 0
		}
		if !declared.Tools.Restricts() {
			own.Tools = spec.Tools{}
		}
		if declared.OAuth == nil {
			own.OAuth = nil
		}
		if c.findsTransport() && declared.Transport != spec.WebSocket {
			own.Transport = declared.Transport
		}
		if !declared.Equal(&own) {
			c.refusal = "the spec has a different server of that name"
		}
	}
}

// agreeOnTransport lets a client that finds the transport by itself follow one that names it.
func agreeOnTransport(members []*candidate) {
	var named []*candidate
	for _, c := range members {
		if len(c.plain.URL) > 0 && !c.findsTransport() {
			named = append(named, c)
		}
	}
	for _, c := range members {
		if i := slices.IndexFunc(named, func(other *candidate) bool { return other.plain.URL.Equal(c.plain.URL) }); i >= 0 && c.findsTransport() {
			c.plain.Transport = named[i].plain.Transport
		}
	}
}

// merge makes one server of a group: the most common form, and an override for each other.
func (im *importer) merge(g *group) {
	type variant struct {
		plain  *spec.Definition
		server *spec.Server
		count  int
	}
	var variants []*variant
	for _, c := range g.members {
		i := slices.IndexFunc(variants, func(v *variant) bool { return v.plain.Equal(&c.plain) })
		if i < 0 {
			server, err := im.Conceal(&spec.Server{Name: g.name, Definition: c.plain, Enabled: true, Launch: spec.Auto})
			if err != nil {
				c.refusal = err.Error()
				continue
			}
			i, variants = len(variants), append(variants, &variant{plain: &c.plain, server: server})
		}
		// A block's oauth cannot be overridden with nothing, so the block is one without.
		if c.server = variants[i].server; c.server.OAuth == nil {
			variants[i].count++
		} else if _, err := c.Provider.Encode(&c.server.Definition); err == nil {
			// The client stays signed in, as it would not through `mcpctl run`.
			c.server = new(*c.server)
			c.server.Launch = spec.Direct
		}
	}
	if len(variants) == 0 {
		return
	}
	base := slices.MaxFunc(variants, func(a, b *variant) int { return a.count - b.count }).server
	g.server = new(*base)
	g.server.Overrides = map[string]*spec.Server{}
	for _, c := range g.members {
		if c.refusal == "" && c.server != base {
			g.server.Overrides[c.Client] = c.server
		}
	}
}

// layOut makes the clients of the accepted entries targets, and returns the new server blocks.
func (im *importer) layOut(groups []*group, result *Result) []spec.Block {
	var servers []*spec.Server
	var clients []string
	for _, c := range im.accepted() {
		if !slices.Contains(clients, c.Client) {
			clients = append(clients, c.Client)
		}
	}
	targets := im.TargetIDs()
	if im.IsNew {
		targets = im.start(clients)
	} else if added := im.Target(clients); len(added) > 0 {
		targets = append(targets, added...)
		if slices.ContainsFunc(im.Spec.Servers, func(s *spec.Server) bool { return s.Clients == nil }) {
			result.warn("", "`mcpctl apply` now also gives the spec's other servers to %s", strings.Join(added, ", "))
		}
	}
	for _, g := range groups {
		var holders []string
		for _, c := range g.members {
			if c.refusal == "" {
				holders = append(holders, c.Client)
			}
		}
		if len(holders) == 0 {
			continue
		}
		result.Servers = append(result.Servers, Server{g.name, holders, g.server == nil})
		if g.server == nil {
			continue
		}
		if len(holders) < len(targets) {
			g.server.Clients = holders
		}
		servers = append(servers, g.server)
	}
	blocks := make([]spec.Block, len(servers))
	parallel.Compute(len(servers), func(i int) { blocks[i] = im.Writer().Server(servers[i]) })
	return blocks
}

// start begins a new spec, and returns its targets.
func (im *importer) start(holders []string) (targets []string) {
	header := im.Header
	header.Example = len(holders) == 0
	for _, p := range providers.All() {
		if slices.Contains(holders, p.ID) || slices.Contains(im.Options.Clients, p.ID) {
			targets = append(targets, p.ID)
		}
	}
	if header.Clients = spec.List(targets...); len(targets) == 0 {
		header.Clients = "detected()"
	}
	im.Start(header)
	return targets
}
