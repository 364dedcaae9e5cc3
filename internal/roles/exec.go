package roles

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mcpctl/bridge"
	"mcpctl/internal/definitions"
	"mcpctl/internal/program"
	"mcpctl/internal/safefile"
	"mcpctl/internal/state"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
	"mcpctl/spec"
)

// ConfigVariable gives a command the path of its config.
const ConfigVariable = "MCPCTL_MCP_CONFIG"

// Run runs argv with only a role's servers, and returns the status to exit with. The config, and
// the definitions that its entries name, are in a private folder for as long as it runs.
func Run(w *workspace.Workspace, options Options, argv []string, warn func([]plan.Warning)) (status int, err error) {
	// From here on no signal ends this process before it has removed the folder.
	signals := make(chan os.Signal, 16)
	// What is ignored, as under nohup, stays so for the command.
	heeded := slices.DeleteFunc(slices.Clone(relayed), signal.Ignored)
	signal.Notify(signals, heeded...)
	defer signal.Stop(signals)
	dir, err := os.MkdirTemp("", "mcpctl-exec-")
	if err != nil {
		return 0, state.Failed(err)
	}
	defer os.RemoveAll(dir)

	ctx, stop := signal.NotifyContext(context.Background(), heeded...)
	path, warnings, err := writeConfig(ctx, w, options, dir)
	err = cmp.Or(err, ctx.Err())
	if stop(); err != nil {
		return 0, err
	}
	warn(warnings)

	if name := strings.ToLower(filepath.Base(argv[0])); slices.Contains([]string{"claude", "claude.exe", "claude.cmd"}, name) {
		// --mcp-config takes every word up to the next flag, which would include a prompt.
		argv = slices.Concat(argv[:1], []string{"--mcp-config", path, "--strict-mcp-config"}, argv[1:])
	}
	found, err := program.Find(w.Host, argv, ".", program.Environ(os.Environ()).With(ConfigVariable, path))
	if err != nil {
		return 0, cannotStart(argv[0], err)
	}
	cmd := found.Command(context.Background())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return 0, cannotStart(argv[0], err)
	}
	return wait(cmd, signals)
}

func cannotStart(command string, err error) error {
	return bridge.CommandNotFound.Errorf("cannot start %s: %w", command, err).WithHint("install it, or give its full path")
}

func writeConfig(ctx context.Context, w *workspace.Workspace, options Options, dir string) (string, []plan.Warning, error) {
	store, err := definitions.Open(state.Place{Scope: spec.User, Dir: dir})
	if err != nil {
		return "", nil, err
	}
	var bridged []*spec.Server
	options.Format = MCPConfig
	config, err := encode(ctx, w, options, func(program string, server *spec.Server, _ string) []string {
		stored := definitions.Encode(server.Name, &server.Definition)
		store.Put(stored)
		bridged = append(bridged, server)
		return definitions.Call{Name: server.Name, Digest: stored.Digest(), StateDir: dir}.Argv(program)
	})
	if err != nil {
		return "", nil, err
	}
	document, err := config.Document()
	if err != nil {
		return "", nil, err
	}
	path := filepath.Join(dir, "mcp.json")
	if err := errors.Join(os.WriteFile(path, document, safefile.Private), store.Save()); err != nil {
		return "", nil, state.Failed(err)
	}
	return path, append(config.Warnings, w.InstallAheadOf(ctx, bridged)...), nil
}

func wait(cmd *exec.Cmd, signals <-chan os.Signal) (int, error) {
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case received := <-signals:
			if !reachedAlready(received) {
				_ = cmd.Process.Signal(received) // It may have ended just now.
			}
		case err := <-ended:
			if cmd.ProcessState == nil {
				return 0, err
			}
			if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}
