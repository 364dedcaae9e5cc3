// Package program finds and starts other programs with an environment that need not be this
// process's own.
package program

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/host"
)

// ErrNotFound means that no folder on the PATH has the command.
var ErrNotFound = errors.New("not found on the PATH")

// Program is a command that is ready to start.
type Program struct {
	Path string
	// Args excludes the program's name.
	Args []string
	// Env is the whole environment.
	Env Environ
	// Dir is the working folder, or empty for this process's.
	Dir string
}

// Find locates argv[0]: on env's PATH if it is a bare name, and otherwise from dir. Its errors
// do not repeat any of argv, which may hold a secret.
func Find(h host.Host, argv []string, dir string, env Environ) (Program, error) {
	path, err := Locate(h, argv[0], dir, env)
	if err != nil {
		return Program{}, err
	}
	found := Program{Path: path, Args: argv[1:], Env: env}
	if ext := strings.ToLower(filepath.Ext(path)); h.OS == "windows" && (ext == ".cmd" || ext == ".bat") {
		return throughCmd(found)
	}
	return found, nil
}

// Locate returns the file that Find would start for command.
func Locate(h host.Host, command, dir string, env Environ) (string, error) {
	if strings.ContainsAny(command, "/"+string(filepath.Separator)) {
		path, err := filepath.Abs(h.Resolve(dir, command))
		if err != nil {
			return "", err
		}
		return executable(h, path, env)
	}
	search := env.Get("PATH")
	if search == "" && h.OS != "windows" {
		search = defaultPath
	}
	for _, folder := range filepath.SplitList(search) {
		// A relative folder would let the project that a client has open supply the program.
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := executable(h, filepath.Join(folder, command), env); err == nil {
			return path, nil
		}
	}
	return "", ErrNotFound
}

func executable(h host.Host, path string, env Environ) (string, error) {
	if h.OS == "windows" {
		return withExtension(path, env)
	}
	info, err := os.Stat(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "", pathErr.Err
	} else if err != nil {
		return "", err
	}
	if info.IsDir() || info.Mode()&0o111 == 0 {
		return "", errors.New("not an executable file")
	}
	return path, nil
}

// Command returns p as a command that is killed when ctx ends.
func (p Program) Command(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.Path, p.Args...)
	cmd.Dir = p.Dir
	cmd.Env = append([]string{}, p.Env...) // A nil Env would inherit.
	return cmd
}

// Environ is an environment as NAME=value strings, in which the last of a name counts.
type Environ []string

// Lookup is like os.LookupEnv.
func (e Environ) Lookup(name string) (string, bool) {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); sameName(key, name) {
			return value, true
		}
	}
	return "", false
}

// Get is like os.Getenv.
func (e Environ) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Keep returns a copy with only the variables that keep accepts.
func (e Environ) Keep(keep func(name, value string) bool) Environ {
	kept := make(Environ, 0, len(e)+1)
	for _, entry := range e {
		if name, value, _ := strings.Cut(entry, "="); keep(name, value) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// With returns a copy in which name has that value and no other.
func (e Environ) With(name, value string) Environ {
	return append(e.Keep(func(key, _ string) bool { return !sameName(key, name) }), name+"="+value)
}
