package locker

import (
	"bytes"
	"encoding/json"
	"slices"

	"mcpctl/internal/fault"
	"mcpctl/internal/launch"
	"mcpctl/internal/lockfile"
)

// SecretInSnapshot is a server that repeats one of its secrets in what it lists.
const SecretInSnapshot fault.Code = "secret_in_snapshot"

// refuseSecrets keeps a secret out of the lock, which is committed.
func refuseSecrets(snapshot *lockfile.Snapshot, server *launch.Server) error {
	for _, item := range slices.Concat(snapshot.Tools, snapshot.Resources, snapshot.Prompts) {
		if reveals(item.JSON, server) {
			return SecretInSnapshot.Errorf("the definition of %q holds one of the server's secrets, so it cannot go into the lock", server.Conceal(item.Name)).
				WithHint("turn off tools.pin for this server, and leave it out of codemode")
		}
	}
	return nil
}

// reveals looks at decoded strings, as JSON can spell one in many ways.
func reveals(item []byte, server *launch.Server) bool {
	decoder := json.NewDecoder(bytes.NewReader(item))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if text, ok := token.(string); ok && server.Reveals(text) {
			return true
		}
	}
	return false
}
