package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpctl/internal/recall"
)

// tool is a read, offered by MCP and by REST alike.
type tool struct {
	action             recall.Action
	title, description string
	limit              clamp
}

var (
	searchTool = tool{
		recall.ActionSearch, "Search team memory",
		"Search the team's observations (decisions, gotchas, summaries) in a project. The best match comes first.",
		clamp{usual: 20, most: 100},
	}
	contextTool = tool{
		recall.ActionContext, "Get context from team memory",
		"Search the team's observations in a project, and also pack their contents into one text to work from.",
		clamp{usual: 10, most: 50},
	}
	recentTool = tool{
		recall.ActionRecent, "Recent team memory",
		"List the team's latest observations in a project, newest first.",
		clamp{usual: 20, most: 100},
	}
	contextBudget = clamp{usual: 32 << 10, most: 256 << 10}
)

// clamp is a number from 1 to most that is never refused.
type clamp struct{ usual, most int }

func (c clamp) of(given json.RawMessage) int {
	number, err := strconv.ParseFloat(string(given), 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return c.usual
	}
	return int(max(1, min(number, float64(c.most))))
}

// schema has no minimum or maximum, since a client that checks them would refuse what the
// server clamps.
func (c clamp) schema(what string) *jsonschema.Schema {
	return &jsonschema.Schema{
		Type: "integer", Default: strconv.AppendInt(nil, int64(c.usual), 10),
		Description: fmt.Sprintf("%s, from 1 to %d.", what, c.most),
	}
}

type arguments struct {
	Project  string          `json:"projectId"`
	Query    string          `json:"query"`
	Limit    json.RawMessage `json:"limit"`
	MaxBytes json.RawMessage `json:"maxBytes"`
}

type recalled struct {
	Observations []recall.Observation `json:"observations"`
	Context      *string              `json:"context,omitempty"`
	Truncated    *bool                `json:"truncated,omitempty"`
	Projects     []string             `json:"knownProjects,omitempty"`
}

// call runs in the request's own context. The SDK's has no deadline, and in older protocols no end.
func (s *Server) call(r *request, t tool, body []byte) (recalled, error) {
	var args arguments
	if err := decode(body, &args, false); err != nil {
		s.service.Refuse(r.work, r.caller, t.action, err)
		return recalled{}, err
	}
	found, err := s.service.Recall(r.work, r.caller, recall.Question{Action: t.action, Project: args.Project, Query: args.Query, Limit: t.limit.of(args.Limit)})
	result := recalled{Observations: found}
	if err == nil && len(found) == 0 {
		result.Projects, err = s.service.Alternatives(r.work, r.caller, args.Project)
	}
	if t.action == recall.ActionContext {
		text, truncated := recall.Pack(found, contextBudget.of(args.MaxBytes))
		result.Context, result.Truncated = &text, &truncated
	}
	return result, err
}

func (t tool) definition() *mcp.Tool {
	type properties = map[string]*jsonschema.Schema
	input := &jsonschema.Schema{Type: "object", Properties: properties{
		"projectId": {Type: "string", Description: "The project. A key that is bound to one needs none. With any other key, leave it out to be told the projects."},
		"limit":     t.limit.schema("The most observations to return"),
	}}
	observation := &jsonschema.Schema{
		Type: "object",
		Properties: properties{
			"id": {Type: "string"}, "teamId": {Type: "string"}, "projectId": {Type: "string"},
			"serverSessionId": {Types: []string{"string", "null"}},
			"kind":            {Type: "string"}, "content": {Type: "string"}, "metadata": {Type: "object"},
			"createdAtEpoch": {Type: "integer", Description: "Unix milliseconds."},
			"updatedAtEpoch": {Type: "integer", Description: "Unix milliseconds."},
		},
		Required: []string{"id", "teamId", "projectId", "serverSessionId", "kind", "content", "metadata", "createdAtEpoch", "updatedAtEpoch"},
	}
	output := &jsonschema.Schema{Type: "object", Properties: properties{"observations": {Type: "array", Items: observation}}, Required: []string{"observations"}}
	output.Properties["knownProjects"] = &jsonschema.Schema{
		Type: "array", Items: &jsonschema.Schema{Type: "string"}, Description: "Present if projectId holds nothing at all: the projects that do.",
	}
	if t.action != recall.ActionRecent {
		input.Properties["query"] = &jsonschema.Schema{Type: "string", Description: `A few words, which must all occur in some form. Also takes "a phrase", one or other, and -word.`}
		input.Required = []string{"query"}
	}
	if t.action == recall.ActionContext {
		input.Properties["maxBytes"] = contextBudget.schema("The most bytes in the packed text")
		output.Properties["context"] = &jsonschema.Schema{Type: "string", Description: "The contents that fit, with a blank line between them."}
		output.Properties["truncated"] = &jsonschema.Schema{Type: "boolean", Description: "Whether some content did not fit."}
		output.Required = append(output.Required, "context", "truncated")
	}
	return &mcp.Tool{
		Name: string(t.action), Title: t.title, Description: t.description, InputSchema: input, OutputSchema: output,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)},
	}
}
