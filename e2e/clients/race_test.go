//go:build e2e

package clients

import (
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/e2e/realclient"
)

// TestRace keeps eight specs applying for as long as Claude Code is adding servers of its own.
func TestRace(t *testing.T) {
	const specs, adders, adds = 8, 2, 6
	realclient.Each(t, []realclient.Client{realclient.Claude}, func(t *testing.T, client realclient.Client, binary string) {
		home, claude := realclient.NewHome(t, binary), client.Install(t)
		var mu sync.Mutex
		want := map[string]string{}
		run := func(server, command, program string, args ...string) {
			if out, err := home.Command(program, args...).CombinedOutput(); err != nil {
				t.Errorf("%v: %v\n%s", args, err, out)
			}
			mu.Lock()
			defer mu.Unlock()
			want[server] = command
		}
		var adding, applying sync.WaitGroup
		var added atomic.Bool
		for i := range adders {
			adding.Go(func() {
				for j := range adds {
					name := fmt.Sprintf("theirs%d-%d", i, j)
					run(name, "theirs", claude, "mcp", "add", "--scope", "user", name, "--", "theirs")
				}
			})
		}
		for i := range specs {
			name := fmt.Sprint("ours", i)
			home.Write("work/"+name+"/mcp.hcl", fmt.Sprintf("clients = [\"claude\"]\nvariable \"v\" {}\nserver %q { command = var.v }", name))
			applying.Go(func() {
				for round := 0; round == 0 || !added.Load(); round++ {
					run(name, fmt.Sprint("v", round), binary, "apply", "-y", "-f", name, "--var", fmt.Sprint("v=v", round))
				}
			})
		}
		adding.Wait()
		added.Store(true)
		applying.Wait()

		var config struct {
			MCPServers map[string]struct{ Command string }
		}
		if err := json.Unmarshal([]byte(home.Read(".claude.json")), &config); err != nil {
			t.Fatal(err)
		}
		got := map[string]string{}
		for name, server := range config.MCPServers {
			got[name] = server.Command
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
}
