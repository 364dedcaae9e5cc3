package launch

import (
	"cmp"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"mcpctl/internal/display"
)

// Conceal hides the values of the server's references in text, which may be its own words.
func (s *Server) Conceal(text string) string {
	values := s.secrets
	if s.later != nil && text != "" {
		more, err := s.later()
		if err != nil {
			return "the reason is withheld, as a secret that it could hold was too slow to read"
		}
		values = slices.Concat(values, more)
	}
	var spellings []string
	for _, value := range values {
		// Hiding a value such as "1" or "on" would garble the text and protect nothing.
		if len(value) >= 4 {
			quoted := strconv.Quote(value)
			spellings = append(spellings, value, quoted[1:len(quoted)-1], display.Line(value), url.QueryEscape(value), url.PathEscape(value))
		}
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, spelling := range spellings {
		text = strings.ReplaceAll(text, spelling, "***")
	}
	return text
}

// ConcealToo adds values for Conceal to hide. Call it before the server is in use.
func (s *Server) ConcealToo(values ...string) { s.secrets = append(s.secrets, values...) }

// ConcealLater is ConcealToo for values that are costly to learn, and are asked for only when
// something has gone wrong.
func (s *Server) ConcealLater(values func() ([]string, error)) { s.later = values }

// Reveals reports whether text holds one of the server's credentials. A short word, such as the
// password "postgres", is too likely to be there by chance to count.
func (s *Server) Reveals(text string) bool {
	return slices.ContainsFunc(s.credentials, func(value string) bool {
		isWord := len(value) < 12 && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
		return len(value) >= 6 && !isWord && (strings.Contains(text, value) || strings.Contains(text, url.QueryEscape(value)))
	})
}

// concealingLog conceals each line that is written to it.
type concealingLog struct {
	server *Server
	out    io.Writer
}

func (c concealingLog) Write(line []byte) (int, error) {
	_, err := io.WriteString(c.out, c.server.Conceal(string(line)))
	return len(line), err
}

// Explain returns err with the server's name before it and its secrets concealed, or nil for nil.
func (s *Server) Explain(err error) error {
	if err == nil {
		return nil
	}
	text := s.Conceal(err.Error())
	if s.Name != "" {
		text = s.Name + ": " + text
	}
	return &explained{text, err}
}

type explained struct {
	text  string
	cause error
}

func (e *explained) Error() string { return e.text }

func (e *explained) Unwrap() error { return e.cause }

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const limit = 64 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kept = append(t.kept, p...); len(t.kept) > 2*limit {
		t.kept = slices.Clone(t.kept[len(t.kept)-limit:])
	}
	return len(p), nil
}

// lastLines conceals before it shortens, so that no part of a secret is left over.
func (t *tail) lastLines(conceal func(string) string) string {
	const limit = 400
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	for line := range strings.Lines(conceal(string(t.kept))) {
		// The frames of a stack trace would crowd out the message above them. A server that
		// exits is tried in the other era too, and says it all again.
		if line = strings.TrimSpace(line); len(line) > 1 && !strings.HasPrefix(line, "at ") && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	text := strings.Join(lines[max(0, len(lines)-5):], " | ")
	if len(text) > limit {
		text = "…" + strings.ToValidUTF8(text[len(text)-limit:], "")
	}
	return display.Line(text)
}
