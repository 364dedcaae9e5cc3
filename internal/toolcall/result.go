package toolcall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"mcpctl/bridge"
	"mcpctl/internal/fault"
)

// Failed is the code of a result that says isError.
const Failed fault.Code = "tool_failed"

// Result is what a person or a model reads of a tool's result.
type Result struct {
	// Text has each block of content on lines of its own, or else the structured content.
	Text    string
	IsError bool
}

type block struct {
	Type, Text, MimeType, URI string
	Resource                  *block
}

// Read returns the Result of a raw one.
func Read(raw json.RawMessage) (Result, error) {
	var fields struct {
		Content           []block
		StructuredContent json.RawMessage
		IsError           bool
	}
	if err := json.Unmarshal(raw, &fields); err != nil {
		return Result{}, bridge.BadReply.Errorf("the answer is not a tool's result: %w", err)
	}
	texts := make([]string, 0, len(fields.Content))
	for _, b := range fields.Content {
		texts = append(texts, b.text())
	}
	if len(texts) == 0 && string(fields.StructuredContent) != "null" {
		texts = append(texts, string(fields.StructuredContent))
	}
	return Result{strings.Join(texts, "\n"), fields.IsError}, nil
}

func (b block) text() string {
	switch {
	case b.Type == "text" || b.Text != "":
		return b.Text
	case b.Resource != nil:
		return b.Resource.text()
	case b.Type == "resource_link":
		return b.URI
	default:
		return fmt.Sprintf("[%s: --json has the data]", strings.TrimSpace(cmp.Or(b.MimeType, b.Type)+" "+b.URI))
	}
}

// Summary is the first line of a tool's description, cut to fit a table.
func Summary(tool bridge.Item) string {
	const width = 100
	var fields struct{ Title, Description string }
	_ = json.Unmarshal(tool.JSON, &fields) // A tool without a readable description is still listed.
	line, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(fields.Description, fields.Title)), "\n")
	if letters := []rune(strings.TrimSpace(line)); len(letters) > width {
		return string(letters[:width-1]) + "…"
	}
	return strings.TrimSpace(line)
}
