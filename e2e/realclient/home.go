// Package realclient drives real AI clients in a scratch home. Install them first, then do the
// rest inside testenv.Offline.
package realclient

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpctl/internal/testenv"
)

const patience = 4 * time.Minute

// Home is a scratch home, and the whole environment of the programs that run in it.
type Home struct {
	Dir string
	// Work is the working directory, a folder in Dir.
	Work string
	Env  []string
	// Through is put before every command, such as a setpriv that changes the user.
	Through []string

	t      testing.TB
	mcpctl string
	// said is all that mcpctl has printed.
	said strings.Builder
}

// NewHome makes a home for the mcpctl binary at a path. env is added to HOME, PATH and LANG.
func NewHome(t testing.TB, mcpctl string, env ...string) *Home {
	t.Helper()
	dir := t.TempDir()
	h := &Home{Dir: dir, Work: filepath.Join(dir, "work"), Env: testenv.Env(t, dir, env...), t: t, mcpctl: mcpctl}
	h.must(os.Mkdir(h.Work, 0o755))
	return h
}

// Write writes a file, named from the home.
func (h *Home) Write(name, text string) {
	h.t.Helper()
	path := filepath.Join(h.Dir, name)
	h.must(os.MkdirAll(filepath.Dir(path), 0o755))
	h.must(os.WriteFile(path, []byte(text), 0o600))
}

// Read reads a file, named from the home.
func (h *Home) Read(name string) string {
	h.t.Helper()
	data, err := os.ReadFile(filepath.Join(h.Dir, name))
	h.must(err)
	return string(data)
}

// Command prepares a program to run in the home. It is killed if it takes minutes.
func (h *Home) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	h.t.Cleanup(cancel)
	argv := slices.Concat(h.Through, []string{program}, args)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = h.Work, h.Env, 5*time.Second
	return cmd
}

// Mcpctl runs mcpctl, which must succeed, and returns its stdout.
func (h *Home) Mcpctl(args ...string) string {
	h.t.Helper()
	var stdout, stderr strings.Builder
	cmd := h.Command(h.mcpctl, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		h.t.Fatalf("mcpctl %v: %v\n%s%s", args, err, &stdout, &stderr)
	}
	h.said.WriteString(stdout.String() + stderr.String())
	return stdout.String()
}

// Apply writes mcp.hcl in Work, applies it, and checks that nothing is left to do.
func (h *Home) Apply(spec string) {
	h.t.Helper()
	h.Write("work/mcp.hcl", spec)
	h.Mcpctl("apply", "-y")
	h.Mcpctl("plan", "--detailed-exitcode")
}

// Nowhere fails the test if mcpctl printed a secret, or a file in the home holds it.
// Call it before a client runs: some keep logs of their own.
func (h *Home) Nowhere(secret string) {
	h.t.Helper()
	if strings.Contains(h.said.String(), secret) {
		h.t.Errorf("mcpctl printed the secret:\n%s", &h.said)
	}
	h.must(filepath.WalkDir(h.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(secret)) {
			h.t.Errorf("%s holds the secret", path)
		}
		return err
	}))
}

func (h *Home) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}
