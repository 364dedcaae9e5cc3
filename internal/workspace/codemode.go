package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"mcpctl/bridge"
	"mcpctl/internal/codemode"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/parallel"
	"mcpctl/internal/safefile"
	"mcpctl/internal/state"
	"mcpctl/plan"
	"mcpctl/spec"
)

// generated is code mode's part of a plan. It is empty without a codemode block.
type generated struct {
	artifacts []plan.Artifact
	warnings  []plan.Warning
	size      *plan.CatalogSize
}

func (w *Workspace) generate(filter plan.Filter) (generated, error) {
	if w.Spec.Codemode == nil || len(filter.Clients) > 0 && !slices.Contains(filter.Clients, codemode.Target) {
		return generated{}, nil
	}
	servers, err := w.snapshots(w.Spec.InCodemode)
	if err != nil {
		return generated{}, err
	}
	top := filepath.Join(w.Spec.Dir, w.Spec.Codemode.OutDir)
	specPath, err := w.specFrom(top)
	if err != nil {
		return generated{}, err
	}
	tree := codemode.Generate(servers, specPath)
	g := generated{artifacts: make([]plan.Artifact, len(tree.Files)), size: &tree.Size}
	for i, file := range tree.Files {
		g.artifacts[i] = plan.Artifact{
			Client: codemode.Target, Server: file.Server, Scope: spec.Project,
			Path: filepath.Join(top, file.Path), Content: file.Content, Seed: file.Seed,
		}
	}
	for _, warning := range tree.Warnings {
		g.warnings = append(g.warnings, plan.Warning{Client: codemode.Target, Server: warning.Server, Message: warning.Message})
	}
	return g, nil
}

// specFrom returns the way to the spec from where a folder really is, as Node resolves links.
func (w *Workspace) specFrom(folder string) (string, error) {
	resolved, folderErr := safefile.Resolve(folder)
	project, projectErr := safefile.Resolve(w.Spec.Dir)
	relative, err := filepath.Rel(resolved, filepath.Join(project, filepath.Base(w.Spec.Path)))
	if cmp.Or(folderErr, projectErr, err) != nil || !state.InProject(w.Spec.Dir).Contains(folder, resolved) {
		return "", plan.FileInTheWay.Errorf("out_dir %s is not a folder in the project", folder).WithHint("name a folder that is not in .git, and is no link out of the project")
	}
	return filepath.ToSlash(relative), nil
}

// snapshots returns the enabled servers that are wanted, by name, with their snapshots.
func (w *Workspace) snapshots(wanted func(*spec.Server) bool) ([]codemode.Server, error) {
	var servers []codemode.Server
	for _, s := range w.Spec.Servers {
		if s.Enabled && wanted(s) {
			servers = append(servers, codemode.Server{Name: s.Name, Policy: bridge.ToolPolicy{Allow: s.Tools.Allow, Deny: s.Tools.Deny}})
		}
	}
	slices.SortFunc(servers, func(a, b codemode.Server) int { return cmp.Compare(a.Name, b.Name) })
	errs := make([]error, len(servers))
	parallel.Compute(len(servers), func(i int) {
		var err error
		if servers[i].Snapshot, err = w.Lock.Snapshot(servers[i].Name); err != nil {
			errs[i] = fmt.Errorf("server %q: %w", servers[i].Name, err)
		}
	})
	return servers, errors.Join(errs...)
}

// SearchTools ranks the tools in the snapshots of a bound spec, or in that of the server with a
// name. A match's File is absolute, or empty outside code mode.
func (w *Workspace) SearchTools(name, query string) ([]codemode.Match, error) {
	servers, err := w.snapshots(func(s *spec.Server) bool {
		return (name == "" || name == s.Name) && (w.Spec.InCodemode(s) || s.Tools.Pin)
	})
	if err != nil {
		return nil, err
	}
	if len(servers) == 0 {
		return nil, lockfile.Stale.Errorf("there is no snapshot of tools to search").
			WithHint("put the servers in a codemode block, then run mcpctl lock")
	}
	matches := codemode.Search(servers, query)
	for i, match := range matches {
		if matches[i].File = ""; w.Spec.InCodemode(w.Spec.Server(match.Server)) {
			matches[i].File = filepath.Join(w.Spec.Dir, w.Spec.Codemode.OutDir, match.File)
		}
	}
	return matches, nil
}
