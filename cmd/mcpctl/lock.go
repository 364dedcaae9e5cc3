package main

import (
	"context"
	"fmt"
	"os"

	"mcpctl/internal/fault"
	"mcpctl/internal/launch"
	"mcpctl/internal/locker"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/terminal"
	"mcpctl/internal/workspace"
	"mcpctl/plan"
)

type lockCommand struct {
	Names           []string `arg:"" optional:"" name:"name" help:"With --upgrade: the servers or plugins to upgrade. Default: all."`
	Server          []string `placeholder:"NAME" help:"Only this server or plugin. Repeatable."`
	Upgrade         bool     `xor:"mode" help:"Move pins to the newest versions that the spec allows."`
	Check           bool     `xor:"mode" help:"Write nothing. Exit with 2 if the lock is stale, or what it pins has changed upstream."`
	NoExec          bool     `help:"Start no server, secret's command or package's build, and keep the snapshots."`
	SkipMissingAuth bool     `help:"Skip a server that lacks its token, and keep its snapshot. The default under CI."`
	Markdown        bool     `help:"Print the result as a pull-request comment."`
	AutoApprove     bool     `short:"y" help:"Accept breaking changes to tools without asking."`
}

func (c *lockCommand) run(a *app) error {
	if c.Markdown && a.JSON {
		return errTwoFormats()
	}
	if len(c.Names) > 0 && !c.Upgrade {
		return fault.Usage.Errorf("a name is only for --upgrade").WithHint("write mcpctl lock --upgrade %s", c.Names[0])
	}
	w, err := workspace.Open(a.specOptions())
	if err != nil {
		return err
	}
	result, err := a.resolveLock(w, locker.Options{
		Only: c.Server, Upgrade: c.Upgrade, UpgradeOnly: c.Names, Check: c.Check, NoExec: c.NoExec, SkipMissingAuth: c.SkipMissingAuth,
	})
	if err != nil {
		return err
	}
	if !c.Check {
		if err := a.saveLock(w, result, c.AutoApprove); err != nil {
			return err
		}
	}
	if err := c.print(a, result); err != nil {
		return err
	}
	switch {
	case result.Partial():
		return exitPartial
	case len(result.Failures) > 0:
		return exitError
	case c.Check && result.Changed:
		return exitPending
	}
	return nil
}

func (c *lockCommand) print(a *app, result *locker.Result) (err error) {
	a.printLockProblems(result)
	switch {
	case c.Markdown:
		_, err = fmt.Print(result.Markdown())
	case a.wantsJSON():
		err = printJSON(result)
	case !c.Check && result.Breaking() && !c.AutoApprove && terminal.Is(os.Stdout):
		_, err = fmt.Println(result.Outcome()) // The changes stand above the question.
	default:
		_, err = fmt.Print(result.Text(), result.Outcome(), "\n")
	}
	return err
}

// lockSpec is `mcpctl lock` for other commands: it updates and saves the lock of a workspace that
// is not bound yet, and tells stderr what changed. If a server fails, nothing is written.
// Set options.Only, or the changed tools of other servers are accepted along the way.
func (a *app) lockSpec(w *workspace.Workspace, options locker.Options, approved bool) error {
	result, err := a.resolveLock(w, options)
	if err != nil {
		return err
	}
	if err := result.Err(); err != nil {
		return err
	}
	if err := a.saveLock(w, result, approved); err != nil {
		return err
	}
	a.printLockProblems(result)
	fmt.Fprint(os.Stderr, result.Text())
	return nil
}

// resolveLock works out the new lock of a workspace that is not bound yet, and does not save it.
func (a *app) resolveLock(w *workspace.Workspace, options locker.Options) (*locker.Result, error) {
	old, err := lockfile.Load(lockfile.InDir(w.Spec.Dir))
	if err != nil {
		return nil, err
	}
	ctx, stop := launch.UntilSignal(context.Background())
	defer stop()
	defer terminal.Progress("resolving packages and listing tools")()
	return locker.Update(ctx, w.Launcher(), w.Spec, old, options)
}

// saveLock writes what resolveLock found, after asking about a breaking change.
func (a *app) saveLock(w *workspace.Workspace, result *locker.Result, approved bool) error {
	if result.Breaking() && !approved {
		fmt.Fprint(os.Stderr, result.Text())
		if err := terminal.Confirm("Accept the breaking changes?", "-y to accept them"); err != nil {
			return err
		}
	}
	if err := writeReports(w, result); err != nil {
		return err
	}
	return w.SaveLock(result.Lock)
}

func (a *app) printLockProblems(result *locker.Result) {
	var warnings []plan.Warning
	for _, w := range result.Warnings {
		warnings = append(warnings, plan.Warning{Message: w.Server + ": " + w.Message})
	}
	var failures []plan.Failure
	for _, f := range result.Failures {
		failures = append(failures, plan.Failure{Error: f.Message(), Hint: f.Hint, Docs: f.Docs})
	}
	a.printer(os.Stderr).Problems(os.Stderr, warnings, failures)
}
