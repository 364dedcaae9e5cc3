//go:build unix

package privilege

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"mcpctl/internal/host"
	"mcpctl/internal/safefile"
)

// HomeOwner returns whom this process has to become before it touches the home. That is nil
// unless the process is root and the home is somebody else's.
func HomeOwner(h host.Host) (*Account, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	if _, err := os.Stat(h.Home); h.Pinned && errors.Is(err, fs.ErrNotExist) {
		return nil, Refused.Errorf("the home %s does not exist, so root cannot tell whose it is", h.Home).
			WithHint("check --home, or create the folder and give it to its user")
	}
	resolved, err := safefile.Resolve(h.Home)
	if err == nil {
		err = safefile.CheckLinks(h.Home, resolved)
	}
	if err != nil && !errors.Is(err, syscall.ENOTDIR) { // Some services have /dev/null for a home.
		return nil, Refused.Errorf("%w", err).WithHint("pass the home's real path with --home")
	}
	uid, gid := safefile.Owner(h.Home)
	if uid == 0 {
		return nil, nil
	}
	id := strconv.Itoa(uid)
	account := &Account{Name: id, UID: uid, GID: gid, Sudoer: h.Getenv("SUDO_UID") == id}
	if gid == 0 {
		account.GID = uid // The folder's group is only a guess at the user's, and must not be root's.
	}
	if account.Sudoer {
		account.Name = h.Getenv("SUDO_USER")
	}
	// A user of a directory service, or of a container, may be missing from /etc/passwd.
	if known, err := user.LookupId(id); err == nil {
		account.Name = known.Username
		groups, _ := known.GroupIds() // With fewer groups the process can only do less.
		for _, group := range groups {
			if number, err := strconv.Atoi(group); err == nil {
				account.Groups = append(account.Groups, number)
			}
		}
		if number, err := strconv.Atoi(known.Gid); err == nil {
			account.GID = number
		}
	}
	return account, nil
}

// Become gives up root for good, and returns the host as the account sees it.
func (a *Account) Become(h host.Host) (host.Host, error) {
	if err := errors.Join(syscall.Setgroups(a.Groups), syscall.Setgid(a.GID), syscall.Setuid(a.UID)); err != nil {
		return h, Refused.Errorf("cannot become user %s, who owns %s: %w", a.Name, h.Home, err).WithHint("run mcpctl as that user")
	}
	h.User = a.Name
	// git, npm and secret commands must find this user's files, not root's.
	failures := []error{os.Setenv("HOME", h.Home), os.Setenv("USER", a.Name), os.Setenv("LOGNAME", a.Name)}
	if h.Pinned {
		for _, name := range []string{"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"} {
			failures = append(failures, os.Unsetenv(name))
		}
	}
	return h, errors.Join(failures...)
}
