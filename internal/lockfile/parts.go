package lockfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpctl/spec"
)

// Digest is "sha256:" and 64 hex digits.
type Digest string

// Sum returns the digest of exactly these bytes.
func Sum(content []byte) Digest {
	sum := sha256.Sum256(content)
	return Digest("sha256:" + hex.EncodeToString(sum[:]))
}

// Valid reports whether d has the right form, which also makes it safe in a path.
func (d Digest) Valid() bool {
	digits, ok := strings.CutPrefix(string(d), "sha256:")
	return ok && len(digits) == 2*sha256.Size && isHex(digits)
}

// Hex is d without its algorithm.
func (d Digest) Hex() string { return strings.TrimPrefix(string(d), "sha256:") }

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }

// Kind is a sort of part.
type Kind struct{ folder, extension string }

// The kinds of part.
var (
	NPMTree    = Kind{".mcpctl/trees", ".json"}
	PythonTree = Kind{".mcpctl/trees", ".txt"}
	manifests  = Kind{".mcpctl/registry", ".json"}
	snapshots  = Kind{".mcpctl/snapshots", ".json"}
)

// Part is a bulky piece of the lock: a text file that is named by its digest. So a new lock's
// parts can be written while the old lock is still whole.
type Part struct {
	Kind   Kind
	Digest Digest
}

const nameDigits = 16

// TreePart is the part that holds a package's dependency tree.
func TreePart(ecosystem spec.Ecosystem, tree Digest) Part {
	if ecosystem == spec.PyPI {
		return Part{PythonTree, tree}
	}
	return Part{NPMTree, tree}
}

// Path is slash-separated and starts at the spec's folder.
func (p Part) Path() string {
	digits := p.Digest.Hex()
	return p.Kind.folder + "/" + digits[:min(nameDigits, len(digits))] + p.Kind.extension
}

// Read returns the part's verified content.
func (p Part) Read(read ReadFile) ([]byte, error) {
	const hint = "restore it from version control, or run mcpctl lock"
	if !p.Digest.Valid() {
		return nil, Invalid.Errorf("%q is not a SHA-256 digest", p.Digest)
	}
	content, err := read(p.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Stale.Errorf("%s, which %s names, is missing", p.Path(), Name).WithHint(hint)
	}
	if err != nil {
		return nil, Invalid.Errorf("cannot read %s: %w", p.Path(), err)
	}
	if content = normalize(content); Sum(content) != p.Digest {
		return nil, Stale.Errorf("%s does not match its digest in %s", p.Path(), Name).WithHint(hint)
	}
	return content, nil
}

// normalize undoes what a checkout or an editor does to a text file.
func normalize(content []byte) []byte {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content); err == nil {
		content = decoded
	}
	if bytes.IndexByte(content, '\r') >= 0 {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	}
	trimmed := bytes.TrimRight(content, "\r\n")
	if len(content) == len(trimmed)+1 && content[len(trimmed)] == '\n' {
		return content
	}
	return append(bytes.Clone(trimmed), '\n')
}

// parts lists every part that the tables name.
func (t Tables) parts() []Part {
	var parts []Part
	for _, pkg := range t.Packages {
		if pkg.Ecosystem != spec.OCI {
			parts = append(parts, TreePart(pkg.Ecosystem, pkg.Tree))
		}
	}
	for _, listing := range t.Listings {
		parts = append(parts, Part{manifests, listing.Manifest})
	}
	for _, recorded := range t.Snapshots {
		parts = append(parts, Part{snapshots, recorded.Digest})
	}
	return parts
}

// addedParts holds the parts that are not on disk yet, by path. A lock shares it with its clones.
type addedParts struct{ sync.Map }

// Add keeps a part for Save, which writes it if a table names it by then. It may be called
// concurrently, like every method that leaves the tables alone.
func (l *Lock) Add(kind Kind, content []byte) Digest {
	content = normalize(content)
	part := Part{kind, Sum(content)}
	l.added.Store(part.Path(), content)
	return part.Digest
}

// ReadFile is a ReadFile that also finds the parts that were added.
func (l *Lock) ReadFile(name string) ([]byte, error) {
	if content, ok := l.added.Load(name); ok {
		return content.([]byte), nil
	}
	return l.read(name)
}

// Tree returns the dependency tree of an npm or Python package.
func (l *Lock) Tree(pkg Package) ([]byte, error) {
	return TreePart(pkg.Ecosystem, pkg.Tree).Read(l.ReadFile)
}
