package apply

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"mcpctl/internal/clientfile"
	"mcpctl/internal/edit"
	"mcpctl/internal/ledger"
	"mcpctl/internal/safefile"
	"mcpctl/internal/state"
	"mcpctl/internal/value"
	"mcpctl/plan"
)

// maxAttempts is how often a file is edited again because something else wrote it meanwhile.
const maxAttempts = 8

// fileJob carries one Edit out.
type fileJob struct {
	*plan.Edit
	run *run
	// base is the file that result was made from.
	base   *clientfile.File
	result edit.Result
	staged *safefile.Staged
	// missing counts the file and the folders above it that did not exist.
	missing int
	// created counts the same for what goes with the file's last entry.
	created  int
	previous ledger.File
	written  bool
	err      error
}

func newFileJob(r *run, e *plan.Edit) *fileJob {
	job := &fileJob{Edit: e, run: r, base: e.File, previous: *e.Record, created: e.Record.Created}
	// An exclusive file whose servers mcpctl takes over is its own from then on.
	if job.excludes() && len(e.Record.Entries) == 0 && len(e.File.Document.Entries()) > 0 {
		job.created = 1
	}
	if e.Writes() && e.CLI() == nil {
		job.missing = safefile.Missing(e.File.Resolved)
		job.err = job.splice()
	}
	return job
}

// splice makes the changes in memory.
func (job *fileJob) splice() (err error) {
	changes := make([]edit.Change, 0, len(job.Steps))
	for _, step := range job.Steps {
		if step.Action != plan.None {
			changes = append(changes, edit.Change{Name: step.Server, Value: step.After, Source: step.Source})
		}
	}
	job.result, err = job.base.Document.Edit(changes, edit.Options{Scaffold: job.previous.Scaffold, DropBOM: job.DropBOM})
	if err != nil {
		return EditRefused.Errorf("cannot edit %s without disturbing the rest: %w", job.File.Path, err).
			WithHint("write its servers in the plain form; mcpctl has not touched it")
	}
	// Left without servers, an exclusive file would turn MCP off for every user.
	if job.excludes() && job.created > 0 && holdsNothing(job.File.Provider.Files.Syntax, job.result.Bytes) {
		job.result.Bytes = nil
	}
	return nil
}

func (job *fileJob) excludes() bool {
	return job.File.Provider.Excludes(job.Target.Scope, job.File.Path)
}

func holdsNothing(syntax edit.Syntax, content []byte) bool {
	top, err := edit.Decode(syntax, content)
	return err == nil && !slices.ContainsFunc(top.Fields, func(f value.Field) bool { return !f.Value.IsEmpty() })
}

// deletes reports whether nothing is left of a file that mcpctl created.
func (job *fileJob) deletes() bool { return job.created > 0 && len(job.result.Bytes) == 0 }

func (job *fileJob) stage() {
	if job.err != nil || !job.Writes() || job.deletes() || job.CLI() != nil {
		return
	}
	err := job.run.reach(stageFile, job.File.Path)
	if err == nil {
		job.staged, err = safefile.Stage(job.File.Path, job.result.Bytes, state.Mode(job.Target.Scope))
	}
	job.err = writeError(job.File.Path, err)
}

func (job *fileJob) discard() {
	if job.staged != nil {
		job.staged.Discard()
		job.staged = nil
	}
}

func (job *fileJob) commit(ctx context.Context) {
	if job.err != nil || !job.Writes() {
		return
	}
	if job.CLI() != nil {
		job.err = job.drive(ctx)
		return
	}
	job.err = job.commitLocked(ctx)
	job.discard()
	if job.err == nil && job.deletes() {
		dir := filepath.Dir(job.File.Resolved)
		safefile.RemoveEmptyDirs(dir, job.Ledger.Place.FoldersWithin(dir, job.created-1))
	}
}

// commitLocked puts the result in place. Most clients take no lock, so the file is compared
// just before the rename, and read back after it.
func (job *fileJob) commitLocked(ctx context.Context) error {
	path := job.File.Path
	if err := job.run.reach(lockFile, path); err != nil {
		return writeError(path, err)
	}
	unlock, err := lockClient(ctx, job.File)
	if err != nil {
		return err
	}
	defer unlock()

	for range maxAttempts {
		content, exists, err := clientfile.Content(path)
		switch {
		case err != nil:
			return err
		case job.written && bytes.Equal(content, job.result.Bytes):
			return nil
		case bytes.Equal(content, job.base.Content) && (job.staged != nil || job.deletes()):
			err = job.replace()
		default:
			var done bool
			if done, err = job.rebase(job.File.With(content, exists)); done {
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
	return FileChanged.Errorf("something else keeps rewriting %s", path).WithHint("quit %s fully, then apply again", job.File.Provider.Name)
}

func (job *fileJob) replace() error {
	path := job.File.Path
	err := job.run.reach(commitFile, path)
	if err == nil && job.deletes() {
		err = os.Remove(job.File.Resolved)
	} else if err == nil {
		err = job.staged.Commit()
		job.staged = nil
	}
	if err != nil {
		// Only the sync after the rename may have failed.
		content, _, _ := clientfile.Content(path)
		job.written = job.written || bytes.Equal(content, job.result.Bytes)
		return writeError(path, err)
	}
	job.written = true
	return writeError(path, job.run.reach(readBack, path))
}

// rebase edits the file again as it is now, provided that the entries in the plan are untouched.
// It reports true if the file already holds the result.
func (job *fileJob) rebase(now *clientfile.File) (done bool, err error) {
	if now.Err != nil {
		return false, now.Err
	}
	asPlanned, asWanted := true, !job.DropBOM || !now.Document.HasBOM()
	for _, step := range job.Steps {
		holds := func(want *value.Value) bool {
			entry, found := now.Document.Entry(step.Server)
			return step.Action == plan.None || found == (want != nil) && (!found || entry.Equal(*want))
		}
		asPlanned, asWanted = asPlanned && holds(step.Before), asWanted && holds(step.After)
	}
	if asWanted {
		return true, nil
	}
	if !asPlanned {
		return false, FileChanged.Errorf("an entry in %s changed while mcpctl was working on it", now.Path).WithHint("apply again")
	}
	job.discard()
	job.base = now
	job.err = job.splice()
	job.stage()
	return false, job.err
}

func writeError(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.EBUSY):
		return WriteFailed.Errorf("cannot replace %s, which seems to be mounted by itself: %w", path, err).
			WithHint("mount its folder instead of the one file; mcpctl has not touched it")
	default:
		return WriteFailed.Errorf("cannot write %s: %w", path, err).WithHint("check the permissions and the free space, then apply again")
	}
}
