package apply

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpctl/internal/host"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

// machine is a scratch home with a spec in it.
type machine struct {
	t    *testing.T
	host host.Host
}

func newMachine(t *testing.T, files map[string]string) machine {
	m := machine{t, host.Host{OS: "linux", Home: t.TempDir(), LookupEnv: func(string) (string, bool) { return "", false }}}
	for name, text := range files {
		m.write(name, text)
	}
	return m
}

func (m machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m machine) write(name, text string) {
	m.t.Helper()
	m.must(os.MkdirAll(filepath.Dir(m.host.InHome(name)), 0o755))
	m.must(os.WriteFile(m.host.InHome(name), []byte(text), 0o644))
}

// files returns all but mcpctl's own records.
func (m machine) files() map[string]string {
	files := map[string]string{}
	m.must(fs.WalkDir(os.DirFS(m.host.Home), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(name, ".local/") && name != spec.FileName {
			var content []byte
			content, err = os.ReadFile(m.host.InHome(name))
			files[name] = string(content)
		}
		return err
	}))
	return files
}

func (m machine) plan(text string) *plan.Plan {
	m.t.Helper()
	m.write(spec.FileName, text)
	s, err := spec.Load([]spec.Source{{Path: m.host.InHome(spec.FileName), Content: []byte(text)}}, spec.Options{Host: m.host, Catalog: providers.Catalog(nil)})
	m.must(err)
	records, err := plan.LoadRecords(m.host, s.Dir)
	m.must(err)
	return plan.Build(plan.Observe(s, m.host, records, nil, plan.Filter{}))
}

// try applies a spec with a hook before each step, and returns the failures.
func (m machine) try(text string, before func(step, string) error) []plan.Failure {
	done, err := Run(m.t.Context(), m.plan(text), Options{before: before, Replan: func() (*plan.Plan, error) { return m.plan(text), nil }})
	if err != nil {
		return []plan.Failure{plan.NewFailure("", "", "", err)}
	}
	return done.Failures
}

func (m machine) apply(text string) {
	m.t.Helper()
	if failures := m.try(text, nil); len(failures) > 0 {
		m.t.Fatalf("apply: %+v", failures)
	}
	if p := m.plan(text); !p.Idle() {
		m.t.Fatalf("after an apply there is more to do: %+v", p.Report())
	}
}
