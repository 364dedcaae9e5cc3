package providers

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"mcpctl/internal/host"
	"mcpctl/spec"
)

// Candidates returns every path where the client looks for a scope's servers, the usual one
// first. It is empty if the client has no such scope.
func (p *Provider) Candidates(scope spec.Scope, h host.Host, project string) []string {
	var paths []string
	switch {
	case scope == spec.User:
		paths = p.Files.User(h)
	case scope == spec.Project:
		for _, path := range p.Files.Project {
			paths = append(paths, filepath.Join(project, filepath.FromSlash(path)))
		}
	case p.Files.System != nil:
		for _, path := range p.Files.System(h) {
			paths = append(paths, filepath.Join(h.Root, path))
		}
	}
	return paths
}

// Locate returns the files that the client reads for a scope, or the one to create if there
// is none yet. A new entry belongs in the first.
func (p *Provider) Locate(scope spec.Scope, h host.Host, project string) []string {
	candidates := p.Candidates(scope, h, project)
	if len(candidates) <= 1 {
		return candidates
	}
	switch found := slices.DeleteFunc(slices.Clone(candidates), func(path string) bool { return !Exists(path) }); {
	case len(found) == 0:
		return candidates[:1]
	case p.Files.Merged:
		return found
	default:
		return found[:1]
	}
}

// Installed reports whether the client's own config file, folder or command exists.
func (p *Provider) Installed(h host.Host) bool {
	paths := p.Files.User(h)
	if p.Files.Folders != nil {
		paths = append(paths, p.Files.Folders(h)...)
	} else {
		for i, path := range paths {
			paths[i] = filepath.Dir(path)
		}
	}
	return slices.ContainsFunc(paths, Exists) || slices.ContainsFunc(p.Files.Commands, func(command string) bool {
		_, err := exec.LookPath(command)
		return err == nil
	})
}

// Exists reports whether anything is at path, or whether that cannot be told.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}

// inHome is Files.User for a client whose file has one place on every OS.
func inHome(path string) func(host.Host) []string {
	return func(h host.Host) []string { return []string{h.InHome(filepath.FromSlash(path))} }
}

// inFolder joins each name onto dir.
func inFolder(dir string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, filepath.FromSlash(name))
	}
	return paths
}

// matching returns the paths in dir whose names match pattern. dir is no pattern itself.
func matching(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are constants.
	return inFolder(dir, names...)
}
