// Package author changes a spec on behalf of a command. An edit is made in memory, and is
// saved only if the spec is still valid.
package author

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/keyring"
	"mcpctl/internal/safefile"
	"mcpctl/internal/state"
	"mcpctl/internal/vault"
	"mcpctl/internal/workspace"
	"mcpctl/providers"
	"mcpctl/spec"
)

// Error codes.
const (
	Exists     fault.Code = "already_declared"
	Unwritable fault.Code = "spec_unwritable"
)

// Editor holds one spec while it is edited.
type Editor struct {
	// Workspace is the spec as it was last evaluated. A new spec starts empty.
	*workspace.Workspace
	Draft *spec.Draft
	Vault *vault.Vault
	// IsNew is set if there is no spec yet. Start then gives it its first lines.
	IsNew bool

	options workspace.Options
	onDisk  []spec.Source
	before  *spec.Spec
	// accented is the text that the spec has so far, at least where it is not ASCII.
	accented string
}

// Open reads the spec. If there is none, the new one goes where -f or MCPCTL_FILE says, or in
// the working directory.
func Open(options workspace.Options) (*Editor, error) {
	path, err := spec.Find(options.File, options.Host)
	if err != nil {
		if path, err = filepath.Abs(spec.FileName); err != nil {
			return nil, err
		}
	}
	e := &Editor{options: options, IsNew: !providers.Exists(path)}
	if e.IsNew {
		e.Workspace = workspace.Unwritten(options.Host, path)
		e.onDisk, err = spec.ReadParts(path)
	} else if e.Workspace, err = workspace.Open(options); err == nil {
		e.onDisk = e.Sources
	}
	if err != nil {
		return nil, err
	}
	e.before = e.Spec
	return e, e.Reset()
}

// Lock keeps other edits, and applies, out until unlock is called. It comes before Open.
func Lock(options workspace.Options) (unlock func(), err error) {
	return state.For(options.Host, "").User.Lock(context.Background())
}

// Reset drops every edit.
func (e *Editor) Reset() (err error) {
	e.Spec = e.before
	if e.Draft, err = spec.NewDraft(e.onDisk); err != nil {
		return err
	}
	e.accented = e.Host.Home + " " + e.Spec.Dir
	for _, source := range e.onDisk {
		text, _ := source.Text() // NewDraft has reported it.
		e.accented += " " + string(text)
	}
	e.Vault = &vault.Vault{Host: e.Host, Dir: e.Spec.Dir, Declared: map[string]*spec.Secret{}}
	// The keyring is that of whoever runs mcpctl, which another home's clients cannot read.
	if !e.Host.Pinned && e.Host.Getenv("MCPCTL_KEYRING") != "off" {
		e.Vault.Keyring = keyring.System{}
	}
	for _, name := range e.Draft.Labels("secret") {
		at := spec.Address{"secret", name}
		e.Vault.Declared[name] = &spec.Secret{Name: name, File: e.Draft.Word(at, "file"), Keyring: e.Draft.Word(at, "keyring")}
	}
	return nil
}

// Header is the top of a new spec.
type Header struct {
	// Name has a default. Clients is the source of the attribute, or empty for none.
	Name     string
	Clients  spec.Expression
	Scope    spec.Scope
	EnvFiles []string
	// Example adds a server in a comment.
	Example bool
}

// Detected is the Header.Clients that means every installed client.
const Detected spec.Expression = "detected()"

const example = `
# Add a server with ` + "`mcpctl add`" + ` or by hand. env() and secret blocks keep tokens out of this file.
#
# server "github" {
#   url     = "https://api.githubcopilot.com/mcp/"
#   headers = { Authorization = "Bearer ${env("GITHUB_TOKEN")}" }
# }
`

// Start writes the top of a new spec.
func (e *Editor) Start(header Header) {
	if header.Name == "" {
		// Specs of the same name own, and remove, each other's entries. Many folders share a name.
		header.Name = ServerName(filepath.Base(e.Spec.Dir)) + "-" + strings.ToLower(rand.Text()[:6])
	}
	text := "# The MCP servers of your AI clients. `mcpctl plan` shows what would change; `mcpctl apply` does it.\n\n" +
		"# Marks the entries that this file manages, wherever it moves.\n" +
		fmt.Sprintf("name = %s\n", spec.Quote(header.Name))
	if header.Clients != "" {
		text += fmt.Sprintf("\n# A list of ids from `mcpctl clients`, or detected() for all that are installed.\nclients = %s\n", header.Clients)
	}
	if header.Scope != "" && header.Scope != spec.User {
		text += fmt.Sprintf("\nscope = %s\n", spec.Quote(string(header.Scope)))
	}
	if header.EnvFiles != nil {
		text += fmt.Sprintf("\nenv_files = %s\n", spec.List(header.EnvFiles...))
	}
	if header.Example {
		text += example
	}
	e.Draft.Prepend(text)
}

