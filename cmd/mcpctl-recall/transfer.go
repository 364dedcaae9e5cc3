package main

import (
	"errors"
	"os"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/recall/archive"
	"mcpctl/internal/terminal"
)

type exportCommand struct {
	File string `arg:"" optional:"" default:"-" help:"A new file, which only you can read. Default: standard output."`
}

func (c *exportCommand) Run(a *app) error {
	if err := a.open(mustExist); err != nil {
		return err
	}
	if c.File == "-" {
		_, err := archive.Export(a.ctx, a.store, os.Stdout)
		return err
	}
	a.stopOnSignal()
	file, err := os.OpenFile(c.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fault.Usage.Errorf("%w", err).WithHint("name a file that does not exist yet")
	}
	done := terminal.Progress("Exporting")
	count, err := archive.Export(a.ctx, a.store, file)
	done()
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		os.Remove(c.File)
		return err
	}
	return a.print(map[string]int64{"exported": count}, "Exported %s.\n", display.Count(int(count), "item"))
}

type importCommand struct {
	File string `arg:"" optional:"" default:"-" help:"An export. Default: standard input."`
}

func (c *importCommand) Run(a *app) (err error) {
	var file *os.File
	if c.File == "-" {
		file, err = pipedInput("a file")
	} else if file, err = os.Open(c.File); err != nil {
		err = fault.Usage.Errorf("%w", err)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if err := a.open(orCreate); err != nil {
		return err
	}
	done := terminal.Progress("Importing")
	read, added, err := archive.Import(a.ctx, a.store, file)
	done()
	if err != nil {
		return err
	}
	return a.print(map[string]int64{"imported": added, "skipped": read - added}, "Imported %s, and skipped %d already there.\n", display.Count(int(added), "item"), read-added)
}
