// Package state is the folders where mcpctl keeps its own records: the user's private one,
// the project's .mcpctl, which is committed, and the system's, which everyone can read.
package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/host"
	"mcpctl/internal/safefile"
	"mcpctl/spec"
)

// ProjectFolder is the name of a project's state folder.
const ProjectFolder = ".mcpctl"

const maxSize = 256 << 20

// onBuilder marks a stored path that is not in the image, but on the machine that built it.
const onBuilder = "builder:"

// Place is the state folder of one scope.
type Place struct {
	Scope spec.Scope
	Dir   string
	// base is what stored paths start from, so that a home, a project or an image can move.
	base string
	// resolvedBase is base without links. It is set for a project.
	resolvedBase string
}

// Places holds the Place of each scope.
type Places struct {
	User, Project, System Place
}

// For returns the places of a host, and of the project in that folder.
func For(h host.Host, project string) Places {
	return Places{
		User:    Place{Scope: spec.User, Dir: h.StateDir(), base: h.Home},
		Project: InProject(project),
		System:  Place{Scope: spec.System, Dir: filepath.Join(h.Root, h.SystemStateDir()), base: h.Root},
	}
}

// InProject returns the place of the project in a folder.
func InProject(project string) Place {
	resolved, err := safefile.Resolve(project)
	if err != nil {
		resolved = project
	}
	return Place{Scope: spec.Project, Dir: filepath.Join(project, ProjectFolder), base: project, resolvedBase: resolved}
}

// Of returns the place of a scope.
func (p Places) Of(scope spec.Scope) Place {
	switch scope {
	case spec.Project:
		return p.Project
	case spec.System:
		return p.System
	default:
		return p.User
	}
}

// Mode is the mode of a new file in a scope.
func Mode(scope spec.Scope) fs.FileMode {
	if scope == spec.User {
		return safefile.Private
	}
	return safefile.Shared
}

// Contains reports whether a project's records may name a path: it lies in the project, both
// as written and as resolved, and not in its .git.
func (p Place) Contains(path, resolved string) bool {
	relative, err := filepath.Rel(p.resolvedBase, resolved)
	return err == nil && filepath.IsLocal(relative) && safefile.Inside(p.base, path) &&
		!slices.ContainsFunc(strings.Split(relative, string(filepath.Separator)), func(name string) bool { return strings.EqualFold(name, ".git") })
}

// FoldersWithin limits a count of folders, from dir upward, to those below a project's top.
// The count comes from a ledger, and a project's is not trusted beyond the project.
func (p Place) FoldersWithin(dir string, count int) int {
	if p.Scope != spec.Project {
		return count
	}
	for _, top := range []string{p.base, p.resolvedBase} {
		if relative, _ := filepath.Rel(top, dir); filepath.IsLocal(relative) && relative != "." {
			return min(count, 1+strings.Count(relative, string(filepath.Separator)))
		}
	}
	return 0
}

// Portable returns path as it is stored.
func (p Place) Portable(path string) string {
	switch inside := p.base != "" && safefile.Inside(p.base, path); {
	case !inside && p.Scope == spec.System && p.base != "":
		return onBuilder + path
	case !inside:
		return path
	}
	relative, _ := filepath.Rel(p.base, path)
	switch relative = filepath.ToSlash(relative); p.Scope {
	case spec.User:
		return "~/" + relative
	case spec.System:
		return "/" + relative
	default:
		return relative
	}
}

// Absolute undoes Portable. It refuses a path that leaves a project.
func (p Place) Absolute(stored string) (string, error) {
	rest, inHome := strings.CutPrefix(stored, "~/")
	switch {
	case p.Scope == spec.System && strings.HasPrefix(stored, onBuilder):
		return stored[len(onBuilder):], nil
	case p.Scope == spec.User && inHome:
		return filepath.Join(p.base, rest), nil
	case p.Scope == spec.User && filepath.IsAbs(stored):
		return stored, nil
	case p.Scope == spec.System || p.Scope == spec.Project && filepath.IsLocal(stored):
		return filepath.Join(p.base, stored), nil
	default:
		return "", fmt.Errorf("the path %q is outside the %s's files", stored, p.Scope)
	}
}

// CheckImage refuses a system path that leads out of the image that is being built. An absolute
// link there is meant for the running image, and here names the builder's own files.
func (p Place) CheckImage(path string) error {
	if p.Scope != spec.System || p.base == "" {
		return nil
	}
	root, rootErr := safefile.Resolve(p.base)
	resolved, err := safefile.Resolve(path)
	if err = errors.Join(rootErr, err); err == nil && !safefile.Inside(root, resolved) {
		return fmt.Errorf("it leads out of the image, to %s", resolved)
	}
	return err
}

// check keeps a link in a repository or an image from leading reads and writes out of it.
func (p Place) check(path string) error {
	if p.Scope != spec.Project {
		return p.CheckImage(path)
	}
	resolved, err := safefile.Resolve(path)
	if err == nil && !p.Contains(path, resolved) {
		return errors.New("it is a link that leaves the project")
	}
	return err
}

// Read returns the content of a file in the place.
func (p Place) Read(name string) ([]byte, error) {
	path := filepath.Join(p.Dir, name)
	content, err := safefile.Read(path, maxSize)
	if err != nil {
		return nil, err
	}
	return content, p.check(path)
}

// Write replaces a file in the place. Nil content deletes it, and the folder once that is empty.
// The caller holds the state lock.
func (p Place) Write(name string, content []byte) error {
	path := filepath.Join(p.Dir, name)
	if err := p.check(path); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	safefile.Sweep(path)
	if content != nil {
		return safefile.Write(path, content, Mode(p.Scope))
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	safefile.RemoveEmptyDirs(p.Dir, 1)
	return nil
}

// CheckVersion refuses a stored format that this program does not know.
func CheckVersion(found, known int) error {
	switch {
	case found > known:
		return fmt.Errorf("a newer mcpctl wrote it (format %d); upgrade this one", found)
	case found < 1:
		return errors.New("it has no format_version")
	default:
		return nil
	}
}
