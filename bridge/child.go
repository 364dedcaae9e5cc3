package bridge

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"mcpctl/bridge/internal/frame"
	"mcpctl/internal/fault"
)

// stopGrace is how long a program gets to exit after its input ends, and again after SIGTERM.
const stopGrace = time.Second

// child is a local server, with every process that it starts.
type child struct {
	stdin, stdout *os.File
	in            *frame.LineWriter
	out           *frame.LineReader
	group         processGroup
	// exited closes once status is set and the whole group is gone.
	exited    chan struct{}
	status    int
	signalled atomic.Bool
	stopping  sync.Once
}

func startChild(program *Program) (conn, error) {
	if program.Dir != "" {
		if info, err := os.Stat(program.Dir); err != nil || !info.IsDir() {
			return nil, CommandNotFound.Errorf("cannot start %q: its working directory %q does not exist", program.Path, program.Dir)
		}
	}
	// Not the pipes of exec.Cmd, which Wait closes while they may still hold answers.
	theirStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirStdin.Close()
	stdout, theirStdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer theirStdout.Close()
	c := &child{stdin: stdin, stdout: stdout, in: frame.NewLineWriter(stdin), out: frame.NewLineReader(stdout), exited: make(chan struct{})}
	started := make(chan error)
	go c.run(started, &exec.Cmd{
		Path: program.Path, Args: append([]string{program.Path}, program.Args...),
		Env: append([]string{}, program.Env...), Dir: program.Dir,
		Stdin: theirStdin, Stdout: theirStdout, Stderr: program.Stderr, WaitDelay: stopGrace / 4,
	})
	if err := <-started; err != nil {
		stdin.Close()
		stdout.Close()
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, CommandNotFound.Errorf("cannot start %q: %w", program.Path, err)
	}
	return c, nil
}

func (c *child) run(started chan<- error, cmd *exec.Cmd) {
	// Linux ties the signal for a parent's death to the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var err error
	c.group, err = startGroup(cmd)
	if started <- err; err != nil {
		return
	}
	_ = cmd.Wait() // The status tells.
	c.status = exitStatus(cmd.ProcessState)
	c.group.sweep()
	close(c.exited)
	// A process that left the group may hold the pipe open for ever.
	stdout := c.stdout
	time.AfterFunc(2*stopGrace, func() { stdout.Close() })
}

func (c *child) read() (frame.Frame, error) {
	f, err := c.out.Next()
	if err != nil {
		c.stdout.Close()
		return f, c.gone()
	}
	return f, nil
}

func (c *child) write(_ context.Context, data []byte) error {
	if c.in.Write(data) != nil {
		return c.gone()
	}
	return nil
}

// gone explains a pipe that has closed. Without it the program is of no use, so it is stopped.
func (c *child) gone() error {
	c.stop()
	return &fault.Error{Code: ExitedEarly, Err: &ExitError{Code: c.status}}
}

func (c *child) stop() {
	c.stopping.Do(func() {
		c.stdin.Close()
		if waitFor(c.exited, stopGrace) {
			return
		}
		c.signalled.Store(true)
		if c.group.terminate(); !waitFor(c.exited, stopGrace) {
			c.group.kill()
		}
	})
	<-c.exited
}

// close reports a program that failed of its own accord.
func (c *child) close() error {
	if err := c.gone(); c.status != 0 && !c.signalled.Load() {
		return err
	}
	return nil
}
