package bridge

import (
	"context"
	"os/exec"
)

// RunGroup is cmd.Run for a launcher whose descendants must not outlive it, or ctx.
func RunGroup(ctx context.Context, cmd *exec.Cmd) error {
	group, err := startGroup(cmd)
	if err != nil {
		return err
	}
	defer group.sweep()
	defer context.AfterFunc(ctx, group.kill)()
	return cmd.Wait()
}
