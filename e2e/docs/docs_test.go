//go:build e2e

// Package docs runs what the README, the manual and the examples show.
package docs

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
	"mcpctl/internal/testenv/manual"
)

func TestMakeDemo(t *testing.T) {
	out, err := exec.Command("make", "-C", testenv.Root(), "demo").CombinedOutput()
	for _, want := range []string{"Plan: 8 to add.", "Applied: 8 added.", "No changes."} {
		if err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("want %q, got %v\n%s", want, err, out)
		}
	}
}

func TestReadmeShowsARealPlan(t *testing.T) {
	readme := manual.Pages(t)["README.md"]
	home := realclient.NewHome(t, testenv.Build(t, "cmd/mcpctl"))
	home.Write("work/mcp.hcl", manual.Blocks(readme, "hcl")[0])
	if got, want := "$ mcpctl plan\n"+home.Mcpctl("plan"), manual.Blocks(readme, "text")[0]; got != want {
		t.Errorf("the README shows\n%s\nand mcpctl prints\n%s", want, got)
	}
}

// TestExamples plans a copy of each example. One that needs a lock and has none is locked first.
func TestExamples(t *testing.T) {
	binary, examples := testenv.Build(t, "cmd/mcpctl"), filepath.Join(testenv.Root(), "examples")
	err := fs.WalkDir(os.DirFS(examples), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "mcp.hcl" {
			return err
		}
		t.Run(name, func(t *testing.T) {
			home := realclient.NewHome(t, binary, testenv.NetworkEnv()...)
			home.Write(".codex/config.toml", "") // for detected()
			if err := os.CopyFS(home.Work, os.DirFS(filepath.Join(examples, filepath.Dir(name)))); err != nil {
				t.Fatal(err)
			}
			if strings.Contains(home.Read("work/mcp.hcl"), "@latest") {
				home.Mcpctl("lock")
			}
			home.Mcpctl("fmt", "--check")
			if plan := home.Mcpctl("plan"); !strings.Contains(plan, "to add") && !strings.HasPrefix(name, "roles") {
				t.Errorf("it plans nothing:\n%s", plan)
			}
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestWorkflows(t *testing.T) {
	tools := testenv.Conda(t, "actionlint=1.7.12", "shellcheck")
	cmd := exec.Command(filepath.Join(tools, "actionlint"), "-shellcheck", filepath.Join(tools, "shellcheck"), "github/plan.yml", "codemode/relock.yml")
	cmd.Dir = filepath.Join(testenv.Root(), "examples")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// TestCommands runs each page's commands in turn, on its first spec. The servers that they name
// do not exist, so a command may fail, but only with an error that is not about how it was called.
func TestCommands(t *testing.T) {
	testenv.Node(t)
	testenv.Offline(t, func() {
		binary := testenv.Build(t, "cmd/mcpctl")
		for page, text := range manual.Pages(t) {
			home := realclient.NewHome(t, binary)
			home.Write(".cursor/mcp.json", `{"mcpServers": {"mine": {"command": "mine"}}}`)
			if specs := manual.Blocks(text, "hcl"); len(specs) > 0 {
				home.Write("work/mcp.hcl", specs[0])
			}
			for _, args := range manual.Commands(text) {
				// These would act outside the scratch home.
				if strings.Contains(text, `"system"`) || slices.ContainsFunc(args, filepath.IsAbs) {
					continue
				}
				out, _ := home.Command(binary, args...).CombinedOutput()
				for _, bad := range []string{"#usage", "#unexpected", "#spec_invalid", "goroutine "} {
					if strings.Contains(string(out), bad) {
						t.Errorf("%s: mcpctl %q:\n%s", page, args, out)
					}
				}
			}
		}
	})
}
