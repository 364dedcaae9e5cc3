// Package savedplan is the file of `plan --out`. It holds no entry, as an entry may hold a
// secret: only what it takes to make the plan again, and digests to prove that it is the same.
package savedplan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/apply"
	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/mask"
	"mcpctl/internal/safefile"
	"mcpctl/internal/state"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
	"mcpctl/spec"
)

// Invalid is the code of a file that is no saved plan, or cannot become one.
const Invalid fault.Code = "plan_file_invalid"

const (
	formatVersion = 1
	maxSize       = 256 << 20
	kind          = "mcpctl plan"
)

// File is a saved plan.
type File struct {
	Kind          string `json:"kind"`
	FormatVersion int    `json:"format_version"`

	Spec     string   `json:"spec"`
	Vars     []string `json:"vars,omitempty"`
	VarFiles []string `json:"var_files,omitempty"`
	// Withheld names the variables that look like secrets, and so must be given again.
	Withheld []string    `json:"withheld_vars,omitempty"`
	Filter   plan.Filter `json:"filter"`

	SpecDigest  string `json:"spec_digest"`
	LockDigest  string `json:"lock_digest"`
	Fingerprint string `json:"fingerprint"`
	// Report is for people and other programs; an apply does not read it.
	Report json.RawMessage `json:"plan,omitempty"`
}

// Save writes the plan p, which was made in w with these options.
func Save(path string, w *workspace.Workspace, options workspace.Options, p *plan.Plan) (err error) {
	// A slip such as `--out mcp.hcl` must not cost a file.
	if old, err := safefile.Read(path, maxSize); len(old) > 0 && decode(old).Kind != kind || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Invalid.Errorf("%s exists and is not a saved plan", path).WithHint("give --out another name")
	}
	f := File{Kind: kind, FormatVersion: formatVersion, Spec: w.Spec.Path, Filter: p.Actual.Filter, Fingerprint: p.Fingerprint()}
	f.SpecDigest, f.LockDigest = digests(w)
	for _, assignment := range options.Vars {
		if name, text, _ := strings.Cut(assignment, "="); mask.IsSecretName(name) || mask.Text(text) != text {
			f.Withheld = append(f.Withheld, name)
		} else {
			f.Vars = append(f.Vars, assignment)
		}
	}
	for _, name := range options.VarFiles {
		if name, err = filepath.Abs(name); err != nil {
			return err
		}
		f.VarFiles = append(f.VarFiles, name)
	}
	// The report would show a withheld value wherever the spec uses it.
	if len(f.Withheld) == 0 {
		if f.Report, err = json.Marshal(p.Report()); err != nil {
			return err
		}
	}
	content, err := json.MarshalIndent(f, "", "  ")
	if err == nil {
		err = safefile.Write(path, append(content, '\n'), safefile.Private)
	}
	if err != nil {
		return apply.WriteFailed.Errorf("cannot write %s: %w", path, err).WithHint("check the folder's permissions and free space")
	}
	return nil
}

// decode leaves Kind empty if content is not a saved plan.
func decode(content []byte) (f File) {
	text, _ := spec.Source{Content: content}.Text()
	_ = json.Unmarshal(text, &f)
	return f
}

// Load reads a saved plan.
func Load(path string) (*File, error) {
	content, err := safefile.Read(path, maxSize)
	f := decode(content)
	switch {
	case err != nil:
	case f.Kind != kind:
		err = errors.New("it is not a saved plan")
	default:
		err = state.CheckVersion(f.FormatVersion, formatVersion)
	}
	if err != nil {
		return nil, Invalid.Errorf("%s: %w", path, err).WithHint("`mcpctl plan --out FILE` saves a plan; to name a spec, use -f")
	}
	return &f, nil
}

// Open loads the plan's spec, bound to its lock, provided that neither has changed.
func (f *File) Open(options workspace.Options) (*workspace.Workspace, error) {
	if named, _ := spec.Find(options.File, options.Host); options.File != "" && named != f.Spec {
		return nil, fault.Usage.Errorf("the saved plan is of %s, not of %s", f.Spec, named).WithHint("leave -f out")
	}
	for _, name := range f.Withheld {
		if !slices.ContainsFunc(options.Vars, func(assignment string) bool { return strings.HasPrefix(assignment, name+"=") }) {
			return nil, fault.Usage.Errorf("the saved plan does not hold the variable %s, which looks like a secret", name).WithHint("pass --var %s=VALUE again", name)
		}
	}
	options.File, options.Vars, options.VarFiles = f.Spec, slices.Concat(f.Vars, options.Vars), slices.Concat(f.VarFiles, options.VarFiles)
	w, err := workspace.Open(options)
	if err != nil {
		return nil, err
	}
	switch specDigest, lockDigest := digests(w); {
	case specDigest != f.SpecDigest:
		return nil, stale("the spec")
	case lockDigest != f.LockDigest:
		return nil, stale(lockfile.Name)
	}
	return w, w.Bind()
}

// Check refuses a plan that is not the saved one.
func (f *File) Check(p *plan.Plan) error {
	if p.Fingerprint() != f.Fingerprint {
		return stale("an entry, a variable or the home")
	}
	return nil
}

func stale(what string) error {
	return apply.PlanStale.Errorf("%s has changed since the plan was saved", what).WithHint("nothing was written; plan again")
}

// digests covers the lock's parts too, since the lock holds theirs.
func digests(w *workspace.Workspace) (ofSpec, ofLock string) {
	sum := sha256.New()
	for _, source := range w.Sources {
		fmt.Fprintf(sum, "%q %d\n%s", filepath.Base(source.Path), len(source.Content), source.Content)
	}
	lock, _ := lockfile.InDir(w.Spec.Dir)(lockfile.Name) // Bind reports one that cannot be read.
	return hex.EncodeToString(sum.Sum(nil)), lockfile.Sum(lock).Hex()
}
