// Package importer turns the servers that clients hold, or that a snippet describes, into
// blocks of a spec. What it cannot carry over exactly, it names and leaves alone.
package importer

import (
	"context"
	"fmt"
	"slices"

	"mcpctl/apply"
	"mcpctl/internal/author"
	"mcpctl/internal/fault"
	"mcpctl/internal/inventory"
	"mcpctl/internal/memory"
	"mcpctl/internal/parallel"
	"mcpctl/internal/value"
	"mcpctl/plan"
	"mcpctl/spec"
)

// Options limit an import.
type Options struct {
	// Clients are added to the spec's targets. Empty means its targets, or every client if it has none.
	Clients []string
	Servers []string
	// Header starts a new spec. Its clients are Clients, or else those with entries; an unset Scope follows the entries too.
	Header author.Header
}

// Result is what an import did. Its JSON form holds no value of any entry.
type Result struct {
	FormatVersion int            `json:"format_version"`
	File          string         `json:"file"`
	Changed       bool           `json:"changed"`
	Servers       []Server       `json:"servers"`
	Secrets       []*spec.Secret `json:"secrets"`
	Skipped       []Skipped      `json:"skipped"`
	// Rewrites counts the entries that the next apply writes in another form.
	Rewrites int `json:"rewrites"`
	// HCL is the blocks that were added.
	HCL      string         `json:"hcl"`
	Warnings []plan.Warning `json:"warnings,omitempty"`
	Failures []plan.Failure `json:"failures"`

	// Read counts the files that could be read.
	Read int `json:"-"`
	// held is the entries to adopt, by file.
	held map[string]value.Map
}

// Server is one imported server.
type Server struct {
	Name    string   `json:"name"`
	Clients []string `json:"clients"`
	// Declared is set if the spec already had it.
	Declared bool `json:"already_declared,omitempty"`
}

// Skipped is an entry that stays unmanaged.
type Skipped struct {
	Client string `json:"client,omitempty"`
	File   string `json:"file"`
	Server string `json:"server"`
	Reason string `json:"reason"`
}

// NewResult returns the result of importing nothing.
func NewResult(file string) *Result {
	return &Result{FormatVersion: plan.FormatVersion, File: file, Servers: []Server{}, Secrets: []*spec.Secret{}, Skipped: []Skipped{}, Failures: []plan.Failure{}}
}

func (r *Result) warn(server, format string, args ...any) {
	if warning := (plan.Warning{Server: server, Message: fmt.Sprintf(format, args...)}); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

// append adds the vault's secrets and then blocks to the draft.
func (r *Result) append(e *author.Editor, blocks []spec.Block) {
	r.Secrets = e.Vault.Added()
	blocks = append(e.Vault.Blocks(), blocks...)
	r.Changed, r.HCL = e.IsNew || len(blocks) > 0, e.Draft.Append(blocks...)
}

// candidate is one client's entry on its way into the spec.
type candidate struct {
	*inventory.Entry
	// name is the block's, which differs from the entry's if that is not valid.
	name string
	// plain is the server with its secrets, and server the same as the spec is to have it.
	plain  spec.Definition
	server *spec.Server
	// refusal says why it is not imported.
	refusal   string
	rewritten bool
	warnings  []string
}

type importer struct {
	*author.Editor
	Options
	candidates []*candidate
}

// allocatedPerEntry is about how many bytes it takes to import an entry that no other client has.
const allocatedPerEntry = 32 << 10

// FromClients adds the clients' unmanaged entries to the editor's draft, and checks it.
func FromClients(e *author.Editor, options Options) (*Result, error) {
	records, err := e.Records()
	if err != nil {
		return nil, err
	}
	if options.Clients, err = e.Clients(options.Clients); err != nil {
		return nil, err
	}
	if scope := options.Header.Scope; !e.IsNew && scope != "" && scope != e.Spec.Scope {
		return nil, fault.Usage.Errorf("%s has the %s scope", e.Spec.Path, e.Spec.Scope).WithHint("name a new spec for the %s scope with -f", scope)
	}
	found := inventory.Take(e.Spec, e.Host, records, options.Clients)
	memory.Expect(len(found.Entries) * allocatedPerEntry)
	im := &importer{Editor: e, Options: options}
	if err := im.collect(found.Entries, records); err != nil {
		return nil, err
	}
	parallel.Compute(len(im.candidates), func(i int) {
		if c := im.candidates[i]; c.refusal == "" {
			c.refusal = c.read(e.Host)
		}
	})
	im.rename(found.Entries)

	// An entry can turn out not to fit only once it is written. The rest is then written afresh.
	for {
		left := len(im.accepted())
		result, err := im.declare()
		if len(im.accepted()) == left {
			if err != nil {
				return nil, err
			}
			result.Failures, result.Read = found.Failures, found.Read
			// An empty spec would only hide that the servers could not be read.
			result.Changed = result.Changed && (left > 0 || len(found.Failures) == 0)
			im.conclude(result)
			return result, nil
		}
		if err := e.Reset(); err != nil {
			return nil, err
		}
	}
}

func (im *importer) accepted() []*candidate {
	return slices.DeleteFunc(slices.Clone(im.candidates), func(c *candidate) bool { return c.refusal != "" })
}

func (im *importer) conclude(result *Result) {
	result.held = map[string]value.Map{}
	for _, c := range im.candidates {
		if c.refusal != "" {
			result.Skipped = append(result.Skipped, Skipped{c.Client, c.File, c.Server, c.refusal + im.threat(c)})
			continue
		}
		result.Changed = true
		result.held[c.File] = append(result.held[c.File], value.Field{Key: c.Server, Value: c.Raw.Value()})
		if c.rewritten {
			result.Rewrites++
		}
		for _, warning := range c.warnings {
			result.warn(c.name, "%s", warning)
		}
	}
	result.Skipped = append(result.Skipped, im.folderServers()...)
}

// threat says so if the next apply will not leave a skipped entry alone.
func (im *importer) threat(c *candidate) string {
	server := im.Spec.Server(c.Server)
	for _, target := range im.Spec.Targets {
		if server != nil && !c.Managed && target.ID == c.Client && target.Scope == c.Scope && im.Spec.ServerFor(server, target) != nil {
			return "; `mcpctl apply` would replace it"
		}
	}
	return ""
}

// Adopts reports whether the import came from entries that the spec is now to manage.
func (r *Result) Adopts() bool { return len(r.held) > 0 }

// Adopt records the imported entries as the saved spec's. It changes no client's file.
func (r *Result) Adopt(ctx context.Context, e *author.Editor) error {
	if !r.Adopts() {
		return nil
	}
	makePlan := func() (*plan.Plan, error) {
		records, err := e.Records()
		if err != nil {
			return nil, err
		}
		return plan.BuildAdoption(plan.Observe(e.Spec, e.Host, records, nil, plan.Filter{}), r.held), nil
	}
	p, err := makePlan()
	if err != nil {
		return err
	}
	done, err := apply.Run(ctx, p, apply.Options{Command: "import", Replan: func() (*plan.Plan, error) {
		e.Reload()
		return makePlan()
	}})
	if err == nil {
		r.Failures = append(r.Failures, done.Failures...)
	}
	return err
}
