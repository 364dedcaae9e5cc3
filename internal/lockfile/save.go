package lockfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/safefile"
)

// NotSaved is a lock that could not be written. The old one is still whole.
const NotSaved fault.Code = "lock_not_saved"

// Unsaved reports whether Save would change mcp.lock or write a part.
func (l *Lock) Unsaved() (bool, error) {
	_, changed, err := l.encodeIfChanged()
	return changed || len(l.missingParts()) > 0, err
}

func (l *Lock) encodeIfChanged() (content []byte, changed bool, err error) {
	if l.IsEmpty() {
		return nil, l.stored != nil, nil
	}
	content, err = l.Encode()
	return content, l.stored == nil || !bytes.Equal(content, normalize(l.stored)), err
}

// missingParts returns the added parts that a table names and the disk lacks, by path.
func (l *Lock) missingParts() map[string][]byte {
	missing := map[string][]byte{}
	for _, part := range l.parts() {
		if content, ok := l.added.Load(part.Path()); ok {
			if _, err := part.Read(l.read); err != nil {
				missing[part.Path()] = content.([]byte)
			}
		}
	}
	return missing
}

// Save writes the lock into dir, the folder that it was loaded from, and removes the parts that
// neither it nor keep names. It writes only what differs, and mcp.lock last.
func (l *Lock) Save(dir string, keep ...Part) error {
	if err := l.write(dir); err != nil {
		return NotSaved.Errorf("cannot write %s: %w", Name, err)
	}
	l.Prune(dir, keep...)
	// What a killed run had staged would be committed with the rest.
	safefile.Sweep(filepath.Join(dir, Name))
	for _, kind := range []Kind{NPMTree, manifests, snapshots} {
		safefile.SweepFolder(filepath.Join(dir, filepath.FromSlash(kind.folder)))
	}
	return nil
}

// Prune removes the parts in dir that neither the lock nor keep names.
func (l *Lock) Prune(dir string, keep ...Part) { removeParts(dir, append(l.parts(), keep...)) }

func (l *Lock) write(dir string) error {
	content, changed, err := l.encodeIfChanged()
	if err != nil {
		return err
	}
	current, err := l.read(Name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !bytes.Equal(current, l.stored) {
		return errors.New("another program changed it meanwhile")
	}
	for name, part := range l.missingParts() {
		file := filepath.Join(dir, filepath.FromSlash(name))
		// A link in a part's place came with a repository, and may lead anywhere.
		if info, err := os.Lstat(file); err == nil && !info.Mode().IsRegular() {
			if err := os.Remove(file); err != nil {
				return err
			}
		}
		if err := safefile.Write(file, part, safefile.Shared); err != nil {
			return err
		}
	}
	switch file := filepath.Join(dir, Name); {
	case !changed:
		return nil
	case content == nil:
		err = os.Remove(file)
	default:
		err = safefile.Write(file, content, safefile.Shared)
	}
	if err == nil {
		l.stored = content
	}
	return err
}

// removeParts removes every part but those to keep. What it cannot remove does no harm.
func removeParts(dir string, keep []Part) {
	kept := map[string]bool{}
	for _, part := range keep {
		kept[part.Path()] = true
	}
	for _, kind := range []Kind{NPMTree, PythonTree, manifests, snapshots} {
		folder := filepath.Join(dir, filepath.FromSlash(kind.folder))
		files, _ := os.ReadDir(folder)
		for _, file := range files {
			stem, ok := strings.CutSuffix(file.Name(), kind.extension)
			if !ok || len(stem) != nameDigits || !isHex(stem) || kept[path.Join(kind.folder, file.Name())] {
				continue
			}
			// Only a file that is named by its own digest is certainly one of ours.
			name := filepath.Join(folder, file.Name())
			if content, err := safefile.Read(name, maxFileSize); err == nil && strings.HasPrefix(Sum(normalize(content)).Hex(), stem) {
				_ = os.Remove(name)
				removeEmpty(folder, filepath.Dir(folder))
			}
		}
	}
}

func removeEmpty(folders ...string) {
	for _, folder := range folders {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() {
			_ = os.Remove(folder)
		}
	}
}
