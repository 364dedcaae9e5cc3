package bridge

import "mcpctl/bridge/internal/rawjson"

// forLegacyClient leaves out of a modern server's reply what makes a legacy client refuse all of
// it: structured output that is not an object. It comes last, as pins cover the whole tool.
func forLegacyClient(method string, reply *message) *message {
	result := rawjson.ParseObject(reply.result())
	switch structured := result.Get("structuredContent"); {
	case method == methodListTools && result.Get("tools") != nil:
		tools := rawjson.ParseArray(result.Get("tools"))
		for i, raw := range tools {
			if tool := rawjson.ParseObject(raw); tool.Get("outputSchema") != nil && tool.Object("outputSchema").Text("type") != "object" {
				tools[i] = tool.With("outputSchema", nil).JSON()
			}
		}
		return reply.with("result", result.With("tools", rawjson.Array(tools)).JSON())
	case method == methodCallTool && structured != nil && structured[0] != '{':
		if len(rawjson.ParseArray(result.Get("content"))) == 0 {
			text := rawjson.Object{}.With("type", rawjson.Quote("text")).With("text", rawjson.Quote(string(structured)))
			result = result.With("content", rawjson.Array([][]byte{text.JSON()}))
		}
		return reply.with("result", result.With("structuredContent", nil).JSON())
	default:
		return reply
	}
}
