package privilege

import "mcpctl/internal/host"

// HomeOwner returns nil: a new file in a profile inherits its folder's access list.
func HomeOwner(host.Host) (*Account, error) { return nil, nil }

// Become is never reached, as there is no Account to become.
func (*Account) Become(h host.Host) (host.Host, error) { return h, nil }
