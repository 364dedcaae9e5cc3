package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/recall"
	"mcpctl/internal/recall/server"
	"mcpctl/internal/terminal"
)

type rememberCommand struct {
	Content  []string `arg:"" optional:"" help:"The text. Default: standard input."`
	Project  string   `placeholder:"P" help:"The project, unless the key is bound to one."`
	Kind     string   `help:"Such as decision, gotcha or summary (default: manual)."`
	Metadata string   `placeholder:"JSON" help:"A JSON object to keep with it."`
	URL      string   `name:"url" xor:"where" help:"The server, called with the key in MCPCTL_RECALL_KEY. Default: MCPCTL_RECALL_URL, or else http://${address}."`
	Team     string   `placeholder:"T" xor:"where" help:"Write for this team straight to the database, with no server or key."`
}

func (c *rememberCommand) Run(a *app) error {
	if a.db != nil && c.Team == "" {
		return fault.Usage.Errorf("--db needs --team")
	}
	draft, err := c.draft()
	if err != nil {
		return err
	}
	var stored *recall.Observation
	if c.Team == "" {
		stored, err = c.send(a, draft)
	} else {
		stored, err = c.write(a, draft)
	}
	if err != nil {
		return err
	}
	return a.print(stored, "%s\n", display.Line(stored.ID))
}

func (c *rememberCommand) draft() (recall.Draft, error) {
	draft := recall.Draft{Project: c.Project, Kind: c.Kind, Content: strings.Join(c.Content, " ")}
	if c.Metadata != "" {
		if draft.Metadata = json.RawMessage(c.Metadata); !json.Valid(draft.Metadata) {
			return draft, fault.Usage.Errorf("--metadata is not JSON")
		}
	}
	if len(c.Content) == 0 || draft.Content == "-" {
		in, err := pipedInput("the text")
		if err != nil {
			return draft, err
		}
		text, err := io.ReadAll(io.LimitReader(recall.AsUTF8(in), server.MaxBody))
		if err != nil {
			return draft, err
		}
		if len(text) == server.MaxBody {
			return draft, recall.TooLarge.Errorf("content is longer than %d bytes", recall.MaxContent)
		}
		draft.Content = strings.TrimRight(string(text), "\r\n")
	}
	// Encoding it as JSON would replace the bad bytes without a word.
	if !utf8.ValidString(draft.Content) || !utf8.ValidString(draft.Project) || !utf8.ValidString(draft.Kind) {
		return draft, recall.Invalid.Errorf("the text is not UTF-8")
	}
	return draft, nil
}

// pipedInput returns standard input unless reading it would wait for someone to type.
func pipedInput(instead string) (*os.File, error) {
	if terminal.Is(os.Stdin) {
		return nil, fault.Usage.Errorf("there is nothing to read").WithHint("give %s as an argument, or pipe it in", instead)
	}
	return os.Stdin, nil
}

func (c *rememberCommand) write(a *app, draft recall.Draft) (*recall.Observation, error) {
	if err := a.open(orCreate); err != nil {
		return nil, err
	}
	stored, err := a.service().Remember(a.ctx, recall.Operator(c.Team), []recall.Draft{draft})
	if err != nil {
		return nil, err
	}
	return &stored[0], nil
}

func (c *rememberCommand) send(a *app, draft recall.Draft) (*recall.Observation, error) {
	base, err := server.ParseURL(cmp.Or(c.URL, os.Getenv("MCPCTL_RECALL_URL"), "http://"+defaultAddress))
	if err != nil {
		return nil, err
	}
	secret := strings.TrimSpace(os.Getenv(server.KeyVariable))
	if secret == "" {
		return nil, fault.Usage.Errorf("%s is not set", server.KeyVariable).
			WithHint("set it to a key with %s, or pass --team to write straight to the database", recall.Write)
	}
	var body bytes.Buffer
	if err := recall.NewEncoder(&body).Encode(draft); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(a.ctx, http.MethodPost, base+server.MemoriesPath, &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+secret)
	request.Header.Set("Content-Type", "application/json")
	// A redirect would turn the write into a GET, or take the key elsewhere.
	client := http.Client{Timeout: 30 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, recall.Unavailable.Errorf("%w", err).WithHint("check --url or MCPCTL_RECALL_URL")
	}
	defer response.Body.Close()
	var answer struct {
		server.Remembered
		server.Problem
	}
	err = json.NewDecoder(io.LimitReader(response.Body, server.MaxBody)).Decode(&answer)
	switch {
	case err == nil && response.StatusCode == http.StatusCreated && answer.Memory != nil:
		return answer.Memory, nil
	case err == nil && answer.Code != "":
		return nil, answer.Code.Errorf("%s", answer.Error).WithHint("%s", answer.Hint)
	}
	return nil, recall.Unavailable.Errorf("%s answered %s, and not as mcpctl-recall does", base, response.Status).WithHint("check --url or MCPCTL_RECALL_URL")
}
