package bridgetest

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const patience = time.Minute

// Message is what a bridge writes.
type Message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *Refusal
	// Arrived is when its last byte was read, before it was decoded.
	Arrived time.Time `json:"-"`
}

// Refusal is a JSON-RPC error.
type Refusal struct {
	Code    int
	Message string
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s (%d)", r.Message, r.Code) }

// Client is a legacy stdio client. Its methods may be called concurrently.
type Client struct {
	// Incoming has the server's requests and notifications. Those that do not fit are dropped.
	Incoming chan Message

	stdin   io.WriteCloser
	writing sync.Mutex
	lastID  atomic.Int64
	waiting sync.Map // of chan Message, by id
	// ended closes once err is set.
	ended chan struct{}
	err   error
}

// NewClient speaks to the bridge that has these streams.
func NewClient(stdin io.WriteCloser, stdout io.Reader) *Client {
	c := &Client{Incoming: make(chan Message, 256), stdin: stdin, ended: make(chan struct{})}
	go func() {
		c.err = c.read(bufio.NewReaderSize(stdout, 256<<10))
		close(c.ended)
	}()
	return c
}

// Spawn starts a bridge, which is killed at the end of the test if it still runs. Its stderr is
// logged if the test fails.
func Spawn(t testing.TB, cmd *exec.Cmd) *Client {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, _ = cmd.Process.Kill(), cmd.Wait(); t.Failed() {
			t.Logf("%v said:\n%.4000s", cmd.Args, &stderr)
		}
	})
	return NewClient(stdin, stdout)
}

func (c *Client) read(stdout *bufio.Reader) error {
	for {
		line, err := stdout.ReadBytes('\n')
		if err != nil {
			return err
		}
		m := Message{Arrived: time.Now()}
		if json.Unmarshal(line, &m) != nil {
			return fmt.Errorf("not a frame: %.200q", line)
		}
		if m.Method != "" {
			select {
			case c.Incoming <- m:
			default:
			}
		} else if asker, ok := c.waiting.LoadAndDelete(string(m.ID)); ok {
			asker.(chan Message) <- m
		} else {
			return fmt.Errorf("an answer that nobody waits for: %.200q", line)
		}
	}
}

// Send writes a message, given the members that follow "jsonrpc".
func (c *Client) Send(format string, args ...any) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := fmt.Fprintf(c.stdin, `{"jsonrpc":"2.0",`+format+"}\n", args...)
	return err
}

// Ask makes a request. If the answer is an error, that is returned as a *Refusal.
func (c *Client) Ask(method, params string) (Message, error) {
	id, answer := fmt.Sprint(c.lastID.Add(1)), make(chan Message, 1)
	c.waiting.Store(id, answer)
	if err := c.Send(`"id":%s,"method":%q,"params":%s`, id, method, params); err != nil {
		return Message{}, err
	}
	late := time.NewTimer(patience)
	defer late.Stop()
	select {
	case <-late.C:
		return Message{}, fmt.Errorf("no answer to %s", method)
	case <-c.ended:
		if len(answer) == 0 {
			return Message{}, fmt.Errorf("no answer to %s: %w", method, c.err)
		}
	case m := <-answer:
		answer <- m
	}
	m := <-answer
	if m.Error != nil {
		return m, m.Error
	}
	return m, nil
}

// Greet makes the handshake, and returns the answer to initialize.
func (c *Client) Greet(capabilities string) (Message, error) {
	m, err := c.Ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":`+capabilities+`,"clientInfo":{"name":"test","version":"1"}}`)
	if err != nil {
		return m, err
	}
	return m, c.Send(`"method":"notifications/initialized"`)
}

// Echo calls the tool "echo" and checks what comes back.
func (c *Client) Echo() error {
	text := fmt.Sprint("é", c.lastID.Add(1))
	_, err := c.expect(`{"name":"echo","arguments":{"text":"`+text+`"}}`, text)
	return err
}

// Large calls the tool "large", checks what comes back, and returns how long it took to arrive.
func (c *Client) Large() (time.Duration, error) {
	want, start := LargeText(), time.Now()
	m, err := c.expect(`{"name":"large","arguments":{}}`, want)
	return m.Arrived.Sub(start), err
}

func (c *Client) expect(params, text string) (Message, error) {
	m, err := c.Ask("tools/call", params)
	var result struct{ Content []struct{ Text string } }
	if err == nil && (json.Unmarshal(m.Result, &result) != nil || len(result.Content) != 1 || result.Content[0].Text != text) {
		err = fmt.Errorf("%s gave %.200s", params, m.Result)
	}
	return m, err
}

// Close ends the bridge's input and waits for the end of its output.
func (c *Client) Close() error {
	c.stdin.Close()
	select {
	case <-c.ended:
	case <-time.After(patience):
		return errors.New("the bridge goes on after its input has ended")
	}
	if errors.Is(c.err, io.EOF) {
		return nil
	}
	return c.err
}
