// Package install keeps one hash-checked install of each locked package, in the state folder.
//
// A tree's folder holds a copy of the tree, the folders that refer to it, and the install. Each
// attempt to install gets a new subfolder, and only a finished one is named in ready.json. So
// neither a killed attempt nor a package manager that outlives it can spoil the next.
package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"mcpctl/internal/lockfile"
	"mcpctl/internal/program"
	"mcpctl/internal/safefile"
	"mcpctl/internal/upstream"
	"mcpctl/spec"
)

const (
	formatVersion = 1
	treeFile      = "tree"
	readyFile     = "ready.json"
	// useFile is locked, shared, by whoever installs or runs the package.
	useFile        = "use.lock"
	buildFile      = "build.lock"
	attemptPrefix  = "files-"
	referrerPrefix = "spec-"
	folderDigits   = 32
	maxTreeSize    = 32 << 20
)

// Cache is one user's installs.
type Cache struct {
	upstream.Machine
	StateDir string
	// Log is told when an install starts. Nil discards that.
	Log io.Writer
	// AfterInstall, if set, is called when this process has added an install.
	AfterInstall func()
}

// Source says where a package's tree can be read if the cache has no copy.
type Source struct {
	// SpecDir is the spec's folder. An install is kept for as long as the lock there has its tree.
	SpecDir string
	// Read is tried first, unless it is nil.
	Read lockfile.ReadFile
}

// Installed is a package that is ready to start. Clean spares it until Release is called.
type Installed struct {
	ready
	folder string
	use    *os.File
}

// ready is the content of ready.json. Its paths start at the tree's folder.
type ready struct {
	Version int    `json:"version"`
	Bin     string `json:"bin"`
	Program string `json:"program"`
	// Interpreter is a command that runs Program, if that cannot run by itself.
	Interpreter string `json:"interpreter,omitempty"`
	// Needs is a link to something outside the install, which may go away.
	Needs string `json:"needs,omitempty"`
	// NodeDir is where node was at the time, for clients that start without the shell's PATH.
	NodeDir string `json:"node_dir,omitempty"`
}

func (c Cache) root() string { return filepath.Join(c.StateDir, "installs") }

func (c Cache) folder(pkg spec.Package) string {
	return filepath.Join(c.root(), lockfile.Digest(pkg.Tree).Hex()[:folderDigits])
}

// Ensure installs a package unless that is done already, in which case it needs no network and
// starts no program. Processes that ask at the same time share one install.
func (c Cache) Ensure(ctx context.Context, pkg spec.Package, source Source) (*Installed, error) {
	installed, err := c.open(pkg, source)
	if err != nil {
		return nil, err
	}
	done, err := installed.load()
	if err == nil && !done {
		err = c.build(ctx, installed, pkg, source)
	}
	if err != nil {
		installed.Release()
		return nil, fmt.Errorf("cannot install %s %s: %w", pkg.Name, pkg.Version, err)
	}
	return installed, nil
}

func (c Cache) open(pkg spec.Package, source Source) (*Installed, error) {
	if !lockfile.Digest(pkg.Tree).Valid() {
		return nil, lockfile.NotPinned(pkg)
	}
	installed := &Installed{folder: c.folder(pkg)}
	for installed.use == nil {
		if _, err := safefile.MakeDirs(installed.folder, 0o700); err != nil {
			return nil, err
		}
		var err error
		// A missing file means that Clean has just removed the folder.
		if installed.use, err = lockFile(installed.path(useFile), shared); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	noteReferrer(installed.folder, pkg, source)
	return installed, nil
}

func (i *Installed) path(name string) string { return filepath.Join(i.folder, name) }

// load reports whether the install is finished and still there.
func (i *Installed) load() (bool, error) {
	i.ready = ready{}
	content, _ := os.ReadFile(i.path(readyFile))
	err := json.Unmarshal(content, &i.ready)
	if i.Version > formatVersion {
		return false, lockfile.TooNew.Errorf("a newer mcpctl installed it").WithHint("upgrade mcpctl, or delete %s", i.folder)
	}
	_, programErr := os.Stat(i.path(i.Program))
	_, needsErr := os.Stat(i.path(i.Needs))
	return errors.Join(err, programErr, needsErr) == nil, nil
}

func (c Cache) build(ctx context.Context, installed *Installed, pkg spec.Package, source Source) error {
	building := flock.New(installed.path(buildFile))
	if _, err := building.TryLockContext(ctx, 25*time.Millisecond); err != nil {
		return err
	}
	defer building.Close()
	if done, err := installed.load(); done || err != nil {
		return err
	}
	tree, err := c.tree(pkg, source, safefile.Private)
	if err != nil {
		return err
	}
	if c.Log != nil {
		fmt.Fprintf(c.Log, "mcpctl: installing %s %s\n", pkg.Name, pkg.Version)
	}
	removeInstall(installed.folder)
	dir, err := os.MkdirTemp(installed.folder, attemptPrefix)
	if err != nil {
		return err
	}
	install := c.installNPM
	if pkg.Ecosystem == spec.PyPI {
		install = c.installPython
	}
	if installed.ready, err = install(ctx, dir, pkg, tree); err != nil {
		removeInstall(installed.folder)
		return err
	}
	installed.Version = formatVersion
	content, err := json.Marshal(installed.ready)
	if err != nil {
		return err
	}
	if err = safefile.Write(installed.path(readyFile), content, safefile.Private); err == nil && c.AfterInstall != nil {
		c.AfterInstall()
	}
	return err
}

// removeInstall removes the install and every earlier attempt, and keeps the tree.
func removeInstall(folder string) {
	_ = os.Remove(filepath.Join(folder, readyFile))
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), attemptPrefix) {
			_ = os.RemoveAll(filepath.Join(folder, file.Name()))
		}
	}
}

// Command returns the argv that starts the package, and env with the package's programs first on
// the PATH, as under npx and uvx.
func (c Cache) Command(installed *Installed, args []string, env program.Environ) ([]string, program.Environ) {
	argv := append([]string{installed.path(installed.Program)}, args...)
	if installed.Interpreter != "" {
		argv = append([]string{installed.Interpreter}, argv...)
	}
	folders := append([]string{installed.path(installed.Bin)}, filepath.SplitList(env.Get("PATH"))...)
	if len(folders) == 1 && c.Host.OS != "windows" {
		folders = append(folders, "/usr/local/bin", "/usr/bin", "/bin")
	}
	if installed.NodeDir != "" && !slices.Contains(folders, installed.NodeDir) {
		folders = append(folders, installed.NodeDir)
	}
	return argv, env.With("PATH", strings.Join(folders, string(filepath.ListSeparator)))
}

// Release lets Clean remove the install.
func (i *Installed) Release() { _ = i.use.Close() }
