package main

import (
	"cmp"
	"os"
	"slices"

	"mcpctl/internal/workspace"
	"mcpctl/providers"
	"mcpctl/spec"
)

type clientsCommand struct{}

type clientsResult struct {
	whole
	Clients []clientResult `json:"clients"`
}

type clientResult struct {
	ID       string             `json:"id"`
	Name     string             `json:"name"`
	Aliases  []string           `json:"aliases,omitempty"`
	Detected bool               `json:"detected"`
	Verified providers.Evidence `json:"verified"`
	// Files has the path for each scope that the client has. A project's is relative.
	Files map[spec.Scope]string `json:"files"`
	// Profiles are further user files, which a client block can name.
	Profiles []providers.Profile `json:"profiles,omitempty"`
}

func (clientsCommand) run(a *app) error {
	w, err := workspace.Empty(a.host)
	if err != nil {
		return err
	}
	result, detected := clientsResult{whole: succeeded}, w.Detect()
	var rows [][]string
	for _, p := range providers.All() {
		client := clientResult{p.ID, p.Name, p.Aliases, slices.Contains(detected, p.ID), p.Verified, map[spec.Scope]string{}, p.Profiles(a.host)}
		for _, scope := range []spec.Scope{spec.User, spec.Project, spec.System} {
			if paths := p.Locate(scope, a.host, "."); len(paths) > 0 {
				client.Files[scope] = paths[0]
			}
		}
		mark := "no"
		if client.Detected {
			mark = "yes"
		}
		result.Clients = append(result.Clients, client)
		rows = append(rows, []string{p.ID, p.Name, mark, a.host.Abbreviate(client.Files[spec.User]), cmp.Or(client.Files[spec.Project], "-")})
		for _, profile := range client.Profiles {
			rows = append(rows, []string{"", "  " + cmp.Or(profile.Name, "(also)"), "", a.host.Abbreviate(profile.Path), "-"})
		}
	}
	if a.wantsJSON() {
		return printJSON(result)
	}
	return printTable(os.Stdout, []string{"ID", "CLIENT", "DETECTED", "USER FILE", "PROJECT FILE"}, rows)
}
