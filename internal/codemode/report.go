package codemode

import (
	"fmt"
	"io/fs"
	"path/filepath"

	"mcpctl/internal/lockfile"
	"mcpctl/internal/safefile"
	"mcpctl/internal/state"
	"mcpctl/internal/toolsdiff"
	"mcpctl/spec"
)

// WriteReport keeps how a server's tools changed between two snapshots, and returns the file's
// path. before is empty for the first. The same change always gives the same file.
func WriteReport(s *spec.Spec, diff toolsdiff.Diff, before, after lockfile.Digest) (string, error) {
	const digits = 8
	from := "first"
	if before != "" {
		from = before.Hex()[:digits]
	}
	path := filepath.Join(s.Dir, s.Codemode.OutDir, ".reports", fileName(diff.Server), from+"-"+after.Hex()[:digits]+".md")
	return path, writeInProject(s, path, diff.Markdown(), safefile.Shared)
}

// writeInProject keeps a link in a repository from leading the write elsewhere.
func writeInProject(s *spec.Spec, path, content string, mode fs.FileMode) error {
	resolved, err := safefile.Resolve(path)
	if err == nil && !state.InProject(s.Dir).Contains(path, resolved) {
		err = fmt.Errorf("%s leads out of the project", path)
	}
	if err == nil {
		err = safefile.Write(path, []byte(content), mode)
	}
	if err != nil {
		return NotSaved.Errorf("%w", err).WithHint("check that the folder is writable, and is no link out of the project")
	}
	return nil
}
