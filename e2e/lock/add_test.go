//go:build e2e

package lock

import (
	"strings"
	"testing"

	"mcpctl/e2e/realclient"
	"mcpctl/internal/testenv"
)

func TestAddLocksWhatItAdds(t *testing.T) {
	testenv.Node(t)
	testenv.Offline(t, func() {
		binary := testenv.Build(t, "cmd/mcpctl")
		p := project{realclient.NewHome(t, binary, npmIndex(t).npmEnv()), t, binary}
		p.exits(0, "add app --npm app@^1 --client claude --apply -- word", "Applied: 1 added")
		contains(t, p.start(), "app 1.0.0 with dep 1.0.0 word")
		p.exits(0, "lock --check")

		before := p.Read("work/mcp.hcl")
		if p.exits(1, "add other --npm missing", "package_not_found"); p.Read("work/mcp.hcl") != before {
			t.Errorf("a package that cannot be locked was added:\n%s", p.Read("work/mcp.hcl"))
		}

		p.exits(0, "remove app --apply", "Applied: 1 removed")
		p.exits(0, "lock --check")
		if lock := p.locked()["mcp.lock"]; strings.Contains(lock, "app") {
			t.Errorf("the lock still has it:\n%s", lock)
		}
	})
}
