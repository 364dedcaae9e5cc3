package main

import (
	"fmt"

	"mcpctl/internal/buildinfo"
	"mcpctl/plan"
)

type versionCommand struct{}

func (versionCommand) run(a *app) error {
	if a.wantsJSON() {
		return printJSON(struct {
			FormatVersion int `json:"format_version"`
			buildinfo.Info
		}{plan.FormatVersion, buildinfo.Read()})
	}
	_, err := fmt.Println("mcpctl", buildinfo.Read())
	return err
}
