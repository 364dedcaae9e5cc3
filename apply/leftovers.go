package apply

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"mcpctl/internal/safefile"
	"mcpctl/internal/state"
	"mcpctl/plan"
)

// A killed run leaves staged copies of the clients' files, secrets included, perhaps in a
// repository. So a run first notes where it will stage, and whichever run finds that note cleans up.

// stagingNote maps each folder to how many of it and those above it did not exist.
type stagingNote map[string]int

func notePath(places state.Places) string { return filepath.Join(places.User.Dir, "staging.json") }

func hasLeftovers(places state.Places) bool {
	_, err := os.Lstat(notePath(places))
	return err == nil
}

// sweepLeftovers needs the state lock.
func sweepLeftovers(places state.Places) {
	content, err := os.ReadFile(notePath(places))
	if err != nil {
		return
	}
	var note stagingNote
	_ = json.Unmarshal(content, &note) // Nothing was staged before the note was whole.
	for dir, missing := range note {
		safefile.SweepFolder(dir)
		safefile.RemoveEmptyDirs(dir, missing)
	}
	_ = os.Remove(notePath(places))
}

// noteStaging returns what withdraws the note.
func (r *run) noteStaging() (withdraw func(), err error) {
	places := r.plan.Actual.Places
	note := stagingNote{places.User.Dir: 0, places.Project.Dir: 0}
	for _, job := range r.artifacts {
		if job.Action != plan.None {
			note[filepath.Dir(job.Path)] = 0
		}
	}
	for _, job := range r.files {
		if job.Writes() {
			note[filepath.Dir(job.File.Resolved)] = max(job.missing-1, 0)
		}
	}
	withdraw = func() { _ = os.Remove(notePath(places)) }
	content, err := json.Marshal(note)
	return withdraw, errors.Join(err, os.WriteFile(notePath(places), content, safefile.Private))
}
