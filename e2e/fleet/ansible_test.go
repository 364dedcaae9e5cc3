//go:build e2e && linux

package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/internal/testenv"
)

const (
	playbook = top + "/ansible"
	// hosts holds each inventory host's program and spec.
	hosts = top + "/hosts"
)

// fleet is the example playbook, with inventory hosts that are all this machine.
type fleet struct {
	t     *testing.T
	bin   string
	users map[string]account
}

func newFleet(t *testing.T, bin string, size int) *fleet {
	f := &fleet{t, bin, map[string]account{}}
	must(t, os.CopyFS(playbook, os.DirFS(example("ansible"))))
	must(t, os.Mkdir(hosts, 0o755))
	type variables = map[string]any
	inventory := map[string]variables{"system": {"mcpctl_spec_src": playbook + "/system", "mcpctl_spec_dir": "/etc/mcpctl"}}
	for i := range size {
		name, user := fmt.Sprint("host", i), newAccount(t, 61000+i)
		f.users[name], inventory[name] = user, variables{"mcpctl_homes": []string{user.home}}
	}
	url, checksum := archive(t)
	content, err := json.Marshal(variables{"workstations": variables{"hosts": inventory, "vars": variables{
		"ansible_connection": "local", "ansible_python_interpreter": bin + "/python", "ansible_pipelining": true,
		"mcpctl_archive_url": url, "mcpctl_archive_sha256": checksum,
		"mcpctl_prefix": hosts + "/{{ inventory_hostname }}", "mcpctl_spec_dir": hosts + "/{{ inventory_hostname }}/spec",
	}}})
	must(t, err)
	write(t, playbook+"/inventory.json", string(content))
	return f
}

func (f *fleet) play(code int, limit string, args ...string) string {
	f.t.Helper()
	cmd := root.command(f.bin+"/ansible-playbook", append([]string{"-i", playbook + "/inventory.json", playbook + "/site.yml", "--diff", "--limit", limit}, args...)...)
	return exits(f.t, code, with(cmd, "TMPDIR="+top, "ANSIBLE_MODULE_COMPRESSION=ZIP_STORED"))
}

// changed returns the hosts whose line in the recap counts a change.
func changed(output string) (names []string) {
	for _, match := range regexp.MustCompile(`(?m)^(\w+) +: ok=\d+ +changed=[1-9]`).FindAllStringSubmatch(output, -1) {
		names = append(names, match[1])
	}
	return names
}

// applied returns the lines of the task that runs mcpctl, sorted because hosts finish in any order.
func applied(output string) []string {
	_, task, _ := strings.Cut(output, "Apply the spec]")
	task, _, _ = strings.Cut(task, "\nTASK [")
	return slices.Sorted(strings.Lines(task))
}

// predicts plays in check mode and then for real, and returns the real run's output.
func (f *fleet) predicts(limit string, want ...string) string {
	t := f.t
	t.Helper()
	state := func() string {
		return snapshot(t, top+"/home") + snapshot(t, hosts) + snapshot(t, "/etc") + snapshot(t, "/var/lib")
	}
	before := state()
	check := f.play(0, limit, "--check")
	if diff := cmp.Diff(before, state()); diff != "" {
		t.Errorf("check mode changed files:\n%s", diff)
	}
	run := f.play(0, limit)
	if !slices.Equal(changed(check), want) || !slices.Equal(changed(run), want) {
		t.Fatalf("want changes on %v:\n%s\n%s", want, check, run)
	}
	if diff := cmp.Diff(applied(check), applied(run)); diff != "" {
		t.Errorf("check mode did not predict the run:\n%s", diff)
	}
	return run
}

