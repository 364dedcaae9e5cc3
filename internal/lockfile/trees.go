package lockfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// NPMLock is an npm package's tree: a package-lock.json with that package as its one dependency.
type NPMLock struct {
	Name            string              `json:"name"`
	LockfileVersion int                 `json:"lockfileVersion"`
	Requires        bool                `json:"requires"`
	Packages        map[string]NPMEntry `json:"packages"`
}

// NPMEntry holds what decides an install. The rest (licenses, funding, notices) varies with the
// mirror and with npm's version, and is dropped.
type NPMEntry struct {
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
	// Resolved is set only for a git or URL dependency.
	Resolved         string                     `json:"resolved,omitempty"`
	Integrity        string                     `json:"integrity,omitempty"`
	Link             bool                       `json:"link,omitempty"`
	Optional         bool                       `json:"optional,omitempty"`
	InBundle         bool                       `json:"inBundle,omitempty"`
	HasInstallScript bool                       `json:"hasInstallScript,omitempty"`
	HasShrinkwrap    bool                       `json:"hasShrinkwrap,omitempty"`
	Bundled          json.RawMessage            `json:"bundleDependencies,omitempty"`
	OS               json.RawMessage            `json:"os,omitempty"`
	CPU              json.RawMessage            `json:"cpu,omitempty"`
	Libc             json.RawMessage            `json:"libc,omitempty"`
	Engines          json.RawMessage            `json:"engines,omitempty"`
	Bin              map[string]string          `json:"bin,omitempty"`
	Dependencies     map[string]string          `json:"dependencies,omitempty"`
	OptionalDeps     map[string]string          `json:"optionalDependencies,omitempty"`
	PeerDeps         map[string]string          `json:"peerDependencies,omitempty"`
	PeerDepsMeta     map[string]json.RawMessage `json:"peerDependenciesMeta,omitempty"`
	Accepted         map[string]string          `json:"acceptDependencies,omitempty"`
}

// NPMProject is the name of the project that depends on a locked package.
const NPMProject = "mcpctl-install"

// ParseNPMLock reads a tree, and refuses one with a package that no hash or commit pins.
func ParseNPMLock(content []byte) (*NPMLock, error) {
	var lock NPMLock
	if err := json.Unmarshal(content, &lock); err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(lock.Packages)) {
		entry := lock.Packages[path]
		_, commit, _ := strings.Cut(entry.Resolved, "#")
		switch {
		case path == "":
		case entry.Link || !strings.HasPrefix(path, "node_modules/") || strings.Contains(path, "/../") || strings.HasPrefix(entry.Resolved, "file:"):
			return nil, fmt.Errorf("%q is a local path", path)
		case entry.InBundle, entry.Integrity != "", strings.HasPrefix(entry.Resolved, "git") && len(commit) >= 40 && isHex(commit):
		case entry.Optional && entry.Version == "" && entry.Resolved == "":
			// npm's note of an optional package that it could not find.
			delete(lock.Packages, path)
		default:
			return nil, fmt.Errorf("%q has no hash", path)
		}
	}
	return &lock, nil
}

// Encode returns the tree as a package-lock.json.
func (l *NPMLock) Encode() []byte { return indented(l) }

// NPMManifest returns the package.json of a project with these dependencies.
func NPMManifest(dependencies map[string]string) []byte {
	return indented(NPMEntry{Name: NPMProject, Dependencies: dependencies})
}

func indented[Document *NPMLock | NPMEntry](document Document) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(document) // These types hold only strings and JSON that was decoded.
	return out.Bytes()
}

// Requirements is a Python package's tree: a requirements.txt with hashes, for every platform.
type Requirements struct {
	// Python is the oldest Python that the tree was resolved for, such as "3.10".
	Python string
	Pins   []Requirement
}

// Requirement is one version of one package. A package can have several, for different markers.
type Requirement struct {
	Name, Version, Marker string
	Hashes                []string
}

const pythonHeading = "# python >= "

// ParseRequirements reads a tree, or uv's output. It refuses anything but exact versions with
// hashes, so that no line can name an index or a URL.
func ParseRequirements(content []byte) (*Requirements, error) {
	var tree Requirements
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(string(content))) {
		line = strings.TrimSpace(line)
		if python, ok := strings.CutPrefix(line, pythonHeading); ok && isWord(python, ".") {
			tree.Python = python
		}
		if line == "" || line[0] == '#' {
			continue
		}
		var pin Requirement
		fields := strings.Split(line, "--hash=")
		head, marker, _ := strings.Cut(fields[0], ";")
		pin.Name, pin.Version, _ = strings.Cut(strings.TrimSpace(head), "==")
		pin.Marker = strings.TrimSpace(marker)
		if !isWord(pin.Name, "._-") || !isWord(pin.Version, ".+-_!") || !madeOf(pin.Marker, " ._-*+'\"<>=!~()") {
			return nil, errors.New("a requirement is not a name with an exact version")
		}
		for _, hash := range fields[1:] {
			if hash = strings.TrimSpace(hash); !isWord(hash, ":") {
				return nil, fmt.Errorf("%s has a malformed hash", pin.Name)
			}
			pin.Hashes = append(pin.Hashes, hash)
		}
		if slices.Sort(pin.Hashes); len(pin.Hashes) == 0 {
			return nil, fmt.Errorf("%s has no hash", pin.Name)
		}
		tree.Pins = append(tree.Pins, pin)
	}
	return &tree, nil
}

// Encode returns the tree as a requirements.txt.
func (r *Requirements) Encode() []byte {
	out := []byte(pythonHeading + r.Python + "\n")
	for _, pin := range r.Pins {
		out = append(out, pin.String()...)
		for _, hash := range pin.Hashes {
			out = append(out, " \\\n    --hash="+hash...)
		}
		out = append(out, '\n')
	}
	return out
}

// Named returns the pins of one package, whose name may have extras.
func (r *Requirements) Named(name string) []Requirement {
	name, _, _ = strings.Cut(name, "[")
	return slices.DeleteFunc(slices.Clone(r.Pins), func(pin Requirement) bool { return pin.Name != name })
}

// String is the requirement without its hashes.
func (r Requirement) String() string {
	return strings.TrimSuffix(r.Name+"=="+r.Version+" ; "+r.Marker, " ; ")
}
