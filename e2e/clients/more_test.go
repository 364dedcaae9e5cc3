//go:build e2e

package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/e2e/probe"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/host"
	"mcpctl/internal/testenv"
	"mcpctl/providers"
)

// TestMoreClients starts each client once, with plain entries, references, and text that it
// must not expand or run.
func TestMoreClients(t *testing.T) {
	const token = "canary-7f3a9c1e5b"
	listing := []realclient.Client{realclient.Qwen, realclient.Kilo, realclient.Droid, realclient.Amp}
	prompted := []realclient.Client{realclient.Copilot, realclient.Kimi, realclient.Cline, realclient.Crush}
	var program string
	realclient.Each(t, slices.Concat(listing, prompted), func(sub *testing.T, client realclient.Client, binary string) {
		if program == "" {
			program = testenv.Build(t, probe.Program)
		}
		t := sub
		home := realclient.NewHome(t, binary, "PROBE_TOKEN="+token, "SOURCE_KEY="+awkward, "X=expanded", "b=expanded", "MCPCTL_KEYRING=off")
		plain, referring, literal := probe.NewReportFile(t), probe.NewReportFile(t), probe.NewReportFile(t)
		plainURL, referringURL := probe.NewHTTP(t), probe.NewHTTP(t)
		const text = "$(touch ran) `touch ran` ${X} $X {env:X} ${env:X}"
		spec := fmt.Sprintf(`
clients = [%[1]q]
locals { text = "$(touch ran) `+"`touch ran`"+` $${X} $X {env:X} $${env:X}" }

server "plain" {
  launch  = "direct"
  command = %[2]q
  args    = [%[3]q, "two words", "é&<>", "C:\\it's \"x\""]
  env     = { PLAIN = "a b" }
}
server "referring" {
  command = %[2]q
  args    = [%[4]q]
  env     = { API_KEY = env("SOURCE_KEY") }
}
server "literal" {
  command = %[2]q
  args    = [%[5]q, local.text]
  env     = { TEXT = local.text }
}
server "remote" {
  launch  = "direct"
  url     = "%[6]s/mcp?team=a"
  headers = { X-Plain = "a b" }
}
server "keyed" {
  url     = "%[7]s/mcp"
  headers = { Authorization = "Bearer ${env("PROBE_TOKEN")}", X-Api-Key = env("SOURCE_KEY") }
}
`, client.ID, program, plain, referring, literal, plainURL.URL, referringURL.URL)
		// Only a prompt shows which tools a client offers.
		if slices.ContainsFunc(prompted, func(c realclient.Client) bool { return c.ID == client.ID }) {
			for name, filter := range map[string]string{"denied": `deny = ["hello"]`, "narrowed": `allow = ["other"]`} {
				spec += fmt.Sprintf("server %q {\n  url = %q\n  tools { %s }\n}\n", name, probe.NewHTTP(t).URL, filter)
			}
		}
		// Most of them cannot read a file as Notepad once saved it.
		config := providers.Find(client.ID).Locate("user", host.Host{OS: "linux", Home: home.Dir, Pinned: true, LookupEnv: os.LookupEnv}, "")[0]
		home.Write(strings.TrimPrefix(config, home.Dir), "\ufeff{\r\n}\r\n")
		home.Apply(spec)
		home.Nowhere(token)

		home.Connects(client, "plain", "referring", "literal", "remote", "keyed")
		remote, keyed := plainURL.Requests(t)[0], referringURL.Requests(t)[0]
		want := []string{"two words", "é&<>", `C:\it's "x"`, text, "a b", awkward, text, "/mcp?team=a", "a b", "Bearer " + token, awkward}
		got := slices.Concat(plain.Read(t).Args, literal.Read(t).Args, []string{
			plain.Read(t).Env["PLAIN"], referring.Read(t).Env["API_KEY"], literal.Read(t).Env["TEXT"],
			remote.RequestURI, remote.Header.Get("X-Plain"), keyed.Header.Get("Authorization"), keyed.Header.Get("X-Api-Key"),
		})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		if _, err := os.Stat(filepath.Join(home.Work, "ran")); err == nil {
			t.Error("literal text was run as a command")
		}
		// What the client wrote back while it ran is no drift.
		home.Mcpctl("plan", "--detailed-exitcode")
	})
}
