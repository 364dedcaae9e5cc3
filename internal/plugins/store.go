package plugins

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpctl/internal/lockfile"
	"mcpctl/internal/safefile"
	"mcpctl/internal/state"
	"mcpctl/spec"
)

const (
	recordVersion = 1
	userPrefix    = "user-"
	// abandonedAfter is when a scratch folder is taken for that of a killed process.
	abandonedAfter = 24 * time.Hour
)

// Store is one user's plugins:
//
//	cache/NAME@TREE/files    the plugin, whole or not there
//	cache/NAME@TREE/for-KEY  its skills, commands and agents, adapted
//	cache/NAME@TREE/user-ID  one for each spec that needs it
//	data/NAME                the plugin's own, never removed
//	records/KEY.json         an Install, so that a rollback can fetch it again
//	copies/NAME/TREE.json    a version of a local folder, which its source may no longer have
type Store struct{ dir string }

// StoreIn returns the store in a state folder.
func StoreIn(stateDir string) Store { return Store{filepath.Join(stateDir, "plugins")} }

// StoreAt returns the store with that Path.
func StoreAt(path string) Store { return Store{filepath.FromSlash(path)} }

// Path has forward slashes, like the paths that a plugin builds from it.
func (s Store) Path() string { return filepath.ToSlash(s.dir) }

func (s Store) folder(files spec.PluginFiles) string {
	return s.Path() + "/cache/" + folderName(files)
}

// folderName has its digits in two groups, as a plan would mask one long run for a key.
func folderName(files spec.PluginFiles) string {
	digits := lockfile.Digest(files.Tree).Hex()
	return fmt.Sprintf("%s@%.10s.%.10s", files.Name, digits, digits[len(digits)/2:])
}

func (s Store) root(files spec.PluginFiles) string { return s.folder(files) + "/files" }

func (s Store) adapted(install Install) string {
	return s.folder(install.Files) + "/for-" + install.Key
}

func (s Store) data(name string) string { return s.Path() + "/data/" + name }

func (s Store) scratch() string { return filepath.Join(s.dir, "scratch") }

// Files says where a pinned plugin's files come from.
func (s Store) Files(name string, pin lockfile.Plugin) spec.PluginFiles {
	return spec.PluginFiles{
		Name: name, Source: cmp.Or(pin.Repository, sourceOf(pin.PluginRequest).address),
		Commit: pin.Commit, Folder: pin.Folder, Tree: string(pin.Tree), Store: s.Path(),
	}
}

// Has reports whether an install is complete.
func (s Store) Has(install Install) bool {
	return exists(s.root(install.Files)) && (len(install.Items) == 0 || exists(s.adapted(install)))
}

// userFile names a spec as a ledger does, so that one with a name can move.
func userFile(user *spec.Spec) string {
	id := user.Path
	if user.Name != "" && user.Scope == spec.User && !slices.ContainsFunc(user.Targets, func(t spec.Target) bool { return t.Scope == spec.Project }) {
		id = user.Name
	}
	return userPrefix + lockfile.Sum([]byte(id)).Hex()[:16]
}

// Hold keeps a plugin's files in the store until user releases them.
func (s Store) Hold(files spec.PluginFiles, user *spec.Spec) error {
	return writeOnce(filepath.Join(s.folder(files), userFile(user)), []byte(user.Path+"\n"))
}

func writeOnce(name string, content []byte) error {
	if exists(name) {
		return nil
	}
	if err := safefile.WriteUnsynced(name, content, safefile.Private); err != nil {
		return state.Failed(err)
	}
	return nil
}

type record struct {
	FormatVersion int `json:"format_version"`
	Install
}

// Provide completes an install for user. It writes nothing if that is done already.
func (f *Fetcher) Provide(ctx context.Context, install Install, user *spec.Spec) error {
	if err := f.Ensure(ctx, install.Files); err != nil {
		return err
	}
	if err := f.Store.Hold(install.Files, user); err != nil {
		return err
	}
	if !f.Store.Has(install) {
		err := f.stage(f.Store.adapted(install), func(dir string) error { return install.writeItems(dir, f.Store.root(install.Files)) })
		if err != nil {
			return fmt.Errorf("plugin %q: %w", install.Files.Name, err)
		}
	}
	content, err := json.Marshal(record{recordVersion, install})
	return cmp.Or(err, writeOnce(filepath.Join(f.Store.dir, "records", install.Key+".json"), content))
}

// MentionedIn reports whether text has a path into the install.
func (install Install) MentionedIn(text string) bool {
	return strings.Contains(text, "/"+folderName(install.Files)) || strings.Contains(text, `\`+folderName(install.Files))
}

// Mentioned returns the installs, present or removed, whose paths occur in text.
func (s Store) Mentioned(text string) (installs []Install) {
	records, _ := os.ReadDir(filepath.Join(s.dir, "records"))
	for _, entry := range records {
		var r record
		content, _ := os.ReadFile(filepath.Join(s.dir, "records", entry.Name()))
		if json.Unmarshal(content, &r) == nil && r.FormatVersion == recordVersion && r.MentionedIn(text) {
			installs = append(installs, r.Install)
		}
	}
	return installs
}

// Release ends user's hold on every plugin but the current ones and any version of those to spare,
// and removes each one that nobody holds then. What cannot be removed only takes up room.
func (s Store) Release(user *spec.Spec, current []*Plugin, spare func(name string) bool) {
	cache := filepath.Join(s.dir, "cache")
	folders, _ := os.ReadDir(cache)
	for _, entry := range folders {
		folder := filepath.Join(cache, entry.Name())
		name, _, _ := strings.Cut(entry.Name(), "@")
		if slices.ContainsFunc(current, func(p *Plugin) bool { return folderName(p.Files) == entry.Name() }) || spare(name) ||
			os.Remove(filepath.Join(folder, userFile(user))) != nil {
			continue
		}
		left, err := os.ReadDir(folder)
		if err != nil || slices.ContainsFunc(left, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), userPrefix) }) {
			continue
		}
		// Moved first, so that a plugin is never half there.
		if doomed := filepath.Join(s.scratch(), entry.Name()); cmp.Or(os.MkdirAll(s.scratch(), 0o700), os.RemoveAll(doomed), os.Rename(folder, doomed)) == nil {
			_ = os.RemoveAll(doomed)
		}
	}
	leftovers, _ := os.ReadDir(s.scratch())
	for _, entry := range leftovers {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(s.scratch(), entry.Name()))
		}
	}
}
