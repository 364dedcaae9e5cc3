package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/lockfile"
)

// References are the trees that applied definitions name.
type References struct {
	// Live are named by an entry in some client, and Past only by history. Those keep their
	// tree, so that a rollback can install them again.
	Live, Past []lockfile.Digest
}

// Clean removes the installs that no applied definition names, no spec's lock has, and no
// running server uses. It calls references only if there is an install to decide on.
func (c Cache) Clean(references func() (References, error)) error {
	folders, _ := os.ReadDir(c.root())
	var unlocked []string
	for _, folder := range folders {
		if len(folder.Name()) == folderDigits && !inSomeLock(filepath.Join(c.root(), folder.Name())) {
			unlocked = append(unlocked, folder.Name())
		}
	}
	if len(unlocked) == 0 {
		return nil
	}
	named, err := references()
	if err != nil {
		return err
	}
	for _, name := range unlocked {
		if !holds(named.Live, name) {
			remove(filepath.Join(c.root(), name), holds(named.Past, name))
		}
	}
	return nil
}

func holds(trees []lockfile.Digest, folder string) bool {
	return slices.ContainsFunc(trees, func(tree lockfile.Digest) bool { return strings.HasPrefix(tree.Hex(), folder) })
}

func inSomeLock(folder string) bool {
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), referrerPrefix) {
			tree, _ := os.ReadFile(filepath.Join(folder, file.Name()))
			if _, err := os.Stat(string(tree)); !errors.Is(err, fs.ErrNotExist) {
				return true
			}
		}
	}
	return false
}

// remove leaves what it cannot remove for the next time.
func remove(folder string, keepTree bool) {
	use := filepath.Join(folder, useFile)
	held, err := lockFile(use, exclusiveNow)
	if err != nil {
		return
	}
	defer held.Close()
	if removeInstall(folder); keepTree {
		return
	}
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if file.Name() != useFile {
			_ = os.Remove(filepath.Join(folder, file.Name()))
		}
	}
	// Windows removes a file only once nobody has it open, which is as safe as holding its lock.
	if os.Remove(use) != nil && held.Close() == nil {
		_ = os.Remove(use)
	}
	_ = os.Remove(folder)
}
