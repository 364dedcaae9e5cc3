package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/registry"
	"mcpctl/internal/terminal"
)

type searchCommand struct {
	Words []string `arg:"" optional:"" help:"Every word must be in a server's name or description, and one of them in its name."`
	Limit uint16   `default:"20" placeholder:"N" help:"Servers on a page. Default: ${default}."`
	Page  uint16   `default:"1" placeholder:"N" help:"The page to show."`

	Marketplace string `placeholder:"SOURCE" help:"Search the plugins of this marketplace instead. Without words, list them all."`
}

type searchResult struct {
	whole
	Servers  []searchHit `json:"servers"`
	NextPage int         `json:"next_page,omitempty"`
}

type searchHit struct {
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Description string   `json:"description"`
	Kinds       []string `json:"kinds"`
	Status      string   `json:"status"`
}

func (c *searchCommand) run(a *app) error {
	if c.Limit == 0 || c.Page == 0 {
		return fault.Usage.Errorf("--limit and --page start at 1")
	}
	page, limit := int(c.Page), int(c.Limit)
	if c.Marketplace != "" {
		return c.searchMarketplace(a, page, limit)
	}
	if len(c.Words) == 0 {
		return fault.Usage.Errorf("there is nothing to search for").WithHint("write mcpctl search WORDS")
	}
	stop := terminal.Progress("searching the registry")
	entries, more, err := registry.NewClient(a.host).Search(context.Background(), c.Words, (page-1)*limit, limit)
	if stop(); err != nil {
		return err
	}
	result := searchResult{whole: succeeded, Servers: []searchHit{}}
	for _, e := range entries {
		result.Servers = append(result.Servers, searchHit{e.Server.Name, e.Server.Version, e.Server.Description, e.Server.Kinds(), e.Meta.Status})
	}
	if more {
		result.NextPage = page + 1
	}
	if a.wantsJSON() {
		return printJSON(result)
	}
	return result.print()
}

func (r searchResult) print() error {
	if len(r.Servers) == 0 {
		fmt.Fprintln(os.Stderr, "No server found.")
		return nil
	}
	var rows [][]string
	for _, hit := range r.Servers {
		if hit.Status == "deprecated" {
			hit.Description = "(deprecated) " + hit.Description
		}
		rows = append(rows, []string{hit.Name, hit.Version, strings.Join(hit.Kinds, ","), hit.Description})
	}
	err := printTable(os.Stdout, []string{"NAME", "VERSION", "KINDS", "DESCRIPTION"}, rows)
	if r.NextPage > 0 {
		fmt.Fprintf(os.Stderr, "There are more: --page %d\n", r.NextPage)
	}
	return err
}
