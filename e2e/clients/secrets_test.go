//go:build e2e

package clients

import (
	"fmt"
	"strings"
	"testing"

	"mcpctl/e2e/probe"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

// awkward has all that clients expand, unescape or choke on.
const awkward = `a$b"c\d ${X}`

// TestAwkwardSecretArrivesIntact leaves the choice of entry to launch = "auto".
func TestAwkwardSecretArrivesIntact(t *testing.T) {
	realclient.Each(t, all, func(t *testing.T, client realclient.Client, binary string) {
		sources := map[string]string{"block": "secret.key", "variable": `env("SOURCE_TOKEN")`}
		if client.ID == "gemini" {
			// It hides a variable that is named like a secret, and mangles it when told to pass it.
			sources["variable"] = `env("SOURCE_VALUE")`
		}
		// X and b are set, so that one expansion too many shows.
		home := realclient.NewHome(t, binary, "SOURCE_TOKEN="+awkward, "SOURCE_VALUE="+awkward, "X=expanded", "b=expanded", "MCPCTL_KEYRING=off")
		spec := fmt.Sprintf("clients = [%q]\nsecret \"key\" { file = \"key\" }\n", client.ID)
		var servers []string
		reports, remotes := map[string]probe.ReportFile{}, map[string]*probe.HTTP{}
		for source, reference := range sources {
			reports[source], remotes[source] = probe.NewReportFile(t), probe.NewHTTP(t)
			servers = append(servers, "local-"+source, "remote-"+source)
			spec += fmt.Sprintf(`
server "local-%[1]s" {
  command = %[3]q
  args    = [%[4]q]
  env     = { API_KEY = %[2]s }
}

server "remote-%[1]s" {
  url     = "%[5]s/mcp"
  headers = { X-Api-Key = %[2]s }
}
`, source, reference, testenv.Build(t, probe.Program), reports[source], remotes[source].URL)
		}
		home.Apply(spec)
		home.Nowhere("a$b")
		home.Write("work/key", awkward+"\n")

		home.Connects(client, servers...)
		for source := range sources {
			if got := reports[source].Read(t).Env["API_KEY"]; got != awkward {
				t.Errorf("the stdio server got %q from the %s", got, source)
			}
			for _, r := range remotes[source].Requests(t) {
				if got := r.Header.Get("X-Api-Key"); got != awkward {
					t.Errorf("the HTTP server got %q from the %s", got, source)
				}
			}
		}
		if said := home.Mcpctl("doctor", "--strict", "--timeout", "2m"); !strings.HasSuffix(said, "\n4 healthy.\n") {
			t.Errorf("doctor disagrees with the client:\n%s", said)
		}
	})
}
