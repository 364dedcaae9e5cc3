package main

import (
	"context"
	"fmt"
	"os"

	"mcpctl/internal/author"
	"mcpctl/internal/fault"
	"mcpctl/internal/launch"
	"mcpctl/internal/plugins"
	"mcpctl/internal/terminal"
	"mcpctl/spec"
)

type marketplaceResult struct {
	whole
	Plugins  []pluginHit `json:"plugins"`
	NextPage int         `json:"next_page,omitempty"`
}

type pluginHit struct {
	Name        string `json:"name"`
	Category    string `json:"category,omitempty"`
	Description string `json:"description"`
}

func (c *searchCommand) searchMarketplace(a *app, page, limit int) error {
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	ctx, cancel := launch.UntilSignal(context.Background())
	defer cancel()
	fetcher := launch.New(a.host, launch.Self()).Plugins(cwd)
	defer fetcher.Close()
	stop := terminal.Progress("fetching the marketplace")
	market, err := fetcher.Marketplace(ctx, c.Marketplace, "")
	if stop(); err != nil {
		return err
	}
	found := market.Search(c.Words)
	result := marketplaceResult{whole: succeeded, Plugins: []pluginHit{}}
	var rows [][]string
	for _, l := range found[min(len(found), (page-1)*limit):min(len(found), page*limit)] {
		hit := pluginHit{plugins.SafeName(l.Name), l.Category, l.Description}
		result.Plugins, rows = append(result.Plugins, hit), append(rows, []string{hit.Name, hit.Category, hit.Description})
	}
	if len(found) > page*limit {
		result.NextPage = page + 1
	}
	switch {
	case a.wantsJSON():
		return printJSON(result)
	case len(rows) == 0:
		fmt.Fprintln(os.Stderr, "No plugin found.")
		return nil
	case result.NextPage > 0:
		defer fmt.Fprintf(os.Stderr, "There are more: --page %d\n", result.NextPage)
	}
	return printTable(os.Stdout, []string{"NAME", "CATEGORY", "DESCRIPTION"}, rows)
}

// pluginFlags make `add` write a plugin block.
type pluginFlags struct {
	Marketplace string   `xor:"source" placeholder:"SOURCE" help:"Add the plugin NAME from this marketplace: OWNER/REPO, a git URL or a folder."`
	Ref         string   `placeholder:"REF" help:"The marketplace's branch, tag or commit."`
	Config      []string `sep:"none" placeholder:"KEY=VALUE" help:"An option of the plugin. Repeatable."`
}

func (c *addCommand) plugin() (addition, error) {
	if c.Marketplace == "" {
		return nil, fault.Usage.Errorf("--ref and --config go with --marketplace")
	}
	if len(c.Command)+len(c.Env)+len(c.Header) > 0 || c.Cwd+c.Transport != "" {
		return nil, fault.Usage.Errorf("a plugin says itself how its servers start").WithHint("set its options with --config KEY=VALUE")
	}
	return func(e *author.Editor, clients []string) (*author.Change, error) {
		source := c.Marketplace
		if plugins.IsFolder(source) {
			source = fromSpec(e, source)
		}
		return e.AddPlugin(spec.Plugin{Name: c.Name, Marketplace: source, Ref: c.Ref, Clients: clients, Enabled: true}, c.Config)
	}, nil
}
