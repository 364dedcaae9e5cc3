package plugins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcpctl/internal/lockfile"
)

// pointer stands in a tree for a file that is kept in Git LFS.
type pointer struct {
	// index is the file's place in the tree.
	index  int
	sha256 string
	size   int64
}

// pointerSyntax is compiled late, to keep it out of every command's start-up.
var pointerSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d{1,15})\r?\n$`)
})

func (t *tree) pointers() (pointers []pointer) {
	for i, f := range t.files {
		if match := pointerSyntax().FindSubmatch(f.content); match != nil && !f.isLink() {
			size, _ := strconv.ParseInt(string(match[2]), 10, 64) // It has few enough digits.
			pointers = append(pointers, pointer{i, string(match[1]), size})
		}
	}
	return pointers
}

// fillPointers replaces all pointers or none, so that a commit has just two possible hashes.
func (r *repository) fillPointers(ctx context.Context, folder string, t *tree) error {
	pointers, total := t.pointers(), t.size
	if len(pointers) == 0 {
		return nil
	}
	for _, p := range pointers {
		if total += p.size - int64(len(t.files[p.index].content)); total > maxBytes {
			return fmt.Errorf("with them the plugin has more than %d MiB", maxBytes>>20)
		}
	}
	// git-lfs reads the .lfsconfig of HEAD, which may name its server.
	if err := r.setHead(); err != nil {
		return err
	}
	settings, err := r.git(ctx, "", "lfs", "env")
	if err != nil {
		return cmp.Or(ctx.Err(), errors.New("git-lfs is not installed"))
	}
	include := ""
	if folder != "." {
		// It is a list of globs.
		include = "/" + strings.NewReplacer(",", "?", "[", "?", "*", "?", " ", "?").Replace(folder) + "/**"
	}
	if _, err := r.git(ctx, "", "-c", "remote.origin.url="+r.address, "-c", "lfs.fetchrecentalways=false",
		"lfs", "fetch", "--include="+include, "--exclude=", "origin", r.commit); err != nil {
		return err
	}
	_, objects, _ := strings.Cut(string(settings), "\nLocalMediaDir=")
	objects, _, _ = strings.Cut(objects, "\n")
	filled := slices.Clone(t.files)
	for _, p := range pointers {
		content, err := os.ReadFile(filepath.Join(objects, p.sha256[:2], p.sha256[2:4], p.sha256))
		if err != nil || int64(len(content)) != p.size || lockfile.Sum(content).Hex() != p.sha256 {
			return fmt.Errorf("git-lfs did not give what the pointer of %s names", filled[p.index].path)
		}
		filled[p.index].content = content
	}
	t.files, t.size = filled, total
	return nil
}

func (localFolder) fillPointers(_ context.Context, _ string, t *tree) error {
	if len(t.pointers()) > 0 {
		return errors.New("`git lfs pull` has not been run in the folder")
	}
	return nil
}
