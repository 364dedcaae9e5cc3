// Package revision reads a spec's files as they are at a git ref. It checks nothing out, runs no
// filter or hook, and fetches nothing.
package revision

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/spec"
)

// Unreadable is the code of a ref that cannot be read.
const Unreadable fault.Code = "base_unreadable"

const maxFileSize = 64 << 20

// Revision is a folder at one commit.
type Revision struct {
	ref, commit string
	// dir is on the disk, and prefix is the same from the top of the repository.
	dir, prefix string
}

// Open finds ref in the repository that holds dir.
func Open(dir, ref string) (*Revision, error) {
	r := &Revision{ref: ref, dir: dir}
	out, err := r.output("rev-parse", "--show-prefix", "--verify", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, Unreadable.Errorf("cannot find the git ref %q: %w", ref, err).
			WithHint("fetch it first; a shallow clone lacks other branches")
	}
	r.prefix, r.commit, _ = strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	return r, nil
}

func (r *Revision) git(args ...string) *exec.Cmd {
	cmd := exec.Command("git", append([]string{"-C", r.dir}, args...)...)
	// A partial clone would otherwise fetch what it lacks.
	cmd.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	return cmd
}

func (r *Revision) output(args ...string) (string, error) {
	out, err := r.git(args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	return string(out), err
}

// object returns what is at a slash-separated path from the folder, following links within the
// repository: its id, and its content if it is a file.
func (r *Revision) object(name string, limit int) (id string, content []byte, err error) {
	if strings.ContainsAny(name, "\r\n") {
		return "", nil, fs.ErrInvalid
	}
	cmd := r.git("cat-file", "--batch", "--follow-symlinks")
	cmd.Stdin = strings.NewReader(r.commit + ":" + path.Join(r.prefix, name) + "\n")
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", nil, err
	}
	defer func() {
		_ = stdout.Close()
		_ = cmd.Wait() // A failure shows as a missing answer.
	}()

	answer := bufio.NewReader(stdout)
	header, _ := answer.ReadString('\n')
	fields := strings.Fields(header)
	switch {
	case strings.HasSuffix(header, " missing\n"):
		return "", nil, r.checkAbsent(name)
	case len(fields) != 3:
		return "", nil, errors.New("git cannot read it, or it is a link that leaves the repository")
	}
	size, _ := strconv.Atoi(fields[2])
	if size > limit {
		return "", nil, fmt.Errorf("it is over the limit of %d MiB", (limit+1<<20-1)>>20)
	}
	content = make([]byte, size)
	_, err = io.ReadFull(answer, content)
	return fields[0], content, err
}

// checkAbsent tells a path that the commit lacks from one that only this clone lacks.
func (r *Revision) checkAbsent(name string) error {
	listed, err := r.output("--literal-pathspecs", "ls-tree", r.commit, "--", name)
	if err != nil || listed != "" {
		return errors.New("this partial clone has not fetched it")
	}
	return fs.ErrNotExist
}

// ReadFile reads a file by its slash-separated path from the folder.
func (r *Revision) ReadFile(name string) ([]byte, error) {
	_, content, err := r.object(name, maxFileSize)
	return content, err
}

// Sources returns the spec with this file name and its mcp.d folder, or nothing if there was no such spec.
func (r *Revision) Sources(name string) ([]spec.Source, error) {
	names, err := r.parts()
	if err != nil {
		return nil, r.failed("mcp.d", err)
	}
	var sources []spec.Source
	room := spec.MaxSize
	for i, name := range append([]string{name}, names...) {
		_, content, err := r.object(name, room)
		if i == 0 && errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		if err != nil {
			return nil, r.failed(name, err)
		}
		room -= len(content)
		sources = append(sources, spec.Source{Path: filepath.Join(r.dir, name), Content: content})
	}
	return sources, nil
}

func (r *Revision) parts() ([]string, error) {
	tree, _, err := r.object("mcp.d", maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	listed, err := r.output("ls-tree", "--full-tree", "-z", tree)
	var names []string
	for entry := range strings.SplitSeq(listed, "\x00") {
		if kind, name, _ := strings.Cut(entry, "\t"); strings.Contains(kind, " blob ") && spec.IsPart(name) {
			names = append(names, "mcp.d/"+name)
		}
	}
	return names, err
}

func (r *Revision) failed(name string, err error) error {
	return Unreadable.Errorf("cannot read %s at %s: %w", name, r.ref, err).WithHint("compare with another ref, or fetch this one whole")
}
