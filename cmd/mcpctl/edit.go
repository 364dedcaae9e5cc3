package main

import (
	"fmt"
	"os"
	"path/filepath"

	"mcpctl/internal/author"
	"mcpctl/internal/display"
	"mcpctl/internal/locker"
	"mcpctl/internal/lockfile"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

// editSpec runs an edit under the state lock, so that two at once lose nothing. Questions come
// before it, and an apply after.
func (a *app) editSpec(edit func(e *author.Editor) error) (*author.Editor, error) {
	unlock, err := author.Lock(a.specOptions())
	if err != nil {
		return nil, err
	}
	defer unlock()
	e, err := author.Open(a.specOptions())
	if err != nil {
		return nil, err
	}
	return e, edit(e)
}

// editResult is the JSON of init, add and remove. With --apply it is a field of the apply's.
type editResult struct {
	whole
	File     string         `json:"file"`
	Name     string         `json:"name"`
	Changed  bool           `json:"changed"`
	Clients  []string       `json:"clients"`
	Secrets  []*spec.Secret `json:"secrets,omitempty"`
	Warnings []plan.Warning `json:"warnings,omitempty"`
}

// applyFlag is for the commands that edit the spec.
type applyFlag struct {
	Apply bool `help:"Change the clients too, for this server only, without asking."`
}

// saveEdit locks what a change to name needs, and then saves the spec. If that cannot be locked,
// nothing is saved.
func (a *app) saveEdit(e *author.Editor, name string, change *author.Change) error {
	if !change.Changed {
		return nil
	}
	if err := e.Prepare(); err != nil {
		return err
	}
	server := e.Spec.Server(name)
	if server == nil && e.Kind(name) != "" || server != nil && (server.Package != nil || e.Spec.Codemode != nil) ||
		providers.Exists(filepath.Join(e.Spec.Dir, lockfile.Name)) {
		// Taking a server from some clients resolves nothing.
		options := locker.Options{Only: []string{name}, SkipMissingAuth: true, NoExec: !change.Added}
		if e.Kind(name) == "" {
			options.Only, options.Removed = change.Servers, true
		}
		if err := a.lockSpec(e.Workspace, options, true); err != nil {
			return err
		}
	}
	return e.Save()
}

// finishEdit says what was done, in the sentence given, and applies it if that is wanted.
func (a *app) finishEdit(e *author.Editor, name string, change *author.Change, sentence string, apply bool) error {
	a.printer(os.Stderr).Problems(os.Stderr, change.Warnings, nil)
	text := display.Line(sentence) + "\n" + a.describeSecrets(e.Vault.Added())
	a.edited = &editResult{succeeded, e.Spec.Path, name, change.Changed, append([]string{}, e.Receivers(name)...), e.Vault.Added(), change.Warnings}
	switch {
	case a.wantsJSON() && !apply:
		return printJSON(a.edited)
	case a.wantsJSON():
	case change.Changed && !apply:
		fmt.Print(text, "Run `mcpctl apply` to change the clients.\n")
	default:
		fmt.Print(text)
	}
	if !apply {
		return nil
	}
	if err := e.Check(); err != nil { // Locking may have bound the spec.
		return err
	}
	if err := e.Bind(); err != nil {
		return err
	}
	e.Reload()
	servers, err := e.Known(change.Servers)
	if err != nil {
		return err
	}
	if len(servers) == 0 {
		return a.printReport(plan.NewReport(), true)
	}
	return a.applySpec(e.Workspace, plan.Filter{Servers: servers}, true)
}

func (a *app) describeSecrets(secrets []*spec.Secret) (text string) {
	for _, secret := range secrets {
		place := secret.File
		if place == "" {
			place = "the keyring"
		}
		text += display.Line(fmt.Sprintf("Moved a secret to %s, as secret.%s.", place, secret.Name)) + "\n"
	}
	return text
}
