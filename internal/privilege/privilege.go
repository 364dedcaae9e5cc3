// Package privilege makes root act in another user's home as that user. The kernel then refuses
// whatever the user could not do, wherever their symlinks lead.
package privilege

import "mcpctl/internal/fault"

// Refused is the code for a home that root cannot safely act on.
const Refused fault.Code = "home_owner_refused"

// Account is the user whom a home belongs to.
type Account struct {
	Name     string
	UID, GID int
	Groups   []int
	// Sudoer is set if this user ran sudo to start the process.
	Sudoer bool
}
