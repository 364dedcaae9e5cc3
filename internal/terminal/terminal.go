// Package terminal asks a person questions and shows progress. Without a terminal it does
// neither, so nothing ever hangs.
package terminal

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
)

// Error codes.
const (
	AnswerNeeded fault.Code = "answer_needed"
	Cancelled    fault.Code = "cancelled"
)

// Is reports whether a stream is a terminal.
func Is(stream *os.File) bool { return term.IsTerminal(int(stream.Fd())) }

// CanAsk reports whether a person is there to answer.
func CanAsk() bool { return Is(os.Stdin) && Is(os.Stderr) }

var stdin = sync.OnceValue(func() *bufio.Reader { return bufio.NewReader(os.Stdin) })

// Ask returns a line of input. Without a terminal it is an error that names flag, which gives
// the answer instead.
func Ask(question, flag string) (string, error) {
	if !CanAsk() {
		return "", AnswerNeeded.Errorf("no terminal to ask: %s", question).WithHint("pass %s", flag)
	}
	fmt.Fprint(os.Stderr, question+" ")
	answer, err := stdin().ReadString('\n')
	if err != nil {
		fmt.Fprintln(os.Stderr)
		return "", cancelled()
	}
	return strings.TrimSpace(answer), nil
}

// Confirm returns nil only for a yes.
func Confirm(question, flag string) error {
	if CanAsk() {
		question += " [y/N]"
	}
	answer, err := Ask(question, flag)
	if err == nil && !strings.EqualFold(answer, "y") && !strings.EqualFold(answer, "yes") {
		return cancelled()
	}
	return err
}

func cancelled() error { return Cancelled.Errorf("cancelled").WithHint("nothing was changed") }

// Progress shows what is being done once it has taken a second, until done is called.
func Progress(what string) (done func()) {
	if !Is(os.Stderr) {
		return func() {}
	}
	stop := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() { spin(os.Stderr, display.Line(what), stop) })
	return sync.OnceFunc(func() {
		close(stop)
		running.Wait()
	})
}

func spin(w io.Writer, what string, stop <-chan struct{}) {
	const clearLine = "\r\x1b[K"
	for seconds := 1; ; seconds++ {
		select {
		case <-time.After(time.Second):
			fmt.Fprintf(w, "%s%s (%d s)", clearLine, what, seconds)
		case <-stop:
			if seconds > 1 {
				fmt.Fprint(w, clearLine)
			}
			return
		}
	}
}
