package main

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"slices"

	"mcpctl/internal/fault"
	"mcpctl/internal/privilege"
	"mcpctl/internal/workspace"
	"mcpctl/spec"
)

// settleUser decides who root is in another user's home: its owner, unless the work is all
// system-wide. Root then keeps its records in its own home, and leaves the other alone.
func (a *app) settleUser() error {
	owner, err := privilege.HomeOwner(a.host)
	if err != nil || owner == nil {
		return err
	}
	path, _ := spec.Find(a.File, a.host) // A command that needs a spec reports that there is none.
	// Only the user who ran sudo may have a spec that keeps root. Anyone else's could write anywhere.
	if a.host.Pinned || a.host.Root == "" && (!owner.Sudoer || !a.specIsSystemWide()) {
		a.host, err = owner.Become(a.host)
		// The search must not pass over a spec that only root can see, and apply another.
		if _, hidden := os.Lstat(path); errors.Is(hidden, fs.ErrPermission) {
			a.File = path
		}
		return err
	}
	a.File = path
	root, err := user.LookupId("0")
	if err != nil {
		return privilege.Refused.Errorf("cannot find root's home: %w", err).WithHint("use sudo -H")
	}
	a.host.Home, a.host.Pinned = root.HomeDir, true
	return nil
}

func (a *app) specIsSystemWide() bool {
	w, err := workspace.Open(a.specOptions())
	if err != nil {
		return false // The command reports it.
	}
	s := w.Spec
	return (s.Scope == spec.System || len(s.Targets) > 0) && s.Codemode == nil &&
		!slices.ContainsFunc(s.Targets, func(t spec.Target) bool { return t.Scope != spec.System })
}

// explainDenial tells root why it was denied anything.
func (a *app) explainDenial(err error) error {
	if a.host.User == "" || !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return fault.From(err).WithHint("mcpctl acts as user %s, who owns %s; keep the spec where that user can read it, such as /etc/mcpctl", a.host.User, a.host.Home)
}
