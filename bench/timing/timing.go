// Package timing times whole commands against each other. Their runs alternate, so that a busy
// machine slows all of them alike and the ratios hold.
package timing

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mcpctl/internal/testenv"
)

// Command is one thing to time.
type Command struct {
	// Name has no spaces, as it becomes part of a benchmark's unit.
	Name string
	Argv []string
	Dir  string
	// Env is the whole environment.
	Env []string
	// Before runs ahead of each run, untimed.
	Before func()
	// Exit is the exit code to expect.
	Exit int
}

// Result is a command's median time, and its largest resident set.
type Result struct {
	Median time.Duration
	PeakMB float64
}

// Over is how many times as long r took as other.
func (r Result) Over(other Result) float64 { return float64(r.Median) / float64(other.Median) }

// Compare runs each command once to warm up and then the given number of times. It reports
// every median, and its ratio to the first command's.
func Compare(b *testing.B, runs int, commands ...Command) []Result {
	b.Helper()
	times := make([][]time.Duration, len(commands))
	for _, command := range commands {
		command.run(b)
	}
	for range runs {
		// In a fixed order, a program would always find the caches as the same other one left them.
		for _, i := range rand.Perm(len(commands)) {
			times[i] = append(times[i], commands[i].run(b))
		}
	}
	results := make([]Result, len(commands))
	b.ReportMetric(0, "ns/op")
	for i, command := range commands {
		results[i] = Result{slices.Sorted(slices.Values(times[i]))[runs/2], command.peakMB(b)}
		b.ReportMetric(float64(results[i].Median)/float64(time.Millisecond), command.Name+"-ms")
		b.ReportMetric(results[i].PeakMB, command.Name+"-MB")
		if i > 0 {
			b.ReportMetric(results[i].Over(results[0]), command.Name+"/"+commands[0].Name)
		}
	}
	return results
}

// run times one run. Output goes to a file, as a pipe would time the reader too.
func (c Command) run(b *testing.B) time.Duration {
	b.Helper()
	if c.Before != nil {
		c.Before()
	}
	output, err := os.CreateTemp("", "timing")
	if err != nil {
		b.Fatal(err)
	}
	defer os.Remove(output.Name())
	defer output.Close()
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Dir, append([]string{}, c.Env...), output, output
	start := time.Now()
	err = cmd.Run()
	took := time.Since(start)
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != c.Exit {
		said, _ := os.ReadFile(output.Name())
		b.Fatalf("%s: %v, want exit code %d\n%s", c.Name, err, c.Exit, said)
	}
	return took
}

// Install returns the path of GNU time. A benchmark that goes offline calls it first.
func Install(b *testing.B) string { return filepath.Join(testenv.Conda(b, "time=1.10"), "time") }

// peakMB asks GNU time. A child of this process would inherit this process's own peak.
func (c Command) peakMB(b *testing.B) float64 {
	b.Helper()
	report := filepath.Join(b.TempDir(), "peak")
	c.Argv = append([]string{Install(b), "--quiet", "--format=%M", "--output=" + report}, c.Argv...)
	c.run(b)
	text, err := os.ReadFile(report)
	if err != nil {
		b.Fatal(err)
	}
	kilobytes, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		b.Fatal(err)
	}
	return float64(kilobytes) / 1024
}
