package main

import "mcpctl/internal/buildinfo"

type versionCommand struct{}

func (versionCommand) Run(a *app) error {
	info := buildinfo.Read()
	return a.print(info, "mcpctl-recall %s\n", info)
}
