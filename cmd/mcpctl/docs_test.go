package main

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/internal/host"
	"mcpctl/internal/testenv"
	"mcpctl/internal/testenv/manual"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

func TestDocsSpecsAreValid(t *testing.T) {
	h := host.Host{OS: "linux", Home: t.TempDir(), LookupEnv: func(string) (string, bool) { return "", false }}
	for page, text := range manual.Pages(t) {
		for _, block := range manual.Blocks(text, "hcl") {
			file := filepath.Join(t.TempDir(), "mcp.hcl")
			if err := os.WriteFile(file, []byte(block), 0o600); err != nil {
				t.Fatal(err)
			}
			w, err := workspace.Open(workspace.Options{Host: h, File: file})
			if err != nil {
				t.Errorf("%s: %v", page, err)
			} else if failures := plan.Check(w.Spec, h); len(failures) > 0 {
				t.Errorf("%s: %+v", page, failures)
			}
		}
	}
}

func TestDocsCommandsParse(t *testing.T) {
	pages := manual.Pages(t)
	for page, text := range pages {
		for _, args := range manual.Commands(text) {
			if _, err := new(app).parse(args, chooseCommand(args)); err != nil {
				t.Errorf("%s: mcpctl %q: %v", page, args, err)
			}
		}
	}
	for _, c := range commands() {
		if !strings.Contains(pages["docs/commands.md"], "`"+c.name) {
			t.Errorf("docs/commands.md lacks %s", c.name)
		}
	}
}

func headings(text string) []string {
	var anchors []string
	for _, match := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(text, -1) {
		anchors = append(anchors, regexp.MustCompile(`[^\w-]`).ReplaceAllString(strings.ReplaceAll(strings.ToLower(match[1]), " ", "-"), ""))
	}
	return anchors
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	pages := manual.Pages(t)
	for page, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(text, -1) {
			target := page
			if link[1] != "" {
				target = path.Join(path.Dir(page), link[1])
			}
			if _, err := os.Stat(filepath.Join(testenv.Root(), target)); err != nil || link[2] != "" && !slices.Contains(headings(pages[target]), link[2]) {
				t.Errorf("%s: broken link %s", page, link[0])
			}
		}
		if strings.HasPrefix(page, "docs/") && !strings.Contains(pages["README.md"], "("+page+")") {
			t.Errorf("README.md does not list %s", page)
		}
	}
}

func TestDocsExplainEveryErrorCode(t *testing.T) {
	repository, pages, declared := os.DirFS(testenv.Root()), manual.Pages(t), map[string]bool{}
	declaration := regexp.MustCompile(`[ .]Code = "(\w+)"`)
	err := fs.WalkDir(repository, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "recall") {
			return err
		}
		source, err := fs.ReadFile(repository, name)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			// The warnings of doctor are explained on its own page.
			if code := string(match[1]); !strings.HasPrefix(name, "internal/doctor/") || !strings.Contains(pages["docs/doctor.md"], "`"+code+"`") {
				declared[code] = true
			}
		}
		return err
	})
	if want, got := slices.Sorted(maps.Keys(declared)), headings(pages["docs/errors.md"])[1:]; err != nil || !slices.Equal(want, got) {
		t.Errorf("docs/errors.md (-codes +headings): %v\n%s", err, cmp.Diff(want, got))
	}
}