func TestAnsibleRole(t *testing.T) {
	bin := testenv.Conda(t, "ansible-core=2.20.3")
	onMachine(t, func() {
		f := newFleet(t, bin, 10)
		const all = "host*"

		contains(t, f.predicts(all, "host0", "host1", "host2", "host3", "host4", "host5", "host6", "host7", "host8", "host9"),
			`+  "command": "`+hosts+`/host7/bin/mcpctl"`)
		for _, user := range f.users {
			user.ownsHome(t)
			contains(t, read(t, user.in(".codex/config.toml")), "mcp_servers.github", "mcp_servers.db")
		}
		if second := f.play(0, all); strings.Count(second, " changed=0 ") != 10 {
			t.Fatalf("the second run changed something:\n%s", second)
		}

		edited := f.users["host3"].in(".gemini/settings.json")
		write(t, edited, strings.Replace(read(t, edited), "api.githubcopilot.com", "edited.example.com", 1))
		repair := f.play(0, all)
		contains(t, repair, `-  "url": "https://edited.example.com/mcp/"`)
		if !slices.Equal(changed(repair), []string{"host3"}) {
			t.Fatalf("want a change on host3 alone:\n%s", repair)
		}

		// Check mode sees a spec that is not on the host yet, with a part that has gone.
		write(t, hosts+"/host0/spec/mcp.d/gone.hcl", `server "gone" { command = "gone" }`)
		write(t, playbook+"/spec/mcp.d/docs.hcl", "variable \"words\" { type = list(string) }\nserver \"docs\" {\n command = \"docs\"\n args = var.words\n}\n")
		write(t, playbook+"/host_vars/host0.yml", `mcpctl_vars: {words: ["$HOME é", "%{x}"]}`)
		f.predicts("host0", "host0")
		contains(t, read(t, f.users["host0"].in(".codex/config.toml")), `"$HOME é"`, `"%{x}"`)
		absent(t, hosts+"/host0/spec/mcp.d/gone.hcl")

		// This host plays alone: the others share its /etc, and warn of what it writes there.
		write(t, playbook+"/system/mcp.hcl", systemSpec)
		f.predicts("system", "system")
		contains(t, read(t, "/etc/gemini-cli/settings.json"), hosts+"/system/bin/mcpctl")

		// One host has a broken client, one has the wrong checksum and one the wrong folder.
		write(t, f.users["host0"].in(".claude.json"), "{ broken")
		must(t, os.Remove(f.users["host0"].in(".codex/config.toml")))
		write(t, playbook+"/host_vars/host1.yml", `mcpctl_archive_sha256: "`+strings.Repeat("a", 64)+`"`)
		write(t, playbook+"/host_vars/host2.yml", "mcpctl_spec_src: /nowhere")
		contains(t, f.play(2, "host0,host1,host2"), "no mcp.hcl in /nowhere", "claude: ", "is not valid JSON", "config_invalid", "The checksum for")
		contains(t, read(t, f.users["host0"].in(".codex/config.toml")), "mcp_servers.github")
		absent(t, hosts+"/host1/lib/mcpctl/"+strings.Repeat("a", 16))
		if left, _ := filepath.Glob(top + "/mcpctl.*/*"); len(left) > 0 {
			t.Errorf("scratch files were left: %v", left)
		}
	})
}

func TestAnsibleRoleKeepsExecutableBits(t *testing.T) {
	bin := testenv.Conda(t, "ansible-core=2.20.3")
	onMachine(t, func() {
		f := newFleet(t, bin, 1)
		const source = playbook + "/with plugin"
		write(t, playbook+"/host_vars/host0.yml", "mcpctl_spec_src: "+source+"\nmcpctl_spec_files: [mcp.hcl, mcp.lock, kit]\n")
		write(t, source+"/mcp.hcl", "clients = [\"codex\"]\nplugin \"kit\" { path = \"./kit\" }\n")
		write(t, source+"/kit/.mcp.json", `{"kit": {"command": "./start"}}`)
		write(t, source+"/kit/start", "#!/bin/sh\n")
		write(t, source+"/kit/.helper", "#!/bin/sh\n")

		// The files are private on the controller, and must not be on the host.
		deploy := func(executable, plain string) {
			must(t, os.Chmod(source+"/kit/"+executable, 0o700))
			must(t, os.Chmod(source+"/kit/"+plain, 0o600))
			exits(t, 0, root.command(mcpctl, "lock", "-f", source))
			f.predicts("host0", "host0")
			contains(t, snapshot(t, hosts+"/host0/spec/kit"), executable+" -rwxr-xr-x", plain+" -rw-r--r--")
		}
		deploy("start", ".helper")
		deploy(".helper", "start")
		contains(t, f.play(0, "host0"), " changed=0 ")
	})
}

