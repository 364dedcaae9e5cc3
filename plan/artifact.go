package plan

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"mcpctl/internal/clientfile"
	"mcpctl/internal/ledger"
	"mcpctl/internal/parallel"
	"mcpctl/internal/safefile"
	"mcpctl/spec"
)

// Artifact is a whole file or a link that a spec wants, such as generated code or a plugin's
// skill. Unlike an entry, it never displaces what somebody else put at its path.
type Artifact struct {
	// Client is the target that it belongs to, and Server the block that it comes from.
	Client, Server string
	// Scope picks its ledger. A project's may not lie outside the project.
	Scope spec.Scope
	Path  string
	Body
	// Seed marks a file that is written once, and is the user's to change or delete from then on.
	Seed bool
	// Keep leaves it as it is, because what it should hold could not be worked out.
	Keep bool
}

// seeded stands in a ledger for the digest of a Seed. No content has it, so the file is never removed.
const seeded = "seeded"

// Body is a link's target, or else a file's content.
type Body struct {
	Link    string
	Content []byte
}

// Digest names b in a ledger.
func (b Body) Digest() string {
	if b.Link != "" {
		return "link " + ledger.Digest([]byte(b.Link))
	}
	// git may check a generated file out with CRLF.
	return ledger.Digest(bytesWithoutCR(b.Content))
}

func bytesWithoutCR(content []byte) []byte {
	if !slices.Contains(content, '\r') {
		return content
	}
	return slices.DeleteFunc(slices.Clone(content), func(c byte) bool { return c == '\r' })
}

// ArtifactStep is the work on one artifact.
type ArtifactStep struct {
	Artifact
	Action Action
	Reason Reason
	Ledger *ledger.Ledger
	// Before is nil if nothing is at the path.
	Before *Body
	// Was and Claim are the ledger's record before and after, or nil.
	Was, Claim *ledger.Artifact
}

// artifactSite is a path that the spec wants or a ledger names, with what is there.
type artifactSite struct {
	Artifact
	wanted bool
	ledger *ledger.Ledger
	found  *Body
	err    error
}

// ReadBody returns what is at path without following a link there, or nil if nothing is.
func ReadBody(path string) (*Body, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, clientfile.Unreadable.Errorf("%w", err).WithHint("check the folder's owner and permissions")
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return &Body{Link: target}, err
	case !info.Mode().IsRegular():
		return nil, inTheWay(path)
	}
	content, _, err := clientfile.Content(path)
	return &Body{Content: content}, err
}

func inTheWay(path string) error {
	return FileInTheWay.Errorf("%s exists, and mcpctl did not put it there", path).WithHint("move it away if mcpctl should manage that path")
}

func (a *Actual) observeArtifacts(wanted []Artifact) {
	declared := make(map[string]bool, len(wanted))
	for _, artifact := range wanted {
		if declared[artifact.Path] {
			continue
		}
		declared[artifact.Path] = true
		l := a.Ledgers.Of(artifact.Scope)
		if artifact.Link != "" && artifact.Scope == spec.Project {
			l = a.Ledgers.User // It points into this machine's cache, which a clone does not share.
		}
		a.artifacts = append(a.artifacts, artifactSite{Artifact: artifact, wanted: true, ledger: l})
	}
	for _, l := range a.Ledgers.All() {
		for _, path := range slices.Sorted(maps.Keys(l.Artifacts)) {
			if record := l.Artifacts[path]; !declared[path] && a.mayPrune(l, record.Owner) {
				artifact := Artifact{Client: record.Client, Server: record.Server, Scope: l.Place.Scope, Path: path}
				a.artifacts = append(a.artifacts, artifactSite{Artifact: artifact, ledger: l})
			}
		}
	}
	// One server's files are of no use without those that all of its target's servers share.
	chosen := map[string]bool{}
	for _, s := range a.artifacts {
		chosen[s.Client] = chosen[s.Client] || a.Filter.hasServer(s.Server)
	}
	a.artifacts = slices.DeleteFunc(a.artifacts, func(s artifactSite) bool {
		needed := s.wanted && s.Server == "" && chosen[s.Client]
		return s.Keep || !a.Filter.hasClient(s.Client) || !a.Filter.hasServer(s.Server) && !needed
	})
	a.readArtifacts()
}

func (a *Actual) readArtifacts() {
	folders := map[string]error{}
	for i, s := range a.artifacts {
		if s.Scope != spec.Project {
			continue
		}
		folder := filepath.Dir(s.Path)
		if _, checked := folders[folder]; !checked {
			resolved, err := safefile.Resolve(folder)
			if err != nil || !a.Places.Project.Contains(folder, resolved) {
				err = FileInTheWay.Errorf("%s leads out of the project", folder).WithHint("replace the link with a folder")
			}
			folders[folder] = err
		}
		a.artifacts[i].err = folders[folder]
	}
	parallel.Compute(len(a.artifacts), func(i int) {
		if s := &a.artifacts[i]; s.err == nil {
			s.found, s.err = ReadBody(s.Path)
		}
	})
}

func (b *builder) planArtifacts(p *Plan) {
	working := map[string]bool{}
	for _, s := range b.artifacts {
		step, err := b.planArtifact(s)
		if err != nil {
			p.Failures = append(p.Failures, NewFailure(s.Client, s.Path, s.Server, err))
			continue
		}
		working[s.Client] = true
		if step != nil {
			p.Artifacts = append(p.Artifacts, *step)
		}
	}
	p.Working += len(working)
}

func (b *builder) planArtifact(s artifactSite) (*ArtifactStep, error) {
	step := &ArtifactStep{Artifact: s.Artifact, Ledger: s.ledger, Before: s.found}
	found, mine := "", false
	if s.found != nil {
		found = s.found.Digest()
	}
	record, recorded := s.ledger.Artifacts[s.Path]
	if recorded {
		step.Was, mine = &record, b.owns(s.ledger, record.Owner)
	}
	intact := recorded && found != "" && (found == record.Digest || found == record.Next)

	if !s.wanted || b.destroy {
		// What has been changed since is the user's now, and is only forgotten.
		if step.Reason = Undeclared; intact {
			step.Action = Remove
		}
		if !mine {
			return nil, nil
		}
		return step, nil
	}
	if s.Seed && (record.Digest == seeded || s.err != nil) {
		return nil, nil //nolint:nilerr // Whatever stands in a seed's place is the user's.
	}
	if s.err != nil {
		return nil, s.err
	}
	claim := ledger.Artifact{Owner: b.Owner(s.ledger), Client: s.Client, Server: s.Server, Digest: s.Digest(), Folders: record.Folders}
	foreign := recorded && !mine && !b.gone[record.Owner]
	step.Claim = &claim
	switch {
	case s.Seed && s.found == nil:
		claim.Digest, step.Action, step.Reason = seeded, Add, Declared
	case s.Seed:
		claim.Digest = seeded
	case found == claim.Digest && (foreign || record == claim):
		return nil, nil
	case found == claim.Digest:
	case s.found == nil && mine:
		step.Action, step.Reason = Add, Drift
	case s.found == nil:
		step.Action, step.Reason = Add, Declared
	case intact && !foreign:
		step.Action, step.Reason = Replace, Changed
	case mine && record.Digest != "" && s.Link == "" && s.found.Link == "":
		step.Action, step.Reason = Replace, Drift
	default:
		return nil, inTheWay(s.Path)
	}
	return step, nil
}
