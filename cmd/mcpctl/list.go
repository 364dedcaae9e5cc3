package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/inventory"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

type listCommand struct {
	Client []string `placeholder:"ID" help:"Only this client. Repeatable."`
}

func (listCommand) printFailed(failure plan.Failure) error {
	return printJSON(inventory.Inventory{FormatVersion: plan.FormatVersion, Entries: []inventory.Entry{}, Failures: []plan.Failure{failure}})
}

func (c *listCommand) run(a *app) error {
	_, found, err := a.inventory(c.Client)
	if err != nil {
		return err
	}
	a.printer(os.Stderr).Problems(os.Stderr, nil, found.Failures)
	switch {
	case a.wantsJSON():
		err = printJSON(found)
	case len(found.Entries) == 0 && len(found.Failures) > 0:
	case len(found.Entries) == 0:
		_, err = fmt.Println("No servers are configured.")
	default:
		rows := make([][]string, len(found.Entries))
		for i, entry := range found.Entries {
			rows[i] = []string{entry.Client, string(entry.Scope), entry.Server, a.status(entry), cmp.Or(entry.Summary, "(not a server that the client can start)")}
		}
		err = printTable(os.Stdout, []string{"CLIENT", "SCOPE", "SERVER", "MANAGED BY", "RUNS"}, rows)
	}
	if err != nil {
		return err
	}
	return outcome(found.Failures, found.Read)
}

// inventory reads the clients, with or without a spec.
func (a *app) inventory(clients []string) (*workspace.Workspace, *inventory.Inventory, error) {
	w, err := workspace.OpenOptional(a.specOptions())
	if err != nil {
		return nil, nil, err
	}
	_ = w.Bind() // The lock only adds which plugin an entry came from.
	found, err := a.inventoryOf(w, clients)
	return w, found, err
}

func (a *app) inventoryOf(w *workspace.Workspace, clients []string) (*inventory.Inventory, error) {
	records, err := w.Records()
	if err != nil {
		return nil, err
	}
	known := providers.Catalog(nil).IDs
	for _, target := range w.Spec.Targets {
		known = append(known, target.ID)
	}
	clients = providers.Canonical(clients)
	for _, id := range clients {
		if !slices.Contains(known, id) {
			return nil, fault.Usage.Errorf("there is no client %q.%s", id, spec.DidYouMean(id, known)).WithHint("`mcpctl clients` lists them")
		}
	}
	return inventory.Take(w.Spec, a.host, records, clients), nil
}

// status says who manages an entry, and what is special about it.
func (a *app) status(entry inventory.Entry) string {
	var notes []string
	if entry.Plugin != "" {
		notes = append(notes, "plugin "+entry.Plugin)
	}
	if entry.Drift {
		notes = append(notes, "edited by hand")
	}
	if entry.Disabled {
		notes = append(notes, "disabled")
	}
	owner := cmp.Or(a.shorten(entry.Owner), "-")
	if len(notes) == 0 {
		return owner
	}
	return owner + " (" + strings.Join(notes, ", ") + ")"
}