func TestAnsibleRoleMirrorsItsEntries(t *testing.T) {
	bin := testenv.Conda(t, "ansible-core=2.20.3")
	onMachine(t, func() {
		f := newFleet(t, bin, 1)
		const source, copied = playbook + "/mirrored", hosts + "/host0/spec"
		write(t, playbook+"/host_vars/host0.yml", "mcpctl_spec_src: "+source+"\nmcpctl_spec_files: [mcp.hcl, mcp.lock, mcp.d, .mcpctl, kit, more/tool]\n")
		write(t, source+"/mcp.hcl", "clients = [\"codex\"]\nplugin \"kit\" { path = \"./kit\" }\n")
		for _, name := range []string{"kit/skills/a/SKILL.md", "kit/old/deep/file", "kit/turns/file", "kit/flips"} {
			write(t, source+"/"+name, "text\n")
		}
		deploy := func() string {
			t.Helper()
			exits(t, 0, root.command(mcpctl, "lock", "-f", source))
			// Without a cache, the host's copy has to match the lock.
			must(t, os.RemoveAll(f.users["host0"].in(".local/state/mcpctl/plugins")))
			return f.predicts("host0", "host0")
		}
		deploy()

		// Files go and change their kind, and a link on the host leads out of the entry.
		must(t, errors.Join(os.RemoveAll(source+"/kit/old"), os.RemoveAll(source+"/kit/turns"), os.Remove(source+"/kit/flips")))
		write(t, source+"/kit/flips/file", "text\n")
		write(t, hosts+"/outside/file", "stays")
		must(t, os.Symlink(hosts+"/outside", copied+"/kit/stray"))
		for link, target := range map[string]string{"turns": "skills/a", "link": "flips/file", "dangling": "nothing"} {
			must(t, os.Symlink(target, source+"/kit/"+link))
		}
		// What a link out of its entry leads to is not on the host, and is copied.
		write(t, playbook+"/shared.hcl", "plugin \"tool\" { path = \"./more/tool\" }\n")
		write(t, source+"/more/tool/SKILL.md", "text\n")
		must(t, errors.Join(os.Mkdir(source+"/mcp.d", 0o755), os.Symlink("../../shared.hcl", source+"/mcp.d/shared.hcl")))
		write(t, copied+"/.env", "stays")
		write(t, copied+"/more/other", "stays")
		contains(t, deploy(), `+plugin "tool"`)
		absent(t, copied+"/kit/old", copied+"/kit/stray")
		contains(t, snapshot(t, copied), "kit/turns L", "kit/link L", "kit/dangling L", "shared.hcl -rw-r--r--")
		for _, path := range []string{hosts + "/outside/file", copied + "/.env", copied + "/more/other"} {
			contains(t, read(t, path), "stays")
		}
		contains(t, f.play(0, "host0"), " changed=0 ")

		before := snapshot(t, copied)
		for _, entry := range []string{"..", "."} {
			contains(t, f.play(2, "host0", "-e", `{"mcpctl_spec_files": ["`+entry+`"]}`), "is not a file or folder in")
		}
		if diff := cmp.Diff(before, snapshot(t, copied)); diff != "" {
			t.Errorf("a refused entry changed files:\n%s", diff)
		}
	})
}

func TestAnsibleRoleSparesWhatMcpctlWrites(t *testing.T) {
	bin := testenv.Conda(t, "ansible-core=2.20.3")
	onMachine(t, func() {
		f := newFleet(t, bin, 1)
		const source, copied = playbook + "/system", "/etc/mcpctl"
		write(t, playbook+"/host_vars/system.yml", "mcpctl_spec_files: [mcp.hcl, mcp.lock, .mcpctl, kit, .mcp.json, .claude]\n")
		write(t, source+"/mcp.hcl", "clients = [\"claude\"]\nscope = \"project\"\nplugin \"kit\" { path = \"./kit\" }\n")
		write(t, source+"/kit/.mcp.json", `{"kit": {"command": "${CLAUDE_PLUGIN_ROOT}/start"}}`)
		write(t, source+"/kit/skills/a/SKILL.md", "text\n")
		exits(t, 0, root.command(mcpctl, "lock", "-f", source))
		f.play(0, "system")
		written := snapshot(t, copied)
		contains(t, written, "ledger.json", "definitions.jsonl", "/mcpctl/.mcp.json", "skills/kit-a", "skills/.gitignore")

		// Neither the controller's own ledger nor its lack of a lock undoes the host's.
		write(t, source+"/.mcpctl/ledger.json", `{"format_version": 1}`)
		must(t, os.Rename(source+"/mcp.lock", playbook+"/mcp.lock"))
		contains(t, f.play(0, "system"), " changed=0 ")
		if diff := cmp.Diff(written, snapshot(t, copied)); diff != "" {
			t.Errorf("the host's own files changed:\n%s", diff)
		}

		must(t, os.Rename(playbook+"/mcp.lock", source+"/mcp.lock"))
		write(t, copied+"/.mcpctl/trees/old.json", "{}")
		f.predicts("system", "system")
		absent(t, copied+"/.mcpctl/trees")
	})
}
