package definitions

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"mcpctl/spec"
)

// Call is the arguments of the `mcpctl run` that a client's entry starts. Entries outlive
// versions of mcpctl, so their form never changes.
type Call struct {
	Name, Digest string
	// StateDir is set if the definition is not in the user's default state folder.
	StateDir string
	// Project is set if it is in a project's.
	Project bool
}

// Argv returns the command line, given mcpctl's path.
func (c Call) Argv(program string) []string {
	argv := []string{program, "run", c.Name, "--digest", c.Digest}
	switch {
	case c.Project:
		return append(argv, "--project")
	case c.StateDir != "":
		return append(argv, "--state-dir", c.StateDir)
	default:
		return argv
	}
}

// ParseCall recognises an entry that Argv wrote, also behind a wrapper such as cmd /c.
func ParseCall(entry *spec.Definition) (Call, bool) {
	var args []string
	for _, arg := range entry.Args {
		args = append(args, arg.String())
	}
	i := slices.Index(args, "--digest")
	if i < 2 || i+1 == len(args) || args[i-2] != "run" {
		return Call{}, false
	}
	call := Call{Name: args[i-1], Digest: args[i+1]}
	switch rest := args[i+2:]; {
	case len(rest) == 1 && rest[0] == "--project":
		call.Project = true
	case len(rest) == 2 && rest[0] == "--state-dir":
		call.StateDir = rest[1]
	case len(rest) > 0:
		return Call{}, false
	}
	return call, true
}

// Program returns an absolute path to this mcpctl that survives an upgrade: the link on the
// PATH, or the one it was started by, rather than a versioned folder behind it.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	selfInfo, err := os.Stat(self)
	if err != nil {
		return "", err
	}
	for _, name := range []string{"mcpctl", os.Args[0]} {
		if path, err := exec.LookPath(name); err == nil {
			if info, err := os.Stat(path); err == nil && os.SameFile(info, selfInfo) {
				return filepath.Abs(path)
			}
		}
	}
	return self, nil
}
