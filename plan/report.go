package plan

import (
	"errors"
	"fmt"
	"path/filepath"

	"mcpctl/internal/fault"
	"mcpctl/internal/mask"
	"mcpctl/internal/parallel"
	"mcpctl/internal/toolsdiff"
	"mcpctl/internal/value"
	"mcpctl/spec"
)

// FormatVersion is that of every JSON result.
const FormatVersion = 1

// Report is a plan as it may be shown: `plan --json`. The text and Markdown forms are drawn from it.
type Report struct {
	FormatVersion int       `json:"format_version"`
	Changed       bool      `json:"changed"`
	Changes       []Change  `json:"changes"`
	Failures      []Failure `json:"failures"`
	Warnings      []Warning `json:"warnings,omitempty"`
	// Adopted lists the entries that are already right, and become managed.
	Adopted []Adoption `json:"adopted,omitempty"`
	// Base is the git ref that a review compares with, and Tools how the locked tools differ from it.
	Base  string           `json:"base,omitempty"`
	Tools []toolsdiff.Diff `json:"tools,omitempty"`
	// Next says what each changed client needs after an apply.
	Next []NextStep `json:"next,omitempty"`
	// Catalog is set if code mode is among the targets.
	Catalog *CatalogSize `json:"codemode,omitempty"`
}

// Kind is what a Change is about.
type Kind string

// The kinds.
const (
	KindServer Kind = "server"
	KindFile   Kind = "file"
	KindLink   Kind = "link"
	// KindBlock is a part of a spec other than a server, in a review.
	KindBlock Kind = "block"
)

// Change is one difference. Whatever may be a plaintext secret in it is masked.
type Change struct {
	Client string     `json:"client"`
	Scope  spec.Scope `json:"scope"`
	File   string     `json:"file"`
	Server string     `json:"server,omitempty"`
	Kind   Kind       `json:"kind"`
	Action Action     `json:"action"`
	Reason Reason     `json:"reason"`
	Before Masked     `json:"before"`
	After  Masked     `json:"after"`
	// Note is the change in a few words.
	Note string `json:"note,omitempty"`
	// Bridged says why the entry goes through `mcpctl run`, if it does.
	Bridged string `json:"bridged,omitempty"`
	// Fields are the differences within a replaced entry, including those that masking hides.
	Fields []FieldChange `json:"fields,omitempty"`
}

// Masked is a value that can only be shown without its secrets. They are looked for when it is
// shown, which only JSON does. The zero value is null.
type Masked struct {
	value *value.Value
	// harmless is set for what mcpctl itself says of a file.
	harmless bool
}

// Mask wraps v, which may be nil.
func Mask(v *value.Value) Masked { return Masked{value: v} }

// MarshalJSON implements json.Marshaler.
func (m Masked) MarshalJSON() ([]byte, error) {
	switch {
	case m.value == nil:
		return []byte("null"), nil
	case m.harmless:
		return m.value.MarshalJSON()
	default:
		return mask.Entry(*m.value).MarshalJSON()
	}
}

// Failure is a target, or one server in it, that cannot be done. Without a client it is the whole command's.
type Failure struct {
	Client string     `json:"client,omitempty"`
	File   string     `json:"file,omitempty"`
	Server string     `json:"server,omitempty"`
	Code   fault.Code `json:"code"`
	Error  string     `json:"error"`
	Hint   string     `json:"hint"`
	Docs   string     `json:"docs"`
	// Problems are the mistakes in a spec.
	Problems spec.Problems `json:"problems,omitempty"`
}

// NewFailure describes err.
func NewFailure(client, file, server string, err error) Failure {
	f := fault.From(err)
	problems, _ := errors.AsType[spec.Problems](err)
	return Failure{Client: client, File: file, Server: server, Code: f.Code, Error: f.Error(), Hint: f.Hint, Docs: f.Code.Docs(), Problems: problems}
}

// Warning is something that works, but perhaps not as the user expects.
type Warning struct {
	Client  string `json:"client,omitempty"`
	Server  string `json:"server,omitempty"`
	Message string `json:"message"`
}

// Adoption names an adopted entry.
type Adoption struct {
	Client string `json:"client"`
	Server string `json:"server"`
}

// NextStep is what a user must do for a client to notice its changes.
type NextStep struct {
	Client string `json:"client"`
	Do     string `json:"do"`
}

// NewReport returns a Report of no changes.
func NewReport() *Report {
	return &Report{FormatVersion: FormatVersion, Changes: []Change{}, Failures: []Failure{}}
}

// FailedReport is the report of a run that failed outright.
func FailedReport(failure Failure) *Report {
	report := NewReport()
	report.Failures = append(report.Failures, failure)
	return report
}

