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

// Share copies a bound package's tree into the system's state folder, so that every user can
// install it, whoever can read the spec's folder.
func (c Cache) Share(pkg spec.Package, source Source) error {
	_, err := c.system().tree(pkg, source, safefile.Shared)
	return err
}

func (c Cache) system() Cache {
	c.StateDir = filepath.Join(c.Host.Root, c.Host.SystemStateDir())
	return c
}

func treePart(pkg spec.Package) lockfile.Part {
	return lockfile.TreePart(pkg.Ecosystem, lockfile.Digest(pkg.Tree))
}

// noteReferrer records which lock has the tree. Without the note the package still starts, and at
// worst is installed again later.
func noteReferrer(folder string, pkg spec.Package, source Source) {
	note := filepath.Join(folder, referrerPrefix+lockfile.Sum([]byte(source.SpecDir)).Hex()[:16])
	if _, err := os.Stat(note); err != nil && source.SpecDir != "" {
		_ = safefile.Write(note, []byte(filepath.Join(source.SpecDir, treePart(pkg).Path())), safefile.Private)
	}
}

// tree returns the verified tree, and leaves a copy in the cache.
func (c Cache) tree(pkg spec.Package, source Source, mode fs.FileMode) ([]byte, error) {
	content, err := c.keptTree(pkg)
	if err == nil {
		return content, nil
	}
	if content, err = c.system().keptTree(pkg); err != nil && source.Read != nil {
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
