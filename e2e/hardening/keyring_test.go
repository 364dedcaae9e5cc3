//go:build e2e && linux

package hardening

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"
	secretservice "github.com/zalando/go-keyring/secret_service"

	"mcpctl/internal/keyring"
)

// serveKeyring starts a real bus with a stand-in for the Secret Service, which holds one of
// mcpctl's items at first. It returns the bus's address.
func serveKeyring(t *testing.T, programs, name, value string) string {
	t.Helper()
	config := filepath.Join(t.TempDir(), "bus.conf")
	must(t, os.WriteFile(config, []byte(`<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">
		<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`), 0o600))
	daemon := exec.CommandContext(t.Context(), filepath.Join(programs, "dbus-daemon"), "--config-file", config, "--print-address")
	daemon.Env, daemon.Cancel = []string{}, func() error { return daemon.Process.Signal(os.Interrupt) }
	out, err := daemon.StdoutPipe()
	must(t, err)
	must(t, daemon.Start())
	t.Cleanup(func() { _ = daemon.Wait() })
	address, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	address = strings.TrimSpace(address)

	bus, err := dbus.Connect(address, dbus.WithContext(t.Context()))
	must(t, err)
	const top, none dbus.ObjectPath = "/org/freedesktop/secrets", "/"
	export := func(path dbus.ObjectPath, kind string, methods map[string]any) {
		must(t, bus.ExportMethodTable(methods, path, "org.freedesktop.Secret."+kind))
	}
	export(top, "Service", map[string]any{
		"Unlock": func(paths []dbus.ObjectPath) ([]dbus.ObjectPath, dbus.ObjectPath, *dbus.Error) {
			return paths, none, nil
		},
		"OpenSession": func(string, dbus.Variant) (dbus.Variant, dbus.ObjectPath, *dbus.Error) {
			return dbus.MakeVariant(""), top + "/session", nil
		},
	})
	var items keyring.Memory
	pathOf := func(name string) dbus.ObjectPath { return top + dbus.ObjectPath(fmt.Sprintf("/item/%x", name)) }
	store := func(name, value string) *dbus.Error {
		export(pathOf(name), "Item", map[string]any{
			"GetSecret": func(session dbus.ObjectPath) (secretservice.Secret, *dbus.Error) {
				return secretservice.NewSecret(session, value), nil
			},
			"Delete": func() (dbus.ObjectPath, *dbus.Error) { return none, busError(items.Delete(name)) },
		})
		return busError(items.Set(name, value))
	}
	export(top+"/aliases/default", "Collection", map[string]any{
		"SearchItems": func(wanted map[string]string) ([]dbus.ObjectPath, *dbus.Error) {
			if _, err := items.Get(wanted["username"]); err == nil && wanted["service"] == "mcpctl" {
				return []dbus.ObjectPath{pathOf(wanted["username"])}, nil
			}
			return nil, nil
		},
		"CreateItem": func(properties map[string]dbus.Variant, secret secretservice.Secret, _ bool) (item, prompt dbus.ObjectPath, err *dbus.Error) {
			attributes, _ := properties["org.freedesktop.Secret.Item.Attributes"].Value().(map[string]string)
			return pathOf(attributes["username"]), none, store(attributes["username"], string(secret.Value))
		},
	})
	if err := store(name, value); err != nil {
		t.Fatal(err)
	}
	_, err = bus.RequestName("org.freedesktop.secrets", 0)
	must(t, err)
	return address
}

func busError(err error) *dbus.Error {
	if err == nil {
		return nil
	}
	return dbus.MakeFailedError(err)
}
