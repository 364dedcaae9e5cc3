package plugins

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/mask"
	"mcpctl/internal/program"
)

const gitPatience = 10 * time.Minute

// repository is one commit in a bare scratch repository. Files are read as blobs and never
// checked out, so no hook, filter or line-end setting has a say in them.
type repository struct {
	*Fetcher
	dir, address, commit string
	// setHead points HEAD at the commit. Plugins share a repository, and two at once would fail on its lock.
	setHead func() error
}

// clone fetches one commit of a source whose address is checked, and absolute if it is a path.
func (f *Fetcher) clone(ctx context.Context, from source) (*repository, error) {
	dir, err := f.scratchDir()
	if err != nil {
		return nil, err
	}
	r := &repository{Fetcher: f, dir: dir, address: from.address}
	initialize := []string{"init", "--quiet", "--bare", "--template="}
	if lockfile.IsCommit(from.ref) && len(from.ref) == 64 {
		initialize = append(initialize, "--object-format=sha256")
	}
	if _, err := r.git(ctx, "", initialize...); err != nil {
		return nil, err
	}
	fetch, wanted := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}, "FETCH_HEAD"
	_, err = r.git(ctx, "", append(fetch, "--depth=1", "--", from.address, cmp.Or(from.ref, "HEAD"))...)
	// Not every server gives out a commit by its name, and none by an abbreviation.
	if err != nil && len(from.ref) >= 7 && strings.Trim(from.ref, "0123456789abcdef") == "" {
		wanted = from.ref
		_, err = r.git(ctx, "", append(fetch, "--", from.address, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")...)
	}
	if err != nil {
		return nil, FetchFailed.Errorf("cannot fetch %s: %w", from.address, err).
			WithHint("%s", cmp.Or(fault.From(err).Hint, "check the address and the ref, and that `git ls-remote` can reach it; a local folder starts with ./"))
	}
	commit, err := r.git(ctx, "", "rev-parse", "--verify", "--quiet", wanted+"^{commit}")
	if err != nil {
		return nil, FetchFailed.Errorf("%s has no commit %s", from.address, from.ref).WithHint("if its history was rewritten, run mcpctl lock --upgrade")
	}
	r.commit = string(bytes.TrimSpace(commit))
	r.setHead = sync.OnceValue(func() error {
		_, err := r.git(ctx, "", "update-ref", "--no-deref", "HEAD", r.commit)
		return err
	})
	return r, nil
}

func (r *repository) git(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	argv := append([]string{"git", "--git-dir=" + r.dir, "-c", "core.hooksPath=" + os.DevNull, "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60"}, args...)
	found, err := program.Find(r.Host, argv, r.dir, r.gitEnviron())
	if err != nil {
		return nil, FetchFailed.Errorf("git is not on the PATH").WithHint("install git")
	}
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := found.Command(ctx)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = r.dir, strings.NewReader(stdin), &stdout, &stderr, time.Second
	// A shared ssh connection may hold the pipes after git has succeeded.
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		var words []string
		for line := range strings.Lines(cmp.Or(stderr.String(), err.Error())) {
			words = append(words, strings.Fields(mask.Text(strings.Join(strings.Fields(line), " ")))...)
		}
		return nil, cmp.Or(ctx.Err(), errors.New("git: "+strings.Join(words[:min(len(words), 60)], " ")))
	}
	return stdout.Bytes(), nil
}

// gitEnviron keeps the user's settings and credentials, but not the repository of a hook that
// mcpctl is run from.
func (f *Fetcher) gitEnviron() program.Environ {
	env := f.Environ.Keep(func(name, _ string) bool {
		return !slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE",
			"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_PREFIX"}, name)
	})
	if f.MayPrompt {
		return env
	}
	return env.With("GIT_TERMINAL_PROMPT", "0").With("GCM_INTERACTIVE", "never").
		With("SSH_ASKPASS_REQUIRE", "force").With("SSH_ASKPASS", cmp.Or(env.Get("SSH_ASKPASS"), "false"))
}

func (r *repository) pinned() string { return r.commit }

func (r *repository) files(ctx context.Context, folder string) (*tree, error) {
	top := r.commit
	if folder != "." {
		top += ":" + folder
	}
	listing, err := r.git(ctx, "", "ls-tree", "-r", "-z", "--long", top)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), noFolder(folder))
	}
	t := &tree{}
	var wanted strings.Builder
	var sizes []int64
	for line := range strings.SplitSeq(string(listing), "\x00") {
		head, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(head) // mode, type, object, size
		if len(fields) != 4 || inGitFolder(name) {
			continue
		}
		if fields[1] == "commit" {
			t.submodules = append(t.submodules, name)
			continue
		}
		mode := fs.FileMode(0o644)
		switch fields[0] {
		case "100755":
			mode = 0o755
		case "120000":
			mode = fs.ModeSymlink
		}
		size, _ := strconv.ParseInt(fields[3], 10, 64) // A wrong size is caught below.
		if err := t.add(file{path: name, mode: mode}, size); err != nil {
			return nil, err
		}
		wanted.WriteString(fields[2] + "\n")
		sizes = append(sizes, size)
	}
	blobs, err := r.git(ctx, wanted.String(), "cat-file", "--buffer", "--batch=%(objectsize)")
	if err != nil {
		return nil, FetchFailed.Errorf("%w", err)
	}
	for i, size := range sizes {
		rest, ok := bytes.CutPrefix(blobs, []byte(strconv.FormatInt(size, 10)+"\n"))
		if !ok || int64(len(rest)) <= size {
			return nil, FetchFailed.Errorf("git did not give all of %s", t.files[i].path).WithHint("try again")
		}
		t.files[i].content, blobs = rest[:size], rest[size+1:]
	}
	return t, nil
}
