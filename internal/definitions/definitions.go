// Package definitions keeps what `mcpctl run` starts. A client's entry names a definition by
// its digest, so that editing mcp.hcl changes nothing until the next apply.
package definitions

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"mcpctl/internal/fault"
	"mcpctl/internal/safefile"
	"mcpctl/internal/state"
	"mcpctl/spec"
)

// Error codes.
const (
	Missing fault.Code = "definition_missing"
	Invalid fault.Code = "definitions_invalid"
)

// The file is JSON Lines: a header with the format's version, then a Stored on each line.
const (
	fileName      = "definitions.jsonl"
	formatVersion = 1
	maxSize       = 256 << 20
)

// Stored is a server's name and definition as one line of JSON. Its digest is that of these bytes.
type Stored string

type record struct {
	Name       string           `json:"name"`
	Definition *spec.Definition `json:"definition"`
}

// Encode returns the stored form of a definition.
func Encode(name string, definition *spec.Definition) Stored {
	line, _ := json.Marshal(record{name, definition}) // It holds only strings, numbers and lists.
	return Stored(line)
}

// Digest names s.
func (s Stored) Digest() string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:16])
}

// Decode undoes Encode.
func (s Stored) Decode() (name string, definition *spec.Definition, err error) {
	decoder := json.NewDecoder(bytes.NewReader([]byte(s)))
	decoder.DisallowUnknownFields() // A newer mcpctl's setting, such as a filter, must not be skipped.
	r := record{Definition: &spec.Definition{}}
	if err := decoder.Decode(&r); err != nil || r.Definition == nil {
		return "", nil, Invalid.Errorf("a stored definition cannot be read").WithHint("upgrade mcpctl, or run `mcpctl apply` again")
	}
	return r.Name, r.Definition, nil
}

// Store is the definitions of one scope, by digest.
type Store struct {
	place state.Place
	all   map[string]Stored
	saved []byte
}

// Open reads the store of a place. A missing one is empty.
func Open(place state.Place) (*Store, error) {
	content, err := place.Read(fileName)
	store := &Store{place: place, saved: content}
	store.all, err = parse(place.Dir, content, err)
	return store, err
}

func parse(dir string, content []byte, err error) (map[string]Stored, error) {
	all := map[string]Stored{}
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	}
	header, lines, _ := bytes.Cut(bytes.TrimPrefix(content, []byte("\ufeff")), []byte("\n"))
	if err == nil {
		version := 0
		_, _ = fmt.Sscanf(string(header), `{"format_version":%d}`, &version) // CheckVersion reports the 0.
		err = state.CheckVersion(version, formatVersion)
	}
	if err != nil {
		return nil, Invalid.Errorf("%s: %w", filepath.Join(dir, fileName), err).WithHint("restore it, or delete it and run `mcpctl apply`")
	}
	// A damaged line, or a merge marker, has a digest that no entry names.
	for line := range bytes.Lines(lines) {
		if line := bytes.TrimSpace(line); bytes.HasPrefix(line, []byte("{")) {
			all[Stored(line).Digest()] = Stored(line)
		}
	}
	return all, nil
}

// Get returns the definition with that digest, or "".
func (s *Store) Get(digest string) Stored { return s.all[digest] }

// Put adds a definition, in memory.
func (s *Store) Put(definition Stored) { s.all[definition.Digest()] = definition }

// Delete drops a definition, in memory.
func (s *Store) Delete(digest string) { delete(s.all, digest) }

// Stale reports whether another process has changed the store since it was opened.
func (s *Store) Stale() bool {
	current, _ := s.place.Read(fileName)
	return !bytes.Equal(current, s.saved)
}

// Save writes the store if it has changed, and deletes it once it is empty.
func (s *Store) Save() error {
	var content []byte
	if len(s.all) > 0 {
		content = fmt.Appendf(nil, "{\"format_version\":%d}\n", formatVersion)
	}
	for _, line := range slices.Sorted(maps.Values(s.all)) {
		content = append(append(content, line...), '\n')
	}
	if bytes.Equal(content, s.saved) {
		return nil
	}
	if err := s.place.Write(fileName, content); err != nil {
		return err
	}
	s.saved = content
	return nil
}

// Load returns the definition that an entry names. stateDir is the user's state folder. A
// project's is searched for in start and the folders above it.
func Load(call Call, stateDir, start string) (*spec.Definition, error) {
	dirs := []string{stateDir}
	if call.StateDir != "" {
		dirs = []string{call.StateDir}
	}
	if call.Project {
		dirs = []string{filepath.Join(start, state.ProjectFolder)}
		for dir := start; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
			dirs = append(dirs, filepath.Join(filepath.Dir(dir), state.ProjectFolder))
		}
	}
	for _, dir := range dirs {
		content, err := safefile.Read(filepath.Join(dir, fileName), maxSize)
		all, err := parse(dir, content, err)
		if err != nil {
			return nil, err
		}
		if stored := all[call.Digest]; stored != "" {
			name, definition, err := stored.Decode()
			if err == nil && name != call.Name {
				break
			}
			if err == nil && call.Project {
				definition.Dir = filepath.Dir(dir)
			}
			return definition, err
		}
	}
	return nil, Missing.Errorf("no definition of %s with the digest %s in %s", call.Name, call.Digest, dirs[0]).
		WithHint("run `mcpctl apply`, then restart the client")
}
