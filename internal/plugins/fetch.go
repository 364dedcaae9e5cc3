package plugins

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"mcpctl/internal/host"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/program"
	"mcpctl/internal/safefile"
	"mcpctl/internal/state"
	"mcpctl/internal/upstream"
	"mcpctl/spec"
)

// Fetcher gets plugins from their sources, and asks each source once. It may be used
// concurrently, and must be closed.
type Fetcher struct {
	Host host.Host
	// Environ is what git runs in.
	Environ program.Environ
	Store   Store
	// Dir is the spec's folder.
	Dir string
	// MayPrompt lets git ask for a password.
	MayPrompt bool

	opened  sync.Map // source to func() (origin, error)
	scratch sync.Map // folders to remove
}

// origin is a source that is ready to be read.
type origin interface {
	files(ctx context.Context, folder string) (*tree, error)
	// fillPointers puts the files that are in Git LFS into the tree of a folder, or says why not.
	fillPointers(ctx context.Context, folder string, t *tree) error
	// pinned is the commit, if there is one.
	pinned() string
}

// Close removes the clones.
func (f *Fetcher) Close() {
	for dir := range f.scratch.Range {
		_ = os.RemoveAll(dir.(string)) // What is left is swept later.
	}
}

// scratchDir is on the store's disk, so that a finished copy can be renamed into place.
func (f *Fetcher) scratchDir() (string, error) {
	if _, err := safefile.MakeDirs(f.Store.scratch(), 0o700); err != nil {
		return "", state.Failed(err)
	}
	dir, err := os.MkdirTemp(f.Store.scratch(), "")
	if err != nil {
		return "", state.Failed(err)
	}
	f.scratch.Store(dir, nil)
	return dir, nil
}

func (f *Fetcher) open(ctx context.Context, from source) (origin, error) {
	if err := from.check(); err != nil {
		return nil, err
	}
	if !from.git || isPath(from.address) {
		from.address = f.Host.Resolve(f.Dir, from.address)
	}
	if !from.git {
		return localFolder{from.address, []string{filepath.Join(f.Dir, lockfile.Name), filepath.Join(f.Dir, state.ProjectFolder), f.Store.dir}}, nil
	}
	once, _ := f.opened.LoadOrStore(from, sync.OnceValues(func() (origin, error) { return f.clone(ctx, from) }))
	return once.(func() (origin, error))()
}

// Pinned is a plugin as its source has it now.
type Pinned struct {
	lockfile.Plugin
	// Warnings name the parts of it that are not installed, or not pinned.
	Warnings []string
	// Pointers warns that its files in Git LFS could not be had, or is empty.
	Pointers string
}

// Pin resolves a request, and leaves the plugin's files in the store.
func (f *Fetcher) Pin(ctx context.Context, name string, request lockfile.PluginRequest) (*Pinned, error) {
	pinned := &Pinned{PluginRequest: request}
	from, folder := sourceOf(request), request.Subdir
	var listed *Listing
	if request.Marketplace != "" {
		market, err := f.Marketplace(ctx, request.Marketplace, request.Ref)
		if err != nil {
			return nil, err
		}
		if listed, err = market.find(name); err != nil {
			return nil, err
		}
		var elsewhere *source
		if elsewhere, folder, err = market.locate(listed, isOnThisMachine(from.address)); err != nil {
			return nil, err
		} else if elsewhere != nil {
			from, pinned.Repository = *elsewhere, elsewhere.address
		}
	}
	folder, err := inside(folder)
	if err != nil {
		return nil, err
	}
	opened, err := f.open(ctx, from)
	if err != nil {
		return nil, err
	}
	files, err := opened.files(ctx, folder)
	if err != nil {
		return nil, err
	}
	// They may be mere illustrations, so the plugin is not refused.
	if err := opened.fillPointers(ctx, folder, files); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		pinned.Pointers = fmt.Sprintf("its files in Git LFS, such as %s, are locked as pointers, without their content: %v", files.files[files.pointers()[0].index].path, err)
	}
	if pinned.Commit, pinned.Tree = opened.pinned(), files.digest(); folder != "." {
		pinned.Folder = folder
	}
	for _, submodule := range files.submodules {
		pinned.warn("the git submodule %s is not fetched", submodule)
	}
	return pinned, f.install(f.Store.Files(name, pinned.Plugin), files, func(root fs.FS) error { return pinned.read(root, name, listed) })
}

