package main

import (
	"fmt"

	"mcpctl/internal/buildinfo"
)

type versionCommand struct{}

func (versionCommand) run(a *app) error {
	if a.wantsJSON() {
		return printJSON(struct {
			whole
			buildinfo.Info
		}{succeeded, buildinfo.Read()})
	}
	_, err := fmt.Println("mcpctl", buildinfo.Read())
	return err
}
