// Package resolve turns a request for an npm package, a Python package or an image into an exact
// pin, and compares a pin with what its registry has today.
package resolve

import (
	"context"
	"os"
	"path/filepath"

	"mcpctl/internal/lockfile"
	"mcpctl/internal/upstream"
	"mcpctl/spec"
)

// Resolved is a package's pin.
type Resolved struct {
	// Package lacks only Tree, which is the digest of the Tree below.
	lockfile.Package
	Tree     []byte
	Warnings []string
}

// Audit is how a pin compares with its registry.
type Audit struct {
	// Broken names each pinned version that was withdrawn or has another hash now.
	Broken []Breakage
	// Wanted is the version that an upgrade would pin, and Latest the newest of all. Each is
	// empty unless it differs from the pinned one.
	Wanted, Latest string
}

// Breakage is a pinned version that can no longer be installed as it was locked.
type Breakage struct {
	Package   string
	Withdrawn bool
}

// Package resolves a request afresh.
func Package(ctx context.Context, m upstream.Machine, wanted spec.Package) (*Resolved, error) {
	request, err := lockfile.ParseRequest(wanted.Ecosystem, wanted.Request)
	if err != nil {
		return nil, err
	}
	resolved := &Resolved{Ecosystem: wanted.Ecosystem, Request: wanted.Request, Name: request.Name}
	switch wanted.Ecosystem {
	case spec.NPM:
		err = resolveNPM(ctx, m, request, resolved)
	case spec.PyPI:
		err = resolvePyPI(ctx, m, request, resolved)
	default:
		err = resolveImage(ctx, m, request, resolved)
	}
	if err != nil {
		return nil, err
	}
	complete := resolved.Package
	complete.Tree = lockfile.Sum(resolved.Tree)
	if err := complete.Validate(); err != nil {
		return nil, upstream.Failed.Errorf("%s cannot be locked: %w", wanted.Request, err)
	}
	return resolved, nil
}

// Check audits a pin and its whole tree.
func Check(ctx context.Context, m upstream.Machine, pkg lockfile.Package, tree []byte) (*Audit, error) {
	request, err := lockfile.ParseRequest(pkg.Ecosystem, pkg.Request)
	if err != nil {
		return nil, err
	}
	audit := &Audit{}
	switch pkg.Ecosystem {
	case spec.NPM:
		err = auditNPM(ctx, m, request, pkg, tree, audit)
	case spec.PyPI:
		err = auditPyPI(ctx, m, request, pkg, tree, audit)
	default:
		err = auditImage(ctx, m, request, pkg, audit)
	}
	if audit.Wanted == pkg.Version {
		audit.Wanted = ""
	}
	if audit.Latest == pkg.Version {
		audit.Latest = ""
	}
	return audit, err
}

// inScratch runs work in a temporary folder that holds the files.
func inScratch(files map[string][]byte, work func(dir string) error) error {
	dir, err := os.MkdirTemp("", "mcpctl-resolve-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return work(dir)
}
