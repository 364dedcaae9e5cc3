package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"mcpctl/internal/author"
	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/terminal"
	"mcpctl/providers"
	"mcpctl/spec"
)

type removeCommand struct {
	Name   string   `arg:"" help:"The server or plugin."`
	Client []string `placeholder:"ID" help:"Take it out of this client only. Repeatable."`
	applyFlag
	approveFlag
}

func (c *removeCommand) run(a *app) error {
	if len(c.Client) == 0 && !c.AutoApprove && terminal.CanAsk() {
		e, err := author.Open(a.specOptions())
		if err != nil {
			return err
		}
		if receivers := e.Receivers(c.Name); len(receivers) > 1 {
			if c.Client, err = pickClients("Remove "+c.Name+" from which clients?", receivers); err != nil {
				return err
			}
		}
	}
	var change *author.Change
	e, err := a.editSpec(func(e *author.Editor) (err error) {
		if c.Client, err = e.Clients(c.Client); err != nil {
			return err
		}
		if len(c.Client) > 0 {
			change, err = e.Withhold(c.Name, c.Client)
		} else {
			change, err = e.Remove(c.Name)
		}
		if err != nil {
			return err
		}
		return a.saveEdit(e, c.Name, change)
	})
	if err != nil {
		return err
	}
	return a.finishEdit(e, c.Name, change, c.describe(a, e, change.Changed), c.Apply && !e.IsNew)
}

// describe returns the sentence for the result, and gives a hint if there was nothing to remove.
func (c *removeCommand) describe(a *app, e *author.Editor, changed bool) string {
	file, clients := a.shorten(e.Spec.Path), strings.Join(c.Client, " or ")
	switch {
	case changed && len(c.Client) > 0:
		return fmt.Sprintf("%s no longer gives %s to %s.", file, c.Name, clients)
	case changed:
		return fmt.Sprintf("Removed %s from %s.", c.Name, file)
	case e.Kind(c.Name) != "":
		fmt.Fprintf(os.Stderr, "hint: `mcpctl show %s` says which clients have it\n", c.Name)
		return fmt.Sprintf("Nothing to remove: %s does not give %s to %s.", file, c.Name, clients)
	}
	fmt.Fprintln(os.Stderr, "hint: `mcpctl list` shows what the clients hold; `mcpctl import` takes over a server that was added elsewhere")
	if e.IsNew {
		return "Nothing to remove: there is no " + file + "."
	}
	names := slices.Concat(e.Draft.Labels("server"), e.Draft.Labels("plugin"))
	return fmt.Sprintf("Nothing to remove: %s has no %s.%s", file, display.Line(c.Name), spec.DidYouMean(c.Name, names))
}

// pickClients offers clients, all ticked. It returns nil if they all still are.
func pickClients(question string, ids []string) ([]string, error) {
	chosen, err := terminal.Pick(question, clientOptions(ids, true), "--client")
	switch {
	case err != nil || len(chosen) == len(ids):
		return nil, err
	case len(chosen) == 0:
		return nil, errNoClientChosen()
	default:
		return chosen, nil
	}
}

func errNoClientChosen() *fault.Error {
	return terminal.Cancelled.Errorf("no client was chosen").WithHint("nothing was changed")
}

func clientOptions(ids []string, chosen bool) []terminal.Option {
	options := make([]terminal.Option, len(ids))
	for i, id := range ids {
		options[i] = terminal.Option{Name: id, Chosen: chosen}
		if provider := providers.Find(id); provider != nil {
			options[i].Detail = provider.Name
		}
	}
	return options
}