// Report returns p in the form that may be shown.
func (p *Plan) Report() *Report {
	r := NewReport()
	r.Changed, r.Failures, r.Warnings = p.Changed(), append(r.Failures, p.Failures...), p.Warnings
	r.Catalog = p.Catalog
	starts := make([]int, len(p.Edits)+1)
	for i, edit := range p.Edits {
		starts[i+1] = starts[i] + edit.countChanges()
	}
	r.Changes = make([]Change, starts[len(p.Edits)], starts[len(p.Edits)]+len(p.Artifacts))
	var known summaries
	parallel.Compute(len(p.Edits), func(i int) { p.describeEdit(r.Changes[starts[i]:starts[i]], p.Edits[i], &known) })
	named := map[string]bool{}
	for _, edit := range p.Edits {
		for _, step := range edit.Steps {
			if step.Adopts() {
				r.Adopted = append(r.Adopted, Adoption{edit.Target.ID, step.Server})
			} else if step.Action != None && step.Claim != nil {
				named[step.Claim.Definition] = true
			}
		}
	}
	for _, definition := range p.Definitions {
		if !named[definition.Stored.Digest()] {
			name, _, _ := definition.Stored.Decode()
			r.Changes = append(r.Changes, Change{
				Client: "mcpctl", Scope: definition.Scope, File: p.Actual.Places.Of(definition.Scope).Dir, Server: name,
				Kind: KindFile, Action: Add, Reason: Drift, Note: "the definition that `mcpctl run " + name + "` needs is missing",
			})
		}
	}
	for _, step := range p.Artifacts {
		if step.Action != None {
			r.Changes = append(r.Changes, describeArtifact(step))
		}
	}
	r.Changes = append(r.Changes, p.Refetches...)
	return r
}

func (e *Edit) countChanges() (count int) {
	if e.DropBOM {
		count++
	}
	for _, step := range e.Steps {
		if step.Action != None {
			count++
		}
	}
	return count
}

// describeEdit fills the room behind changes, which countChanges has measured.
func (p *Plan) describeEdit(changes []Change, edit *Edit, known *summaries) {
	where := Change{Client: edit.Target.ID, Scope: edit.Target.Scope, File: edit.File.Path}
	if edit.DropBOM {
		change := where
		change.Kind, change.Action, change.Reason = KindFile, Replace, Changed
		change.Note = "drop the byte order mark, which " + edit.File.Provider.ID + " cannot read"
		changes = append(changes, change)
	}
	for _, step := range edit.Steps {
		if step.Action == None {
			continue
		}
		change := where
		change.Server, change.Kind, change.Action, change.Reason = step.Server, KindServer, step.Action, step.Reason
		change.Note, change.Bridged = edit.withSignOut(note(step, known), step), step.Bridged
		if p.Destroys {
			change.Note = ""
		}
		change.Before, change.After = Mask(step.Before), Mask(step.After)
		if step.Action == Replace {
			change.Fields = p.differences(edit, step)
		}
		changes = append(changes, change)
	}
}

// differences compares the definitions behind two `mcpctl run` entries, whose digests say nothing.
func (p *Plan) differences(edit *Edit, step Step) []FieldChange {
	if before, ok := edit.File.Provider.Decode(step.Before.Fields); ok && step.Bridged != "" {
		if old := p.Actual.Behind(&before.Definition); old != nil {
			if fields := Diff(Describe(old).Value(), Describe(step.Definition).Value()); len(fields) > 0 {
				return fields
			}
		}
	}
	return Diff(*step.Before, *step.After)
}

func note(step Step, known *summaries) string {
	switch {
	case step.Reason == RolledBack && step.Action == Remove:
		return "it was not there before"
	case step.Reason == RolledBack:
		return "as it was before"
	case step.Reason == Drift && step.Action == Add:
		return "removed by hand since the last apply"
	case step.Reason == Drift:
		return "edited by hand since the last apply"
	case step.Reason == Takeover && step.Action == Remove:
		return "takeover: the client would mix this entry into the managed one; it is kept in history"
	case step.Reason == Takeover:
		return "takeover: replaces an entry that this spec did not write; it is kept in history"
	case step.Reason == Undeclared && step.Was == nil:
		return "not in " + spec.FileName + ", and the client is exclusive; it is kept in history"
	case step.Reason == Undeclared:
		return "no longer in " + spec.FileName
	case step.Action == Replace:
		return "changed in " + spec.FileName
	default:
		return known.of(step.Definition)
	}
}

func describeArtifact(step ArtifactStep) Change {
	change := Change{
		Client: step.Client, Scope: step.Scope, File: step.Path, Server: step.Server,
		Kind: KindFile, Action: step.Action, Reason: step.Reason,
	}
	describe := func(body Body) Masked {
		fact := value.Field{Key: "bytes", Value: value.Int(int64(len(body.Content)))}
		if body.Link != "" {
			change.Kind, fact = KindLink, value.Field{Key: "target", Value: value.String(body.Link)}
		}
		return Masked{value: new(value.Map{fact}.Value()), harmless: true}
	}
	if step.Before != nil {
		change.Before = describe(*step.Before)
	}
	if step.Action != Remove {
		change.After = describe(step.Body)
	}
	if step.Reason == Drift {
		change.Note = "changed by hand since the last apply"
	} else if change.Kind == KindLink && step.Server != "" {
		change.Note = fmt.Sprintf("link to %s in %s", filepath.Base(step.Path), step.Server)
	}
	return change
}

// NextSteps says what each client that p changes needs afterwards.
func (p *Plan) NextSteps() []NextStep {
	var steps []NextStep
	for _, edit := range p.Edits {
		provider := edit.File.Provider
		if !edit.Writes() || len(steps) > 0 && steps[len(steps)-1].Client == edit.Target.ID {
			continue
		}
		step := NextStep{edit.Target.ID, provider.Reload}
		for _, s := range edit.Steps {
			if edit.Target.Scope == spec.Project && provider.Approve != "" && (s.Action == Add || s.Action == Replace) {
				step.Do = provider.Reload + "; " + provider.Approve
			}
		}
		steps = append(steps, step)
	}
	return steps
}