func (p *Pinned) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// install puts a whole copy into the store, or nothing. inspect may refuse it.
func (f *Fetcher) install(wanted spec.PluginFiles, files *tree, inspect func(root fs.FS) error) error {
	err := f.stage(f.Store.root(wanted), func(dir string) error {
		if err := files.write(dir); err != nil || inspect == nil {
			return err
		}
		// Every link is known to stay inside.
		return inspect(os.DirFS(dir))
	})
	if err != nil || wanted.Commit != "" {
		return err
	}
	return f.Store.keepCopy(wanted, files)
}

// stage fills a scratch folder and renames it to final, unless another process got there first.
func (f *Fetcher) stage(final string, fill func(dir string) error) error {
	dir, err := f.scratchDir()
	if err != nil {
		return err
	}
	if err := fill(dir); err != nil {
		return err
	}
	if _, err = safefile.MakeDirs(filepath.Dir(final), 0o700); err == nil {
		err = os.Rename(dir, final)
	}
	if err != nil && !exists(final) {
		return state.Failed(err)
	}
	return nil
}

// Ensure fetches and verifies a plugin's files unless the store has them, and makes its data folder.
func (f *Fetcher) Ensure(ctx context.Context, wanted spec.PluginFiles) error {
	if !spec.IsServerName(wanted.Name) || (lockfile.Plugin{Commit: wanted.Commit, Folder: wanted.Folder, Tree: lockfile.Digest(wanted.Tree)}).Validate() != nil {
		return lockfile.Invalid.Errorf("the pin of the plugin %q is damaged", wanted.Name).WithHint("run mcpctl lock and mcpctl apply")
	}
	if !exists(f.Store.root(wanted)) {
		var err error
		files := f.Store.keptCopy(wanted)
		if files == nil {
			files, err = f.verified(ctx, wanted)
		}
		if err == nil {
			err = f.install(wanted, files, nil)
		}
		if err != nil {
			return fmt.Errorf("plugin %q: %w", wanted.Name, err)
		}
	}
	if _, err := safefile.MakeDirs(f.Store.data(wanted.Name), 0o700); err != nil {
		return state.Failed(err)
	}
	return nil
}

// Verify checks that the source still gives the pinned files.
func (f *Fetcher) Verify(ctx context.Context, wanted spec.PluginFiles) error {
	_, err := f.verified(ctx, wanted)
	return err
}

func (f *Fetcher) verified(ctx context.Context, wanted spec.PluginFiles) (*tree, error) {
	opened, err := f.open(ctx, source{wanted.Source, wanted.Commit != "", wanted.Commit})
	if err != nil {
		return nil, err
	}
	folder := cmp.Or(wanted.Folder, ".")
	files, err := opened.files(ctx, folder)
	// A pin of Git LFS pointers matches here, and one of their content below.
	if err != nil || files.digest() == lockfile.Digest(wanted.Tree) {
		return files, err
	}
	switch err := opened.fillPointers(ctx, folder, files); {
	case wanted.Commit == "":
		return nil, upstream.HashMismatch.Errorf("the files in %s do not match the hash in %s", strings.TrimSuffix(wanted.Source+"/"+wanted.Folder, "/"), lockfile.Name).
			WithHint("if you meant to change them, run mcpctl lock")
	case err != nil:
		return nil, FetchFailed.Errorf("cannot fetch its files in Git LFS: %w", err).WithHint("check that `git lfs pull` works in a clone of %s", wanted.Source)
	case files.digest() == lockfile.Digest(wanted.Tree):
		return files, nil
	default:
		return nil, upstream.HashMismatch.Errorf("the files of commit %.12s do not match the hash in %s", wanted.Commit, lockfile.Name).
			WithHint("find out why before you run mcpctl lock --upgrade %s", wanted.Name)
	}
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
