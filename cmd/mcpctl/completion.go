package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"mcpctl/internal/completion"
	"mcpctl/internal/inventory"
	"mcpctl/internal/workspace"
	"mcpctl/providers"
	"mcpctl/spec"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
	// The scripts call back with the words after "mcpctl", up to the one at the cursor.
	Words []string `arg:"" anytext:"" optional:"" hidden:"" sep:"none"`
}

func (c *completionCommand) run(a *app) error {
	text := completion.Script(c.Shell)
	if len(c.Words) > 0 {
		candidates, err := complete(a, c.Words)
		if err != nil {
			return err
		}
		text = strings.Join(append(candidates, ""), "\n")
	} else if a.wantsJSON() {
		return printJSON(struct {
			whole
			Script string `json:"script"`
		}{succeeded, text})
	}
	_, err := fmt.Print(text)
	return err
}

func complete(a *app, words []string) ([]string, error) {
	var options []kong.Option
	for _, c := range commands() {
		options = append(options, kong.DynamicCommand(c.name, c.help, c.group, c.new()))
	}
	parser, err := kong.New(&globals{}, options...)
	if err != nil {
		return nil, err
	}
	return completion.Complete(parser.Model.Node, words, func(kind completion.Kind, given map[string]string) []string {
		a.File, a.Home = given["file"], given["home"]
		if a.start() != nil {
			return nil
		}
		return names(a, kind)
	}), nil
}

// names reads the spec's labels without evaluating it, so that it needs no variable.
func names(a *app, kind completion.Kind) []string {
	draft := &spec.Draft{}
	if path, err := spec.Find(a.File, a.host); err == nil {
		if sources, err := spec.Read(path); err == nil {
			if parsed, err := spec.NewDraft(sources); err == nil {
				draft = parsed
			}
		}
	}
	switch kind {
	case completion.Clients:
		return append(providers.Catalog(nil).IDs, draft.Labels("client")...)
	case completion.Roles:
		return draft.Labels("role")
	case completion.Declared:
		return slices.Concat(draft.Labels("server"), draft.Labels("plugin"))
	}
	found := draft.Labels("server")
	if w, err := workspace.Empty(a.host); err == nil {
		if records, err := w.Records(); err == nil {
			for _, entry := range inventory.Take(w.Spec, a.host, records, nil).Entries {
				found = append(found, entry.Server)
			}
		}
	}
	return found
}
