//go:build !darwin && !windows

package keyring

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/godbus/dbus/v5"
)

const (
	busVariable   = "DBUS_SESSION_BUS_ADDRESS"
	secretService = "org.freedesktop.secrets"
)

// reach finds the user's session bus and checks that it offers a keyring. It must succeed before
// the library is called, which would otherwise start a bus of its own and leave it running.
func reach() error {
	if address := os.Getenv(busVariable); address == "" || address == "autolaunch:" {
		// Several clients drop both variables, but the socket has a usual place.
		dir := os.Getenv("XDG_RUNTIME_DIR")
		if dir == "" {
			dir = "/run/user/" + strconv.Itoa(os.Getuid())
		}
		socket := filepath.Join(dir, "bus")
		if _, err := os.Stat(socket); err != nil {
			return errors.New("there is no session bus")
		}
		if err := os.Setenv(busVariable, "unix:path="+dbus.EscapeBusAddressValue(socket)); err != nil {
			return err
		}
	}
	bus, err := dbus.SessionBus()
	if err != nil {
		return err
	}
	for _, method := range []string{"ListNames", "ListActivatableNames"} {
		var names []string
		if err := bus.BusObject().Call("org.freedesktop.DBus."+method, 0).Store(&names); err != nil {
			return err
		}
		if slices.Contains(names, secretService) {
			return nil
		}
	}
	return errors.New("the session bus has no Secret Service")
}
