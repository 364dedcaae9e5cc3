package spec

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"mcpctl/internal/host"
)

// detection is the state behind detected().
type detection struct {
	once   sync.Once
	called bool
	ids    []cty.Value
}

func listFunction(items func() []cty.Value) function.Function {
	return function.New(&function.Spec{
		Type: function.StaticReturnType(cty.List(cty.String)),
		Impl: func([]cty.Value, cty.Type) (cty.Value, error) {
			if list := items(); len(list) > 0 {
				return cty.ListVal(list), nil
			}
			return cty.ListValEmpty(cty.String), nil
		},
	})
}

func (d *decoder) declareDetected() *detection {
	state := &detection{}
	d.context.Functions["detected"] = listFunction(func() []cty.Value {
		state.once.Do(func() {
			state.called = true
			for _, id := range d.catalog.Detect() {
				state.ids = append(state.ids, cty.StringVal(id))
			}
		})
		return state.ids
	})
	return state
}

// markDetected finds the targets that the spec would not have if nothing were installed.
func (d *decoder) markDetected(s *Spec, state *detection, clients *hclsyntax.Attribute) {
	if clients == nil {
		return
	}
	bare := *d.scope
	bare.context = d.context.NewChild()
	bare.context.Functions = map[string]function.Function{"detected": listFunction(func() []cty.Value { return nil })}
	probe := &decoder{scope: &bare}
	named := probe.clientNames(probe.evaluate(hclsyntax.Attributes{"clients": clients})["clients"])
	for i, target := range s.Targets {
		s.Targets[i].Detected = slices.Contains(state.ids, cty.StringVal(target.ID)) &&
			!slices.Contains(named, target.ID) && !slices.Contains(d.labels, target.ID)
	}
}

// canonical resolves an alias such as "copilot".
func (s *scope) canonical(name string) string {
	if id, isAlias := s.catalog.Aliases[name]; isAlias {
		return id
	}
	return name
}

// clientName checks that name is a client's id or the label of a client block.
func (d *decoder) clientName(name string, where setting) string {
	name = d.canonical(name)
	if name != "" && !slices.Contains(d.catalog.IDs, name) && !slices.Contains(d.labels, name) {
		d.errorf(where.where, "Unknown client", "There is no client %q.%s", name, offer(name, slices.Concat(d.catalog.IDs, d.labels)))
	}
	return name
}

func (d *decoder) clientNames(s setting) []string {
	return listOf(d, s, func(item setting) string { return d.clientName(d.word(item), item) })
}

func (d *decoder) decodeTargets(s *Spec, clients setting, blocks, roles []*hclsyntax.Block, h host.Host) {
	for _, block := range blocks {
		label := d.canonical(block.Labels[0])
		if slices.Contains(d.labels, label) {
			d.errorf(block.DefRange(), "Duplicate block", "This is another name for %q, which already has a block.", label)
		}
		d.labels = append(d.labels, label)
	}
	var roleNames []string
	for _, role := range roles {
		roleNames = append(roleNames, role.Labels[0])
	}
	for _, id := range append(d.clientNames(clients), d.labels...) {
		if slices.ContainsFunc(s.Targets, func(t Target) bool { return t.ID == id }) {
			continue
		}
		target := Target{ID: id, Type: id, Scope: s.Scope, Driver: FileDriver}
		if i := slices.Index(d.labels, id); i >= 0 {
			d.decodeClient(&target, blocks[i], roleNames, h)
		}
		s.Targets = append(s.Targets, target)
	}
}

func (d *decoder) decodeClient(target *Target, block *hclsyntax.Block, roles []string, h host.Host) {
	all := d.flat(block, "type", "scope", "path", "role", "exclusive", "driver")
	if dialect, present := all["type"]; present {
		target.Type = d.canonical(d.word(dialect))
		if target.Type != "" && !slices.Contains(d.catalog.IDs, target.Type) {
			d.errorf(dialect.where, "Unknown client", "There is no client %q.%s", target.Type, offer(target.Type, d.catalog.IDs))
		}
	} else if !slices.Contains(d.catalog.IDs, target.ID) {
		d.errorf(block.LabelRanges[0], "Unknown client", "There is no client %q.%s For a name of your own, add type and path.",
			target.ID, DidYouMean(target.ID, d.catalog.IDs))
	}
	target.Scope = choice(d, all["scope"], target.Scope, User, Project, System)
	target.Driver = choice(d, all["driver"], FileDriver, FileDriver, CLIDriver)
	target.Exclusive = d.boolean(all["exclusive"], false)
	if path := d.word(all["path"]); path != "" {
		target.Path = h.Resolve(d.dir, path)
	}
	if target.Role = d.word(all["role"]); target.Role != "" && !slices.Contains(roles, target.Role) {
		d.errorf(all["role"].where, "Unknown role", "There is no role %q.%s", target.Role, offer(target.Role, roles))
	}
}
