package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"mcpctl/internal/author"
	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/importer"
	"mcpctl/internal/terminal"
	"mcpctl/plan"
	"mcpctl/spec"
)

type importCommand struct {
	From   string   `placeholder:"FILE" help:"Import a README's JSON snippet or a codemode.config.json instead; - is standard input."`
	Name   string   `placeholder:"NAME" help:"With --from: the name for the file's one server."`
	Client []string `placeholder:"ID" help:"Only from this client; with --from, only for it. Repeatable."`
	Server []string `placeholder:"NAME" help:"Only this server. Repeatable."`
	Scope  string   `enum:",user,project" default:"" placeholder:"SCOPE" help:"For a new spec: user or project."`
	DryRun bool     `help:"Print the blocks, and write nothing."`
	approveFlag
}

func (importCommand) printFailed(failure plan.Failure) error {
	result := importer.NewResult("")
	result.Failures = append(result.Failures, failure)
	return printJSON(result)
}

func (c *importCommand) run(a *app) error {
	options := importer.Options{Clients: c.Client, Servers: c.Server, Header: author.Header{Scope: spec.Scope(c.Scope)}}
	if c.From == "" && c.Name != "" {
		return fault.Usage.Errorf("--name is only for --from").WithHint("to import one server of the clients, pass --server")
	}
	if c.From == "" {
		return a.runImport(c.DryRun, func(e *author.Editor) (*importer.Result, error) { return importer.FromClients(e, options) })
	}
	if c.From == "-" && terminal.Is(os.Stdin) {
		fmt.Fprintln(os.Stderr, "Paste the snippet, then press Ctrl-D.")
	}
	snippet, err := importer.ReadSnippet(c.From)
	if err != nil {
		return err
	}
	return a.runImport(c.DryRun, func(e *author.Editor) (*importer.Result, error) {
		return importer.FromSnippet(e, snippet, c.Name, options)
	})
}

// runImport drafts an import, saves it, starts to manage its entries, and reports.
func (a *app) runImport(dryRun bool, draft func(*author.Editor) (*importer.Result, error)) error {
	stop := terminal.Progress("importing")
	defer stop()
	edit := a.editSpec
	if dryRun {
		edit = func(change func(*author.Editor) error) (*author.Editor, error) {
			e, err := author.Open(a.specOptions())
			if err != nil {
				return nil, err
			}
			return e, change(e)
		}
	}
	var result *importer.Result
	e, err := edit(func(e *author.Editor) (err error) {
		if result, err = draft(e); err != nil || dryRun || !result.Changed {
			return err
		}
		if err := e.Prepare(); err != nil {
			return err
		}
		return e.Save()
	})
	if err == nil && !dryRun {
		err = result.Adopt(context.Background(), e)
	}
	if stop(); err != nil {
		return err
	}
	a.printer(os.Stderr).Problems(os.Stderr, result.Warnings, result.Failures)
	switch {
	case a.wantsJSON():
		err = printJSON(result)
	case dryRun:
		fmt.Fprint(os.Stderr, describeSkipped(result.Skipped))
		if _, err = fmt.Print(result.HCL); result.HCL == "" {
			fmt.Fprintln(os.Stderr, nothingToImport)
		}
	default:
		_, err = fmt.Print(a.describeImport(e, result))
	}
	if err == nil && result.Read == 0 && len(result.Skipped) > 0 {
		return exitError
	}
	if err != nil {
		return err
	}
	return outcome(result.Failures, result.Read)
}

const nothingToImport = "Found nothing new to import."

func (a *app) describeImport(e *author.Editor, result *importer.Result) string {
	var out strings.Builder
	file, width := display.Line(a.shorten(result.File)), 0
	switch {
	case len(result.Servers) > 0:
		fmt.Fprintf(&out, "Imported %s into %s:\n", display.Count(len(result.Servers), "server"), file)
	case result.Changed:
		fmt.Fprintf(&out, "Found no server to import, and wrote an empty %s.\n", file)
	default:
		fmt.Fprintln(&out, nothingToImport)
	}
	for _, server := range result.Servers {
		width = max(width, len(server.Name))
	}
	for _, server := range result.Servers {
		line := fmt.Sprintf("  %-*s  %s", width, server.Name, strings.Join(server.Clients, ", "))
		if line = strings.TrimRight(line, " "); server.Declared {
			line += " (already declared)"
		}
		out.WriteString(line + "\n")
	}
	var next string
	switch {
	case !result.Changed || len(result.Servers) == 0:
	case e.Spec.Codemode != nil && result.HCL != "":
		next = "Run `mcpctl lock` and then `mcpctl apply` to generate the code.\n"
	case !result.Adopts():
		next = "Run `mcpctl apply` to change the clients.\n"
	case result.Rewrites == 0:
		next = "mcpctl now manages these entries. No client's file needs to change.\n"
	default:
		next = fmt.Sprintf("No client's file has changed. `mcpctl apply` rewrites %d of their entries", result.Rewrites)
		if len(result.Secrets) > 0 {
			next += ", and takes the plaintext secrets out"
		}
		next += ".\n"
	}
	for _, section := range []string{a.describeSecrets(result.Secrets), describeSkipped(result.Skipped), next} {
		if section != "" {
			out.WriteString("\n" + section)
		}
	}
	return out.String()
}

// describeSkipped gives a line to each client and reason.
func describeSkipped(skipped []importer.Skipped) string {
	var order []importer.Skipped
	names := map[importer.Skipped][]string{}
	for _, entry := range skipped {
		key := importer.Skipped{Client: entry.Client, Reason: entry.Reason}
		if names[key] == nil {
			order = append(order, key)
		}
		names[key] = append(names[key], entry.Server)
	}
	var out strings.Builder
	for i, key := range order {
		if i == 0 {
			out.WriteString("Not imported:\n")
		}
		line := strings.Join(names[key], ", ")
		if key.Client != "" {
			line += " (" + key.Client + ")"
		}
		out.WriteString("  " + display.Line(line+": "+key.Reason) + "\n")
	}
	return out.String()
}
