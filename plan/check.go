package plan

import (
	"cmp"

	"mcpctl/internal/host"
	"mcpctl/providers"
	"mcpctl/spec"
)

// Check returns what a plan would fail on whatever the clients' files hold: a scope that a
// client lacks, or a server that it cannot be given. The spec need not be bound to its lock.
func Check(s *spec.Spec, h host.Host) []Failure {
	encoder := &Encoder{Host: h, Program: func() (string, error) { return "mcpctl", nil }}
	var failures []Failure
	for _, target := range s.Targets {
		provider := providers.Find(target.Type)
		if target.Path == "" && len(provider.Candidates(target.Scope, h, s.Dir)) == 0 {
			if !target.Detected {
				failures = append(failures, lacksScope(target))
			}
			continue
		}
		if err := cmp.Or(checkTarget(target, h, Paths(target, h, s.Dir)[0]), checkDriver(target, h, s.Dir)); err != nil {
			failures = append(failures, NewFailure(target.ID, "", "", err))
			continue
		}
		for _, server := range s.Servers {
			if server = s.ServerFor(server, target); server == nil || server.Package != nil {
				continue
			}
			if _, err := encoder.Encode(server, provider, target.Scope); err != nil {
				failures = append(failures, NewFailure(target.ID, "", server.Name, err))
			}
		}
	}
	return failures
}

func lacksScope(target spec.Target) Failure {
	return NewFailure(target.ID, "", "", ScopeUnsupported.Errorf("%s has no %s config", target.Type, target.Scope).
		WithHint(`leave it out, or add client %q { scope = "user" }`, target.ID))
}
