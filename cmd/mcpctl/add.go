package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mcpctl/internal/author"
	"mcpctl/internal/fault"
	"mcpctl/internal/terminal"
	"mcpctl/spec"
)

type addCommand struct {
	Name    string   `arg:"" optional:"" help:"The server's name."`
	Command []string `arg:"" anytext:"" optional:"" sep:"none" help:"After --: the command and its arguments, or a package's arguments."`

	URL       string   `name:"url" xor:"source" placeholder:"URL" help:"A remote server."`
	NPM       string   `name:"npm" xor:"source" placeholder:"PACKAGE" help:"An npm package, with a range or tag if you like."`
	PyPI      string   `name:"pypi" xor:"source" placeholder:"PACKAGE" help:"A Python package."`
	OCI       string   `name:"oci" xor:"source" placeholder:"IMAGE" help:"A container image."`
	Registry  string   `xor:"source" placeholder:"NAME" help:"A server of the MCP Registry, as mcpctl search names it."`
	Transport string   `enum:",stdio,http,sse,ws" default:"" placeholder:"KIND" help:"For a remote server: http, sse or ws."`
	Header    []string `short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"A header. $${VAR} in it is read when the server starts. Repeatable."`
	Env       []string `short:"e" sep:"none" placeholder:"NAME[=VALUE]" help:"A variable for the server. A name alone passes yours on. Repeatable."`
	Cwd       string   `placeholder:"DIR" help:"The folder that a local server starts in."`
	Client    []string `placeholder:"ID" help:"Only for this client. Repeatable."`
	pluginFlags
	applyFlag
	approveFlag
}

func (c *addCommand) run(a *app) (err error) {
	if c.Name == "" {
		if c.Name, err = terminal.Ask("Name of the server:", "its name, as in mcpctl add NAME"); err != nil {
			return err
		}
	}
	if err := author.CheckName(c.Name); err != nil {
		return err
	}
	add, err := c.server(a)
	if err != nil {
		return err
	}
	var change *author.Change
	e, err := a.editSpec(func(e *author.Editor) error {
		clients, err := e.Clients(c.Client)
		if err != nil {
			return err
		}
		if change, err = add(e, clients); err != nil {
			return err
		}
		return a.saveEdit(e, c.Name, change)
	})
	if err != nil {
		return err
	}
	sentence := "Added %s to %s."
	if !change.Changed {
		sentence = "%s is already in %s."
	}
	if !c.Apply {
		change.Warnings = append(change.Warnings, e.Warnings()...)
	}
	return a.finishEdit(e, c.Name, change, fmt.Sprintf(sentence, c.Name, a.shorten(e.Spec.Path)), c.Apply)
}

// addition is the edit that the flags ask for.
type addition func(e *author.Editor, clients []string) (*author.Change, error)

func (c *addCommand) server(a *app) (addition, error) {
	if c.Marketplace+c.Ref != "" || len(c.Config) > 0 {
		return c.plugin()
	}
	flags := c.flags()
	if flags.URL == "" && flags.Package == nil && len(flags.Argv) == 0 {
		if err := c.ask(a); err != nil {
			return nil, err
		}
		flags = c.flags()
	}
	return func(e *author.Editor, clients []string) (*author.Change, error) {
		if flags.Cwd = fromSpec(e, flags.Cwd); flags.Package == nil && len(flags.Argv) > 0 && strings.HasPrefix(flags.Argv[0], ".") {
			flags.Argv[0] = fromSpec(e, flags.Argv[0])
		}
		definition, err := flags.Definition()
		if err != nil {
			return nil, err
		}
		return e.AddServer(&spec.Server{Name: c.Name, Definition: definition, Clients: clients})
	}, nil
}

// fromSpec rewrites a path that starts at the working directory, as paths in a spec start at its folder.
func fromSpec(e *author.Editor, path string) string {
	cwd, err := os.Getwd()
	if err != nil || cwd == e.Spec.Dir || path == "" || filepath.IsAbs(path) || strings.HasPrefix(path, "~") {
		return path
	}
	path = filepath.Join(cwd, path)
	if relative, err := filepath.Rel(e.Spec.Dir, path); err == nil && filepath.IsLocal(relative) {
		return "./" + filepath.ToSlash(relative)
	}
	return path
}

func (c *addCommand) flags() author.Flags {
	flags := author.Flags{URL: c.URL, Transport: c.Transport, Cwd: c.Cwd, Argv: c.Command, Env: c.Env, Headers: c.Header}
	for ecosystem, request := range map[spec.Ecosystem]string{spec.NPM: c.NPM, spec.PyPI: c.PyPI, spec.OCI: c.OCI, spec.Registry: c.Registry} {
		if request != "" {
			flags.Package = &spec.Package{Ecosystem: ecosystem, Request: request}
		}
	}
	// Other tools take a URL in the place of the command.
	if flags.Package == nil && c.URL == "" && len(c.Command) == 1 && author.IsURL(c.Command[0]) {
		flags.URL, flags.Argv = c.Command[0], nil
	}
	return flags
}

// ask fills in the flags that say where the server comes from, and who gets it.
func (c *addCommand) ask(a *app) error {
	const flag = "--url, --npm, --pypi, --oci, --registry, or a command after --"
	answer, err := terminal.Ask("URL, command line, or npm:, pypi:, oci: or registry: and a package:", flag)
	if err != nil {
		return err
	}
	if c.Command, err = author.SplitWords(answer); err != nil {
		return err
	}
	if len(c.Command) == 0 {
		return fault.Usage.Errorf("a server needs a URL, a package or a command").WithHint("pass %s", flag)
	}
	kind, request, _ := strings.Cut(c.Command[0], ":")
	if source := (map[string]*string{"npm": &c.NPM, "pypi": &c.PyPI, "oci": &c.OCI, "registry": &c.Registry})[kind]; source != nil && request != "" {
		*source, c.Command = request, c.Command[1:]
	}
	question, list := "Variable, as NAME=VALUE or NAME (empty for no more):", &c.Env
	if c.flags().URL != "" {
		question, list = "Header, as Name: value (empty for no more):", &c.Header
	}
	for {
		if answer, err = terminal.Ask(question, flag); err != nil {
			return err
		} else if answer == "" {
			break
		}
		*list = append(*list, answer)
	}
	if len(c.Client) > 0 {
		return nil
	}
	e, err := author.Open(a.specOptions())
	if err != nil {
		return err
	}
	ids := e.TargetIDs()
	if e.IsNew {
		ids = e.Detect()
	}
	if len(ids) > 1 {
		c.Client, err = pickClients("Which clients get it?", ids)
	}
	return err
}
