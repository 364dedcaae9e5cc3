package apply

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"mcpctl/internal/clientcli"
	"mcpctl/internal/clientfile"
	"mcpctl/internal/edit"
	"mcpctl/internal/ledger"
	"mcpctl/internal/safefile"
	"mcpctl/internal/state"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

// driver carries an Edit out through the client's own command. It reads the file after each
// call, and puts it back as it was unless it holds just what the call was for.
type driver struct {
	*fileJob
	command *clientcli.Command
	// original is the file before the first call, mode its mode, and link what it pointed to.
	original *clientfile.File
	mode     os.FileMode
	link     string
	// displaced is where restore has kept what it overwrote.
	displaced string
}

func (job *fileJob) drive(ctx context.Context) error {
	command, err := clientcli.Find(job.File.Provider, job.run.plan.Actual.Host)
	if err != nil {
		return err
	}
	if job.Target.Scope == spec.Project {
		command.Dir = job.run.plan.Actual.Spec.Dir
	}
	d := &driver{fileJob: job, command: command}
	if err := d.begin(); err != nil {
		return err
	}
	// An interrupted call is checked and undone like any other.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	job.written = true
	if err = d.steps(ctx); err == nil {
		return writeError(d.File.Path, d.restoreMode())
	}
	if failure := d.restore(context.WithoutCancel(ctx)); failure != nil {
		return clientcli.Failed.Errorf("%w, and %s cannot be put back: %w", err, d.File.Path, failure).WithHint("check the file by hand")
	}
	job.written = false
	if err = fmt.Errorf("%w; %s is back as it was", err, d.File.Path); d.displaced != "" {
		err = fmt.Errorf("%w, and what it held meanwhile is in %s", err, d.displaced)
	}
	return clientcli.Failed.Errorf("%w", err).WithHint(`remove driver = "cli" to have mcpctl edit the file`)
}

func (d *driver) read() *clientfile.File { return clientfile.At(d.File.Provider, d.File.Path).Read() }

func (d *driver) begin() error {
	if d.original = d.read(); d.original.Err != nil {
		return d.original.Err
	}
	for _, step := range d.Steps {
		if entry, found := d.original.Document.Entry(step.Server); found != (step.Before != nil) || found && !entry.Equal(*step.Before) {
			return FileChanged.Errorf("an entry in %s changed while mcpctl was working on it", d.File.Path).WithHint("apply again")
		}
	}
	if info, err := os.Stat(d.File.Path); err == nil {
		d.mode = info.Mode()
	}
	d.link, _ = os.Readlink(d.File.Path) // It is empty if the file is no link.
	// Codex does not create its own folder.
	_, err := safefile.MakeDirs(filepath.Dir(d.File.Resolved), safefile.DirMode(state.Mode(d.Target.Scope)))
	return writeError(d.File.Path, err)
}

func (d *driver) steps(ctx context.Context) error {
	if d.DropBOM {
		if err := d.edit(ctx); err != nil {
			return err
		}
	}
	for _, step := range d.Steps {
		if step.Action == plan.Remove || step.Action == plan.Replace {
			if err := d.remove(ctx, step.Server); err != nil {
				return err
			}
		}
		if step.Action == plan.Add || step.Action == plan.Replace {
			if err := d.add(ctx, step); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *driver) remove(ctx context.Context, name string) error {
	if d.CLI().Remove == nil {
		return d.edit(ctx, edit.Change{Name: name})
	}
	_, err := d.call(ctx, d.CLI().Remove(name, d.Target.Scope), name, func(after *clientfile.File) string {
		if _, found := after.Document.Entry(name); found {
			return "did not remove"
		}
		return ""
	})
	return err
}

func (d *driver) add(ctx context.Context, step plan.Step) error {
	given := d.Given(step)
	call, err := d.CLI().AddCall(step.Server, d.Target.Scope, given)
	if err != nil {
		return err
	}
	after, err := d.call(ctx, call, step.Server, func(after *clientfile.File) string {
		switch entry, found := after.Document.Entry(step.Server); {
		case !found:
			return "did not add"
		case d.Digest(entry, step.Claim.Claims) != step.Claim.Digest:
			return "wrote another entry than it was given for"
		case providers.IsDisabled(entry.Fields) && !providers.IsDisabled(given):
			return "switched off"
		default:
			return ""
		}
	})
	if err != nil {
		return err
	}
	// The client's own keys went with the old entry.
	entry, _ := after.Document.Entry(step.Server)
	if whole := entry.Fields.Overlay(step.After.Fields); !whole.Equal(entry.Fields) {
		return d.edit(ctx, edit.Change{Name: step.Server, Value: new(whole.Value())})
	}
	return nil
}

// call runs the command for the server called name. mistake says what is wrong with its entry afterwards.
func (d *driver) call(ctx context.Context, call providers.Call, name string, mistake func(*clientfile.File) string) (*clientfile.File, error) {
	before := d.read()
	if before.Err != nil {
		return nil, before.Err
	}
	running, stop := context.WithCancel(ctx)
	if d.CLI().Lingers {
		go d.stopWhenSaved(running, stop, mistake)
	}
	cause := d.command.Run(running, call)
	stop()
	after := d.read()
	err := clientcli.Damage(before, after, name)
	if err == nil && mistake(after) != "" {
		err = errors.New(mistake(after) + " " + name)
	}
	switch {
	case err == nil:
		return after, ctx.Err()
	case cause != nil:
		return nil, fmt.Errorf("the %s command %w (%w)", d.CLI().Program, err, cause)
	default:
		return nil, fmt.Errorf("the %s command %w", d.CLI().Program, err)
	}
}

func (d *driver) stopWhenSaved(ctx context.Context, stop func(), mistake func(*clientfile.File) string) {
	const patience = time.Second // Most calls are over by then.
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(patience):
			if now := d.read(); now.Err == nil && mistake(now) == "" {
				stop()
			}
		}
	}
}

