// Package lockfile reads and writes mcp.lock and its parts in .mcpctl, and binds a spec to it.
// Nothing here uses the network or starts a program.
package lockfile

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/safefile"
	"mcpctl/spec"
)

// The ways in which a lock cannot be used.
const (
	Invalid fault.Code = "lock_invalid"
	TooNew  fault.Code = "lock_too_new"
	Stale   fault.Code = "lock_stale"
)

// Name is the lock's file name. It lies beside the spec.
const Name = "mcp.lock"

const (
	formatVersion = 1
	maxFileSize   = 32 << 20
	heading       = "# Written by `mcpctl lock`. Commit it together with .mcpctl/.\n\n"
)

// Tables is the content of mcp.lock. Servers are keyed by name, and an override that needs an
// entry of its own by "SERVER/OVERRIDE". A new table is a field here, a line in Clone and IsEmpty,
// and one in parts if it has files in .mcpctl.
type Tables struct {
	Packages  map[string]Package  `toml:"package,omitempty"`
	Listings  map[string]Listing  `toml:"registry,omitempty"`
	Snapshots map[string]Recorded `toml:"snapshot,omitempty"`
	Plugins   map[string]Plugin   `toml:"plugin,omitempty"`
}

// Package is a pinned npm package, Python package or image.
type Package struct {
	Ecosystem spec.Ecosystem `toml:"ecosystem"`
	Request   string         `toml:"request"`
	Name      string         `toml:"name"`
	// Version is an image's tag, and is empty for an image that was asked for by digest alone.
	Version string `toml:"version,omitempty"`
	// Hashes has one for an npm package, and one for each file of a Python package.
	Hashes  []string `toml:"hashes,multiline,omitempty"`
	Program string   `toml:"program,omitempty"`
	Tree    Digest   `toml:"tree,omitempty"`
	Image   Digest   `toml:"digest,omitempty"`
}

// Listing is a pinned entry of the MCP Registry. Its package, if one is used, is pinned under
// the same key.
type Listing struct {
	Request  string `toml:"request"`
	Name     string `toml:"name"`
	Version  string `toml:"version"`
	Manifest Digest `toml:"manifest"`
}

// Recorded names a server's Snapshot.
type Recorded struct {
	Digest Digest `toml:"digest"`
}

// Lock is a spec's lock. Its parts are read, and verified, when they are asked for.
type Lock struct {
	Tables
	read ReadFile
	// stored is mcp.lock as it was read, or nil if there was none.
	stored []byte
	added  *addedParts
}

type document struct {
	Version int `toml:"version"`
	Tables
}

// ReadFile reads a file by its slash-separated path from the spec's folder. For a missing
// file its error wraps fs.ErrNotExist.
type ReadFile func(name string) ([]byte, error)

// InDir reads from a folder on disk.
func InDir(dir string) ReadFile {
	return func(name string) ([]byte, error) {
		return safefile.Read(filepath.Join(dir, filepath.FromSlash(name)), maxFileSize)
	}
}

// Load reads mcp.lock. Without that file, the lock is empty.
func Load(read ReadFile) (*Lock, error) {
	lock := &Lock{read: read, added: &addedParts{}}
	content, err := read(Name)
	if errors.Is(err, fs.ErrNotExist) {
		return lock.Clone(), nil
	}
	if err != nil {
		return nil, Invalid.Errorf("cannot read %s: %w", Name, err)
	}
	lock.stored = content
	if lock.Tables, err = parse(normalize(content)); err != nil {
		return nil, err
	}
	return lock, nil
}

func parse(content []byte) (Tables, error) {
	const restore = "restore it from version control, or delete it and run mcpctl lock"
	var doc document
	err := toml.NewDecoder(bytes.NewReader(content)).DisallowUnknownFields().Decode(&doc)
	if err != nil {
		if line := conflictLine(content); line > 0 {
			return Tables{}, Invalid.Errorf("%s:%d: unresolved merge conflict", Name, line).
				WithHint("keep one side (git checkout --ours %s), then run mcpctl lock", Name)
		}
		// A newer format may give any other key another type.
		var head struct{ Version int }
		_ = toml.Unmarshal(content, &head)
		doc.Version = head.Version
	}
	if doc.Version > formatVersion {
		return Tables{}, TooNew.Errorf("%s has format %d, and this mcpctl reads format %d", Name, doc.Version, formatVersion).
			WithHint("upgrade mcpctl")
	}
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decodeErr.Position()
		return Tables{}, Invalid.Errorf("%s:%d: %s", Name, line, display.Line(strings.TrimPrefix(decodeErr.Error(), "toml: "))).WithHint(restore)
	}
	if err == nil {
		err = doc.validate()
	}
	if err != nil {
		return Tables{}, Invalid.Errorf("%s: %s", Name, display.Line(err.Error())).WithHint(restore)
	}
	return doc.Tables, nil
}

func conflictLine(content []byte) int {
	number := 0
	for line := range bytes.Lines(content) {
		if number++; bytes.HasPrefix(line, []byte("<<<<<<<")) || bytes.HasPrefix(line, []byte(">>>>>>>")) {
			return number
		}
	}
	return 0
}

// Clone returns a lock whose tables can be changed without changing l's. None of them is nil.
func (l *Lock) Clone() *Lock {
	clone := *l
	clone.Tables = Tables{
		Packages:  cloneTable(l.Packages),
		Listings:  cloneTable(l.Listings),
		Snapshots: cloneTable(l.Snapshots),
		Plugins:   cloneTable(l.Plugins),
	}
	return &clone
}

func cloneTable[Entry any](table map[string]Entry) map[string]Entry {
	clone := make(map[string]Entry, len(table))
	maps.Copy(clone, table)
	return clone
}

// IsEmpty reports whether nothing is pinned. An empty lock has no file.
func (t Tables) IsEmpty() bool {
	return len(t.Packages)+len(t.Listings)+len(t.Snapshots)+len(t.Plugins) == 0
}

// Encode returns mcp.lock's bytes, which depend on nothing but the tables.
func (t Tables) Encode() ([]byte, error) {
	out := bytes.NewBufferString(heading)
	err := toml.NewEncoder(out).Encode(document{formatVersion, t})
	return out.Bytes(), err
}
