package workspace

import (
	"path/filepath"

	"mcpctl/internal/lockfile"
	"mcpctl/spec"
)

// OpenStaged is OpenBound as if the spec, its mcp.d and its lock had been replaced by those in
// dir. The spec keeps its path, on which the owner of its entries and their relative paths depend.
func OpenStaged(options Options, dir string) (*Workspace, error) {
	path, err := spec.Find(options.File, options.Host)
	if err != nil {
		return nil, err
	}
	w := at(options.Host, filepath.Dir(path))
	if w.Sources, err = spec.Read(filepath.Join(dir, filepath.Base(path))); err != nil {
		return nil, err
	}
	for i, source := range w.Sources {
		name, _ := filepath.Rel(dir, source.Path) // Read has joined it onto dir.
		w.Sources[i].Path = filepath.Join(filepath.Dir(path), name)
	}
	if w.Spec, err = w.Evaluate(w.Sources, options); err != nil {
		return nil, err
	}
	w.Lock, w.plugins, err = bind(w.Spec, w.Host, lockfile.InDir(dir))
	return w, err
}
