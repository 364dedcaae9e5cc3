package lockfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"mcpctl/spec"
)

// validate checks what becomes a path or an argument, as a lock may come from a stranger.
func (d document) validate() error {
	if d.Version < 1 {
		return errors.New("it has no version")
	}
	for _, key := range slices.Sorted(maps.Keys(d.Packages)) {
		if err := d.Packages[key].Validate(); err != nil {
			return fmt.Errorf("package %s: %w", key, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Plugins)) {
		if err := d.Plugins[name].Validate(); err != nil {
			return fmt.Errorf("plugin %s: %w", name, err)
		}
	}
	for _, p := range d.parts() {
		if !p.Digest.Valid() {
			return fmt.Errorf("%q is not a SHA-256 digest", p.Digest)
		}
	}
	return nil
}

// Validate checks that p is complete and is the package that its Request names.
func (p Package) Validate() error {
	request, err := ParseRequest(p.Ecosystem, p.Request)
	switch {
	case err != nil:
		return err
	case p.Ecosystem == spec.Registry || request.Name != p.Name:
		return fmt.Errorf("%q was asked for, but %q is pinned", p.Request, p.Name)
	case p.Ecosystem == spec.OCI:
		if !p.Image.Valid() || request.Image != "" && request.Image != p.Image {
			return fmt.Errorf("%q is not the digest of %q", p.Image, p.Request)
		}
	case !isWord(p.Version, ".+-_!"):
		return fmt.Errorf("%q is not a version", p.Version)
	case !isWord(p.Program, ".+-_"):
		return fmt.Errorf("%q is not a program's name", p.Program)
	case !p.Tree.Valid():
		return fmt.Errorf("%q is not a SHA-256 digest", p.Tree)
	}
	return nil
}
