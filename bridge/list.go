package bridge

import (
	"context"
	"encoding/json"
	"slices"

	"mcpctl/bridge/internal/rawjson"
)

// A list beyond these bounds is taken to be endless.
const (
	maxPages     = 10000
	maxListBytes = 64 << 20
)

// Item is a tool, resource or prompt, as the server wrote it.
type Item struct {
	Name string
	JSON json.RawMessage
}

func itemsOf(list []byte) []Item {
	var items []Item
	for _, raw := range rawjson.ParseArray(list) {
		items = append(items, Item{Name: rawjson.ParseObject(raw).Text("name"), JSON: raw})
	}
	return items
}

// listAll reads every page of "tools", "resources" or "prompts".
func listAll(ctx context.Context, server upstream, list string, params rawjson.Object) ([]Item, error) {
	var items []Item
	cursors, size := map[string]bool{}, 0
	for {
		raw, err := outcome(server.call(ctx, newRequest(list+"/list", params)))
		if err != nil {
			return nil, err
		}
		result := rawjson.ParseObject(raw)
		if page := result.Get(list); result == nil || page != nil && page[0] != '[' {
			return nil, BadReply.Errorf("the server's answer to %s/list is not a list", list)
		}
		items = append(items, itemsOf(result.Get(list))...)
		cursor := result.Text("nextCursor")
		if cursor == "" {
			return items, nil
		}
		if size += len(raw); cursors[cursor] || len(cursors) >= maxPages || size > maxListBytes {
			return nil, BadReply.Errorf("the server's list of %s does not end", list)
		}
		cursors[cursor] = true
		params = params.With("cursor", result.Get("nextCursor"))
	}
}

// eraOf returns the parameters that put a request of our own in the same era as the client's.
func eraOf(request *message) rawjson.Object {
	if request.version == "" {
		return rawjson.Object{}
	}
	meta := slices.DeleteFunc(request.params.Object("_meta"), func(member rawjson.Member) bool {
		return member.Key != metaVersion && member.Key != metaCapabilities && member.Key != metaClient
	})
	return rawjson.Object{}.With("_meta", meta.JSON())
}

// filterTools returns an answer to tools/list with only the tools that keep accepts.
func filterTools(reply *message, keep func(Item) bool) *message {
	result := rawjson.ParseObject(reply.result())
	if result == nil {
		return reply
	}
	list := result.Get("tools")
	tools := itemsOf(list)
	var kept [][]byte
	for _, tool := range tools {
		if keep(tool) {
			kept = append(kept, tool.JSON)
		}
	}
	if len(kept) == len(tools) && !result.Ambiguous("tools") && (list == nil || list[0] == '[') {
		return reply
	}
	return reply.with("result", result.With("tools", rawjson.Array(kept)).JSON())
}
