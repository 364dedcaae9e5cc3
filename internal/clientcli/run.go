// Package clientcli runs a client's own command for adding and removing servers, and finds out
// what that did to the rest of its config.
package clientcli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"mcpctl/bridge"
	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/mask"
	"mcpctl/internal/program"
	"mcpctl/providers"
)

// Error codes.
const (
	Missing fault.Code = "driver_missing"
	Failed  fault.Code = "driver_failed"
)

// Command is a client's program, ready to run.
type Command struct {
	host  host.Host
	name  string
	env   program.Environ
	limit time.Duration
	// Dir is the project, or empty for the user's config.
	Dir string
}

// Find locates the client's program.
func Find(provider *providers.Provider, h host.Host) (*Command, error) {
	c := &Command{host: h, name: provider.CLI().Program, env: environment(provider, h), limit: time.Minute}
	if _, err := program.Locate(h, c.name, h.Home, c.env); err != nil {
		return nil, Missing.Errorf(`driver = "cli" needs the command %s: %w`, c.name, err).
			WithHint(`install %s, or remove driver = "cli" to have mcpctl edit the file`, provider.Name)
	}
	return c, nil
}

// environment holds no secret, as some clients save their config with its references expanded.
func environment(provider *providers.Provider, h host.Host) program.Environ {
	env := program.Environ{"HOME=" + h.Home, "NO_COLOR=1"}
	names := append([]string{"PATH", "LANG", "TMPDIR"}, provider.CLI().Variables...)
	if h.OS == "windows" {
		env = append(env, "USERPROFILE="+h.Home, "APPDATA="+h.AppConfig(), "LOCALAPPDATA="+h.LocalAppData())
		names = append(names, "ComSpec", "PATHEXT", "SystemDrive", "SystemRoot", "TEMP", "TMP")
	}
	for _, name := range names {
		if value := h.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range provider.Files.MovedBy {
		if path := h.Moved(name, ""); path != "" {
			env = append(env, name+"="+path)
		}
	}
	return env
}

// Run makes a call. Its error only explains a wrong result: these commands fail after they have
// saved, and succeed without saving.
func (c *Command) Run(ctx context.Context, call providers.Call) error {
	found, err := program.Find(c.host, append([]string{c.name}, call.Args...), c.host.Home, c.env)
	if err != nil {
		return err
	}
	// An empty folder has no project's config to read, and no .env to load secrets from.
	if found.Dir = c.Dir; c.Dir == "" {
		if found.Dir, err = os.MkdirTemp("", "mcpctl-"); err != nil {
			return err
		}
		defer os.RemoveAll(found.Dir)
	}
	ctx, cancel := context.WithTimeout(ctx, c.limit)
	defer cancel()
	var said tail
	cmd := found.Command(ctx)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(call.Answers), &said, &said, time.Second
	switch err = bridge.RunGroup(ctx, cmd); {
	case ctx.Err() == context.DeadlineExceeded:
		return fmt.Errorf("it was stopped after %g s", c.limit.Seconds())
	case err != nil && said.lastLine() != "":
		return fmt.Errorf("%w: %s", err, mask.Text(said.lastLine()))
	default:
		return err
	}
}

// tail keeps the end of a program's output.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-4096):]
	return len(p), nil
}

// lastLine is empty for a line that is long, or that may quote a config.
func (t tail) lastLine() string {
	text := strings.TrimSpace(string(t))
	if line := text[strings.LastIndexByte(text, '\n')+1:]; len(line) <= 300 && !strings.ContainsAny(line, `{}"`) {
		return line
	}
	return ""
}
