package providers

import (
	"slices"

	"mcpctl/internal/host"
	"mcpctl/spec"
)

// Profile is a user file that the client reads in place of its usual one, at times.
type Profile struct {
	// Name is empty for the file of another install.
	Name string `json:"name,omitempty"`
	Path string `json:"path"`
}

// Profiles returns the user files on this machine that a target without a path leaves alone.
func (p *Provider) Profiles(h host.Host) []Profile {
	var profiles []Profile
	if p.Files.Profiles != nil {
		profiles = p.Files.Profiles(h)
	}
	chosen := p.Locate(spec.User, h, "")
	for _, path := range p.Files.User(h) {
		if !slices.Contains(chosen, path) && Exists(path) {
			profiles = append(profiles, Profile{Path: path})
		}
	}
	return profiles
}
