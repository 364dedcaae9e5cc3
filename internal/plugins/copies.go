package plugins

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mcpctl/internal/lockfile"
	"mcpctl/spec"
)

const (
	copyVersion = 1
	// maxCopies is how many versions of one plugin are kept.
	maxCopies = 10
)

// folderCopy is one version of a plugin from a local folder. Unlike git, a folder cannot give an
// older version again, and the cache's is removed with its last user.
type folderCopy struct {
	FormatVersion int          `json:"format_version"`
	Files         []copiedFile `json:"files"`
}

type copiedFile struct {
	Path    string      `json:"path"`
	Mode    fs.FileMode `json:"mode"`
	Content []byte      `json:"content"`
}

func (s Store) copyOf(files spec.PluginFiles) string {
	return filepath.Join(s.dir, "copies", files.Name, lockfile.Digest(files.Tree).Hex()+".json")
}

// keepCopy makes t the newest copy, and drops the oldest.
func (s Store) keepCopy(files spec.PluginFiles, t *tree) error {
	name := s.copyOf(files)
	if os.Chtimes(name, time.Time{}, time.Now()) == nil {
		return nil
	}
	kept := folderCopy{FormatVersion: copyVersion}
	for _, f := range t.files {
		kept.Files = append(kept.Files, copiedFile{f.path, f.mode, f.content})
	}
	content, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	var others []fs.FileInfo
	entries, _ := os.ReadDir(filepath.Dir(name)) // There may be none yet.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			others = append(others, info)
		}
	}
	slices.SortFunc(others, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range others[min(len(others), maxCopies-1):] {
		_ = os.Remove(filepath.Join(filepath.Dir(name), old.Name())) // It only takes up room.
	}
	return writeOnce(name, content)
}

// keptCopy returns the wanted files, or nil if there is no copy that has their hash.
func (s Store) keptCopy(wanted spec.PluginFiles) *tree {
	var kept folderCopy
	content, err := os.ReadFile(s.copyOf(wanted))
	if err != nil || json.Unmarshal(content, &kept) != nil || kept.FormatVersion != copyVersion {
		return nil
	}
	t := &tree{}
	for _, f := range kept.Files {
		if t.add(file{f.Path, f.Mode, f.Content}, int64(len(f.Content))) != nil {
			return nil
		}
	}
	if t.digest() != lockfile.Digest(wanted.Tree) {
		return nil
	}
	return t
}
