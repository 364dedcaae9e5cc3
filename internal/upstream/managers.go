package upstream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/program"
)

// Machine is where package managers run. They get Environ, for the sake of the user's mirrors,
// proxies and credentials.
type Machine struct {
	Host    host.Host
	Environ program.Environ
	// PassEnv names the credentials that a package's own scripts may see.
	PassEnv []string
	// NoBuild keeps a package's code from running while it is resolved.
	NoBuild bool
}

// NPM runs the user's npm in dir, which needs a package.json, and returns its JSON output.
// The user's settings choose the registry, proxy and credentials, but not the shape of a tree.
func (m Machine) NPM(ctx context.Context, dir string, args ...string) ([]byte, error) {
	stdout, stderr, err := m.run(ctx, dir, "npm", append(args,
		"--json", "--color=false", "--audit=false", "--fund=false", "--update-notifier=false", "--progress=false",
		"--global=false", "--workspaces=false", "--dry-run=false", "--package-lock=true",
		"--legacy-peer-deps=false", "--install-strategy=hoisted", "--include=optional", "--include=peer",
		// By default npm waits 70 seconds before it gives up on a registry.
		"--fetch-retry-mintimeout=300", "--fetch-retry-maxtimeout=1500")...)
	if !isExit(err) {
		return stdout, err
	}
	var report struct {
		Error struct{ Code, Summary string }
	}
	_ = json.Unmarshal(stdout, &report)
	failure := npmCode(report.Error.Code).Errorf("npm: %s", excerpt(cmp.Or(report.Error.Summary, string(stderr), err.Error())))
	return nil, hinted(failure, "npm")
}

func npmCode(code string) fault.Code {
	switch code {
	case "E404":
		return NotFound
	case "ETARGET", "ENOVERSIONS":
		return NoMatch
	case "E429":
		return RateLimited
	case "E401", "E403", "ENEEDAUTH":
		return Denied
	case "EINTEGRITY":
		return HashMismatch
	case "ECONNREFUSED", "ECONNRESET", "ENOTFOUND", "EAI_AGAIN", "ETIMEDOUT", "ENETUNREACH", "EHOSTUNREACH", "E500", "E502", "E503", "E504":
		return Unreachable
	default:
		return Failed
	}
}

// UV runs the user's uv in dir, and returns its output and its warnings. Even to resolve, it
// may build a package.
func (m Machine) UV(ctx context.Context, dir string, args ...string) (stdout []byte, warnings string, err error) {
	// uv takes settings from the nearest uv.toml above it, which in a shared folder could be anyone's.
	if err := os.WriteFile(filepath.Join(dir, "uv.toml"), nil, 0o600); err != nil {
		return nil, "", err
	}
	stdout, stderr, err := m.ForScripts("uv").run(ctx, dir, "uv", append(args, "--color=never", "--no-progress")...)
	message := strings.Join(strings.Fields(string(stderr)), " ")
	if !isExit(err) {
		return stdout, message, err
	}
	return nil, "", hinted(uvCode(message).Errorf("uv: %s", excerpt(cmp.Or(message, err.Error()))), "uv")
}

// uvCode goes by the wording, as uv has no error codes.
func uvCode(message string) fault.Code {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	switch {
	case says("Hash mismatch"):
		return HashMismatch
	case says("429 Too Many"):
		return RateLimited
	case says("401 Unauthorized", "403 Forbidden"):
		return Denied
	case says("not found in the package registry"):
		return NotFound
	case says("No solution found"):
		return NoMatch
	case says("Failed to fetch", "Request failed"):
		return Unreachable
	default:
		return Failed
	}
}

func hinted(err *fault.Error, manager string) error {
	switch err.Code {
	case NotFound, NoMatch:
		return err.WithHint("check the name and the version")
	case RateLimited:
		return err.WithHint("try again later")
	case Denied:
		return err.WithHint("check %s's own settings for its registry and credentials; name any other variable that it needs in the server's pass_env", manager)
	case Unreachable:
		return err.WithHint("check the network, and %s's own settings for its registry, proxy and credentials", manager)
	case HashMismatch:
		return err.WithHint("the download is not what was locked; find out why before you run mcpctl lock --upgrade")
	default:
		return err
	}
}

func isExit(err error) bool {
	_, exited := errors.AsType[*exec.ExitError](err)
	return exited
}

func (m Machine) run(ctx context.Context, dir, manager string, args ...string) (stdout, stderr []byte, err error) {
	found, err := program.Find(m.Host, append([]string{manager}, args...), dir, m.Environ)
	if err != nil {
		return nil, nil, ManagerMissing.Errorf("%s is not on the PATH", manager).WithHint("install %s", manager)
	}
	var out, errOut bytes.Buffer
	cmd := found.Command(ctx)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &errOut
	// An install script may leave a process behind that holds the pipes.
	cmd.WaitDelay = time.Second
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return out.Bytes(), errOut.Bytes(), cmp.Or(ctx.Err(), err)
}

// excerpt makes a program's complaint one safe line, without the credentials in its URLs.
func excerpt(message string) string {
	const maxWords = 120
	words := strings.Fields(message)
	for i, word := range words {
		if start := strings.Index(word, "http"); start >= 0 {
			address := strings.TrimRight(word[start:], "`'\").,:")
			if parsed, err := url.Parse(address); err == nil && (parsed.User != nil || parsed.RawQuery != "") {
				parsed.User, parsed.RawQuery = nil, ""
				words[i] = strings.Replace(word, address, parsed.String(), 1)
			}
		}
	}
	if len(words) > maxWords {
		words = slices.Concat(words[:maxWords/2], []string{"..."}, words[len(words)-maxWords/2:])
	}
	return display.Line(strings.Join(words, " "))
}
