package workspace

import (
	"fmt"

	"mcpctl/internal/lockfile"
	"mcpctl/plan"
)

// BadRequests lists the servers whose npm, pypi, oci or registry attribute could never be locked.
func (w *Workspace) BadRequests() (failures []plan.Failure) {
	for _, server := range w.Spec.Servers {
		for _, use := range lockfile.Uses(server) {
			if wanted := use.Server.Package; wanted != nil {
				if _, err := lockfile.ParseRequest(wanted.Ecosystem, wanted.Request); err != nil {
					failures = append(failures, plan.NewFailure("", "", server.Name, fmt.Errorf("server %q: %w", use.Key, err)))
					break
				}
			}
		}
	}
	return failures
}