// ServerName returns the valid name that is closest to name.
func ServerName(name string) string {
	if spec.IsServerName(name) {
		return name
	}
	// Of a package's or a registry's name, the last part is what people say.
	words := strings.FieldsFunc(name[strings.LastIndex(name, "/")+1:], func(r rune) bool { return !spec.IsServerName("a" + string(r)) })
	if name = strings.TrimLeft(strings.Join(words, "-"), "-_"); name == "" {
		return "server"
	}
	return name
}

// Writer renders values for this spec.
func (e *Editor) Writer() spec.Writer { return spec.Writer{Home: e.Host.Home} }

// Check evaluates the draft, and makes it the workspace's spec.
func (e *Editor) Check() error {
	sources := e.Draft.Sources()
	s, err := e.Evaluate(sources, e.options)
	if err == nil {
		e.Sources, e.Spec = sources, s
	}
	return err
}

// Try evaluates a server without overrides as a spec of its own.
func (e *Editor) Try(server *spec.Server) error {
	text := []byte(e.Writer().Server(&spec.Server{Name: server.Name, Definition: server.Definition}).String())
	for _, name := range server.Secrets() {
		text = append(text, (&spec.Secret{Name: name, File: name}).Block().String()...)
	}
	_, err := e.Evaluate([]spec.Source{{Path: e.Spec.Path, Content: text}}, workspace.Options{Host: e.Host})
	return err
}

// Prepare checks that Save can write, and stores the new secrets, which a server needs to start.
func (e *Editor) Prepare() error {
	if _, err := changed(e.onDisk, e.Sources); err != nil {
		return err
	}
	return e.Vault.Save()
}

// Save writes the files as the last Check saw them. It comes after Prepare.
func (e *Editor) Save() error { return Write(e.onDisk, e.Sources) }

// changed returns the files that differ, after checking that each can be replaced.
func changed(before, after []spec.Source) (differing []spec.Source, err error) {
	for i, source := range after {
		if bytes.Equal(before[i].Content, source.Content) {
			continue
		}
		if now, err := os.ReadFile(source.Path); err != nil && !errors.Is(err, fs.ErrNotExist) || !bytes.Equal(now, before[i].Content) {
			return nil, Unwritable.Errorf("%s has changed since it was read", source.Path).WithHint("nothing was changed; try again")
		}
		resolved, err := safefile.Resolve(source.Path)
		if err == nil {
			err = safefile.CheckWritable(resolved)
		}
		if err != nil {
			return nil, Unwritable.Errorf("%w", err).WithHint("nothing was changed; check the file's permissions")
		}
		differing = append(differing, source)
	}
	return differing, nil
}

// Write replaces the files that differ.
func Write(before, after []spec.Source) error {
	differing, err := changed(before, after)
	for _, source := range differing {
		if err := safefile.Write(source.Path, source.Content, safefile.Shared); err != nil {
			return Unwritable.Errorf("%w", err).WithHint("check the folder's permissions and free space")
		}
	}
	return err
}

// TargetIDs lists the spec's targets.
func (e *Editor) TargetIDs() (ids []string) {
	for _, target := range e.Spec.Targets {
		ids = append(ids, target.ID)
	}
	return ids
}

// Clients returns names without aliases and repeats. Each must be a client, or a target of the spec.
func (e *Editor) Clients(names []string) ([]string, error) {
	known := append(providers.Catalog(nil).IDs, e.TargetIDs()...)
	var ids []string
	for _, id := range providers.Canonical(names) {
		if !slices.Contains(known, id) {
			return nil, fault.Usage.Errorf("there is no client %q.%s", id, spec.DidYouMean(id, known)).WithHint("`mcpctl clients` lists them")
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// Target makes the clients targets of the spec, and returns those that were not.
func (e *Editor) Target(ids []string) (added []string) {
	for _, id := range ids {
		if slices.Contains(e.TargetIDs(), id) {
			continue
		}
		if added = append(added, id); !e.Draft.AddItem(nil, "clients", id) {
			e.Draft.Append(spec.Block{Type: "client", Label: id})
		}
	}
	return added
}