// edit makes the changes that the command has no way to make.
func (d *driver) edit(ctx context.Context, changes ...edit.Change) error {
	unlock, err := lockClient(ctx, d.File)
	if err != nil {
		return err
	}
	defer unlock()
	now := d.read()
	if now.Err != nil {
		return now.Err
	}
	result, err := now.Document.Edit(changes, edit.Options{DropBOM: d.DropBOM})
	if err != nil {
		return err
	}
	return safefile.Write(now.Path, result.Bytes, state.Mode(d.Target.Scope))
}

// restore puts the original back, with the servers that others have added in the meantime.
func (d *driver) restore(ctx context.Context) error {
	unlock, err := lockClient(ctx, d.File)
	if err != nil {
		return err
	}
	defer unlock()
	now, content := d.read(), d.original.Content
	if added := d.addedByOthers(now); len(added) > 0 {
		result, err := d.original.Document.Edit(added, edit.Options{})
		if err != nil {
			return err
		}
		content = result.Bytes
	}
	// Nobody can tell the command's damage from what a running client has saved meanwhile.
	if now.Exists && !bytes.Equal(now.Content, content) {
		user, name := d.run.plan.Actual.Places.User, filepath.Join("displaced", ledger.Digest(now.Content)+filepath.Ext(now.Path))
		if err := user.Write(name, now.Content); err != nil {
			return err
		}
		d.displaced = filepath.Join(user.Dir, name)
	}
	if link, _ := os.Readlink(now.Path); link != d.link && d.link != "" {
		if err := errors.Join(os.RemoveAll(now.Path), os.Symlink(d.link, now.Path)); err != nil {
			return err
		}
		now = d.read()
	}
	switch {
	case !d.original.Exists && len(content) == 0:
		if now.Exists {
			return os.Remove(now.Resolved)
		}
		return nil
	case !now.Exists || !bytes.Equal(now.Content, content):
		if err := safefile.Write(now.Path, content, cmp.Or(d.mode, state.Mode(d.Target.Scope))); err != nil {
			return err
		}
	}
	return d.restoreMode()
}

func (d *driver) addedByOthers(now *clientfile.File) []edit.Change {
	if now.Err != nil {
		return nil
	}
	var added []edit.Change
	for _, field := range now.Document.Entries() {
		_, known := d.original.Document.Entry(field.Key)
		if !known && !slices.ContainsFunc(d.Steps, func(s plan.Step) bool { return s.Server == field.Key }) {
			added = append(added, edit.Change{Name: field.Key, Value: &field.Value})
		}
	}
	return added
}

// restoreMode undoes what some clients do to a private file whenever they save it.
func (d *driver) restoreMode() error {
	if info, err := os.Stat(d.File.Path); err == nil && d.mode != 0 && info.Mode() != d.mode {
		return os.Chmod(d.File.Path, d.mode)
	}
	return nil
}
