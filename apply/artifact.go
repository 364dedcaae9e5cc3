package apply

import (
	"os"
	"path/filepath"

	"mcpctl/internal/history"
	"mcpctl/internal/ledger"
	"mcpctl/internal/parallel"
	"mcpctl/internal/safefile"
	"mcpctl/internal/state"
	"mcpctl/plan"
	"mcpctl/spec"
)

// artifactJob carries one ArtifactStep out.
type artifactJob struct {
	plan.ArtifactStep
	err error
}

func newArtifactJobs(steps []plan.ArtifactStep) []artifactJob {
	// A folder that mcpctl made for one artifact goes with the last of all that are in it.
	made := map[string]int{}
	for _, l := range ledgersOf(steps) {
		for path, record := range l.Artifacts {
			for dir, count := filepath.Dir(path), record.Folders; count > 0 && made[dir] < count && filepath.Dir(dir) != dir; dir, count = filepath.Dir(dir), count-1 {
				made[dir] = count
			}
		}
	}
	var folders func(dir string) int
	folders = func(dir string) int {
		if _, known := made[dir]; !known {
			if made[dir] = 0; safefile.Missing(dir) > 0 {
				made[dir] = 1 + folders(filepath.Dir(dir))
			}
		}
		return made[dir]
	}
	jobs := make([]artifactJob, len(steps))
	for i, step := range steps {
		if step.Claim != nil {
			step.Claim.Folders = folders(filepath.Dir(step.Path))
		}
		jobs[i].ArtifactStep = step
	}
	return jobs
}

func ledgersOf(steps []plan.ArtifactStep) map[spec.Scope]*ledger.Ledger {
	ledgers := map[spec.Scope]*ledger.Ledger{}
	for _, step := range steps {
		ledgers[step.Ledger.Place.Scope] = step.Ledger
	}
	return ledgers
}

func (job *artifactJob) history() history.Artifact {
	kept := history.Artifact{
		Client: job.Client, Server: job.Server, Scope: job.Scope, Path: job.Path,
		Action: string(job.Action), Reason: string(job.Reason), Ledger: job.Ledger.Place.Scope, Was: job.Was,
	}
	if job.Before != nil {
		kept.Content, kept.Link = job.Before.Content, job.Before.Link
	}
	kept.IsLink = job.Link != "" || kept.Link != ""
	if job.Action != plan.Remove {
		kept.Digest = job.Digest()
	}
	return kept
}

func (job *artifactJob) noteIntent() {
	if job.Claim == nil || job.Action == plan.None {
		return
	}
	either := *job.Claim
	if either.Digest, either.Next = "", job.Claim.Digest; job.Before != nil {
		either.Digest = job.Before.Digest()
	}
	job.Ledger.Artifacts[job.Path] = either
}

func (job *artifactJob) settle() {
	if job.err != nil {
		return // The intent is right either way.
	}
	if delete(job.Ledger.Artifacts, job.Path); job.Claim != nil {
		job.Ledger.Artifacts[job.Path] = *job.Claim
	}
}

// writeArtifacts removes first, since a new name may differ from an old one only in letter case.
func (r *run) writeArtifacts() {
	for _, removing := range []bool{true, false} {
		var files safefile.Batch
		parallel.Compute(len(r.artifacts), func(i int) {
			if job := &r.artifacts[i]; job.Action != plan.None && removing == (job.Action == plan.Remove) {
				job.err = writeError(job.Path, job.write(&files))
			}
		})
	}
	for _, job := range r.artifacts {
		if (job.Action == plan.Remove || job.Vanished) && job.err == nil && job.Was != nil {
			dir := filepath.Dir(job.Path)
			safefile.RemoveEmptyDirs(dir, job.Ledger.Place.FoldersWithin(dir, job.Was.Folders))
		}
	}
}

func (job *artifactJob) write(files *safefile.Batch) error {
	mode := state.Mode(job.Scope)
	if job.Was != nil && job.Was.Next != "" { // An earlier apply died here.
		safefile.Sweep(job.Path)
	}
	if job.Action == plan.Remove || job.Before != nil && job.Before.Link != "" && job.Link == "" {
		if err := os.Remove(job.Path); err != nil || job.Action == plan.Remove {
			return err
		}
	}
	if job.Link == "" {
		return files.Write(job.Path, job.Content, mode)
	}
	if job.Before != nil {
		return safefile.ReplaceWithLink(job.Path, job.Link)
	}
	// Unlike a rename, this fails if somebody has put a file there since the plan.
	if _, err := safefile.MakeDirs(filepath.Dir(job.Path), safefile.DirMode(mode)); err != nil {
		return err
	}
	return os.Symlink(job.Link, job.Path)
}
