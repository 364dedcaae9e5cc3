package terminal

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"mcpctl/internal/display"
)

// Option is one line of a Pick.
type Option struct {
	Name, Detail string
	Chosen       bool
}

// Pick lets a person tick options, and returns the names of the ticked ones. Without a terminal
// it is an error that names flag.
func Pick(question string, options []Option, flag string) ([]string, error) {
	if !CanAsk() {
		return nil, AnswerNeeded.Errorf("no terminal to ask: %s", question).WithHint("pass %s", flag)
	}
	previous, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, err
	}
	defer term.Restore(int(os.Stdin.Fd()), previous) //nolint:errcheck // A terminal that is gone needs no restoring.
	p := picker{question: question, options: options}
	for {
		p.draw()
		switch readKey() {
		case 'k':
			p.cursor = (p.cursor + len(options) - 1) % len(options)
		case 'j':
			p.cursor = (p.cursor + 1) % len(options)
		case ' ':
			options[p.cursor].Chosen = !options[p.cursor].Chosen
		case 'a':
			all := len(p.chosen()) < len(options)
			for i := range options {
				options[i].Chosen = all
			}
		case '\r', '\n':
			p.show(question + " " + display.Line(strings.Join(p.chosen(), ", ")))
			return p.chosen(), nil
		case 'q':
			p.show(question)
			return nil, cancelled()
		}
	}
}

// readKey gives the arrows as k and j, and every way to give up as q.
func readKey() byte {
	const ctrlC, ctrlD, escape = 3, 4, 0x1b
	key, err := stdin().ReadByte()
	switch {
	case err != nil, key == ctrlC, key == ctrlD, key == escape && stdin().Buffered() == 0:
		return 'q'
	case key != escape:
		return key
	}
	_, _ = stdin().ReadByte() // [ or O
	// Parameters come before the letter that ends the sequence.
	for key = 0; key < '@' && err == nil; {
		key, err = stdin().ReadByte()
	}
	return map[byte]byte{'A': 'k', 'B': 'j'}[key]
}

type picker struct {
	question      string
	options       []Option
	cursor, drawn int
}

func (p *picker) chosen() (names []string) {
	for _, option := range p.options {
		if option.Chosen {
			names = append(names, option.Name)
		}
	}
	return names
}

// draw cuts the list and its lines to the window, as a line that wraps could not be redrawn.
func (p *picker) draw() {
	width, height, _ := term.GetSize(int(os.Stderr.Fd()))
	if width < 2 || height < 4 {
		width, height = 80, 24
	}
	count := min(len(p.options), height-3)
	first := min(max(p.cursor-count/2, 0), len(p.options)-count)
	lines := []string{p.question, "  arrows move, space ticks, a ticks all, enter accepts"}
	for i, option := range p.options[first : first+count] {
		mark := []byte("  [ ]")
		if first+i == p.cursor {
			mark[0] = '>'
		}
		if option.Chosen {
			mark[3] = 'x'
		}
		lines = append(lines, display.Line(fmt.Sprintf("%s %-15s %s", mark, option.Name, option.Detail)))
	}
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.*s", width-1, line)
	}
	p.show(lines...)
}

// show replaces what was drawn before.
func (p *picker) show(lines ...string) {
	fmt.Fprint(os.Stderr, strings.Repeat("\x1b[A", p.drawn), "\r\x1b[J", strings.Join(lines, "\r\n"), "\r\n")
	p.drawn = len(lines)
}

// Offer asks a question whose answer is yes unless the person says no.
func Offer(question, flag string) (bool, error) {
	answer, err := Ask(question+" [Y/n]", flag)
	return err == nil && !strings.HasPrefix(strings.ToLower(answer), "n"), err
}
