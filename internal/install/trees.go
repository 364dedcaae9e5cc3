package install

import (
	"io/fs"
	"os"
	"path/filepath"

	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/safefile"
	"mcpctl/spec"
)

// Keep copies a bound package's tree into the cache, so that it can be installed later whatever
// becomes of the spec's folder. It may be called for another user's cache, or for the system's.
func (c Cache) Keep(pkg spec.Package, source Source, mode fs.FileMode) error {
	noteReferrer(c.folder(pkg), pkg, source, mode)
	_, err := c.tree(pkg, source, mode)
	return err
}

// System is the cache in the system's state folder. It holds only trees, for every user to read.
func (c Cache) System() Cache {
	c.StateDir = filepath.Join(c.Host.Root, c.Host.SystemStateDir())
	return c
}

func treePart(pkg spec.Package) lockfile.Part {
	return lockfile.TreePart(pkg.Ecosystem, lockfile.Digest(pkg.Tree))
}

// noteReferrer records which lock has the tree. Without the note the package still starts, and at
// worst is installed again later.
func noteReferrer(folder string, pkg spec.Package, source Source, mode fs.FileMode) {
	note := filepath.Join(folder, referrerPrefix+lockfile.Sum([]byte(source.SpecDir)).Hex()[:16])
	if _, err := os.Stat(note); err != nil && source.SpecDir != "" {
		_ = safefile.Write(note, []byte(filepath.Join(source.SpecDir, treePart(pkg).Path())), mode)
	}
}

// tree returns the verified tree, and leaves a copy in the cache.
func (c Cache) tree(pkg spec.Package, source Source, mode fs.FileMode) ([]byte, error) {
	content, err := c.keptTree(pkg)
	if err == nil {
		return content, nil
	}
	if content, err = c.System().keptTree(pkg); err != nil && source.Read != nil {
		content, err = treePart(pkg).Read(source.Read)
	}
	if err != nil && source.SpecDir != "" {
		content, err = treePart(pkg).Read(lockfile.InDir(source.SpecDir))
	}
	if err != nil {
		return nil, fault.From(err).WithHint("run mcpctl lock and mcpctl apply")
	}
	return content, safefile.Write(filepath.Join(c.folder(pkg), treeFile), content, mode)
}

func (c Cache) keptTree(pkg spec.Package) ([]byte, error) {
	return treePart(pkg).Read(func(string) ([]byte, error) {
		return safefile.Read(filepath.Join(c.folder(pkg), treeFile), maxTreeSize)
	})
}
