package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"mcpctl/internal/author"
	"mcpctl/internal/display"
	"mcpctl/internal/importer"
	"mcpctl/internal/inventory"
	"mcpctl/internal/terminal"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

type initCommand struct {
	Client []string `xor:"clients" placeholder:"ID" help:"A client that gets the servers. Repeatable."`
	All    bool     `xor:"clients" help:"Every client that is installed. The default without a terminal."`
	Import bool     `help:"Also import the servers that those clients hold."`
	Name   string   `placeholder:"NAME" help:"The spec's name. Default: its folder's, made unique."`
	Scope  string   `enum:"user,project" default:"user" placeholder:"SCOPE" help:"Whose config it writes: user or project."`
	approveFlag
}

func (c *initCommand) run(a *app) error {
	// A spec in a folder above is another one.
	if a.File == "" && a.host.Getenv("MCPCTL_FILE") == "" {
		a.File = spec.FileName
	}
	if path, err := spec.Find(a.File, a.host); err == nil && providers.Exists(path) {
		return author.Exists.Errorf("%s already exists", a.shorten(path)).WithHint("`mcpctl import` and `mcpctl add` add to it")
	}
	e, err := author.Open(a.specOptions())
	if err != nil {
		return err
	}
	if c.Client, err = e.Clients(c.Client); err != nil {
		return err
	}
	if len(c.Client) == 0 && !c.All && !c.AutoApprove && terminal.CanAsk() {
		if err := c.ask(a, e); err != nil {
			return err
		}
	}
	header := author.Header{Name: c.Name, Clients: author.Detected, Scope: spec.Scope(c.Scope), Example: true}
	if len(c.Client) > 0 {
		header.Clients = spec.List(c.Client...)
	}
	if c.Import {
		if len(c.Client) == 0 {
			c.Client = e.Detect()
		}
		return a.runImport(false, func(e *author.Editor) (*importer.Result, error) {
			return importer.FromClients(e, importer.Options{Clients: c.Client, Header: header})
		})
	}
	e.Start(header)
	if err := e.Check(); err != nil {
		return err
	}
	if err := e.Save(); err != nil {
		return err
	}
	return c.print(a, e)
}

// ask offers the installed clients, or all if there is none, and then to import what they hold.
func (c *initCommand) ask(a *app, e *author.Editor) (err error) {
	options := clientOptions(e.Detect(), true)
	if len(options) == 0 {
		options = clientOptions(providers.Catalog(nil).IDs, false)
	}
	if c.Client, err = terminal.Pick("Which clients should get the servers?", options, "--client or --all"); err != nil {
		return err
	}
	if len(c.Client) == 0 {
		return errNoClientChosen()
	}
	records, err := e.Records()
	if err != nil || c.Import {
		return err
	}
	if slices.ContainsFunc(inventory.Take(e.Spec, a.host, records, c.Client).Entries, func(entry inventory.Entry) bool {
		return !entry.Managed && entry.Decoded != nil && entry.Scope == spec.Scope(c.Scope)
	}) {
		c.Import, err = terminal.Offer("Import the servers that they already have?", "--import")
	}
	return err
}

func (c *initCommand) print(a *app, e *author.Editor) error {
	result := editResult{
		whole: succeeded, File: e.Spec.Path, Name: e.Spec.Name, Changed: true,
		Clients: append([]string{}, e.TargetIDs()...),
	}
	text := "Wrote " + a.shorten(e.Spec.Path)
	if len(result.Clients) == 0 {
		result.Warnings = []plan.Warning{{Message: `no client was detected; name the ones that you want, as in clients = ["claude"]`}}
	} else {
		text += " for " + strings.Join(result.Clients, ", ")
	}
	a.printer(os.Stderr).Problems(os.Stderr, result.Warnings, nil)
	if a.wantsJSON() {
		return printJSON(result)
	}
	_, err := fmt.Println(display.Line(text) + ".\nRun `mcpctl import` to take over the servers that your clients have, or `mcpctl add` for a new one.")
	return err
}
