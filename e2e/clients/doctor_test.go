//go:build e2e

package clients

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"mcpctl/e2e/probe"
	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

// TestDoctorAgreesWithClient has servers that start only with some variable, folder or path.
// Those that doctor calls healthy must be just those that the client connects to.
func TestDoctorAgreesWithClient(t *testing.T) {
	realclient.Each(t, all[:4], func(t *testing.T, client realclient.Client, binary string) {
		home := realclient.NewHome(t, binary, "AMBIENT=1", "AMBIENT_TOKEN=1", "MCPCTL_KEYRING=off")
		program := testenv.Build(t, probe.Program)
		if err := os.Symlink(program, filepath.Join(home.Dir, "probe")); err != nil {
			t.Fatal(err)
		}
		spec := fmt.Sprintf("clients = [%q]\n", client.ID)
		for name, condition := range map[string]string{"always": "true", "ambient": "printenv AMBIENT", "token": "printenv AMBIENT_TOKEN"} {
			script := fmt.Sprintf("%s >/dev/null && exec %s %s", condition, program, probe.NewReportFile(t))
			spec += fmt.Sprintf("server %q {\n  command = \"sh\"\n  args = [\"-c\", %q]\n}\n", name, script)
		}
		// mcpctl would expand the tilde, so it is put into the entry as it is.
		command := `"~/probe"`
		if client.ID == "opencode" {
			command = fmt.Sprintf(`["~/probe", %q]`, probe.NewReportFile(t))
		}
		home.Apply(spec + fmt.Sprintf(`
server "tilde" {
  command = "replaced"
  args    = [%q]
  override %q {
    extra = { command = %s }
  }
}
`, probe.NewReportFile(t), client.ID, command))

		said, _ := home.Command(binary, "doctor", "--json", "--timeout", "2m").Output() // Some fail.
		var report struct {
			Entries []struct{ Server, Status string }
		}
		if err := json.Unmarshal(said, &report); err != nil || len(report.Entries) != 4 {
			t.Fatalf("%v:\n%s", err, said)
		}
		var healthy []string
		for _, entry := range report.Entries {
			if entry.Status == "healthy" {
				healthy = append(healthy, entry.Server)
			}
		}
		if len(healthy) == 0 {
			t.Fatalf("nothing is healthy:\n%s", said)
		}
		home.Connects(client, healthy...)
	})
}
