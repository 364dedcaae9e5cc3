package providers_test

import (
	"strings"
	"testing"

	"mcpctl/providers"
	"mcpctl/spec"
)

func TestAddCalls(t *testing.T) {
	const refused = ""
	for _, c := range []struct{ id, entry, want string }{
		{"codex", `{"command":"srv","args":["-x"],"env":{"A":"1"}}`, "mcp add s --env A=1 -- srv -x"},
		{"codex", `{"url":"https://h","bearer_token_env_var":"T"}`, "mcp add s --url https://h --bearer-token-env-var T"},
		{"codex", `{"command":"srv","env_vars":["K"]}`, refused},
		{"gemini", `{"type":"sse","url":"https://h","headers":{"A":"b"},"timeout":5,"includeTools":["a","b"]}`,
			"mcp add --scope user s https://h --header A: b --transport sse --timeout 5 --include-tools a b --"},
		{"gemini", `{"command":"srv","args":["8080","007","inf"]}`, "mcp add --scope user s srv -- 8080 007 inf"},
		{"gemini", `{"command":"srv","args":["1.10"]}`, refused},
		{"gemini", `{"command":"srv","args":["0.10"]}`, refused},
		{"gemini", `{"command":"srv","args":["0x10"]}`, refused},
		{"gemini", `{"command":"srv","env":{"A":"a=b"}}`, refused},
		{"hermes", `{"url":"https://h"}`, "mcp add s --url https://h"},
		{"hermes", `{"url":"https://h","transport":"sse"}`, refused},
	} {
		call, err := providers.Find(c.id).CLI().AddCall("s", spec.User, entryOf(t, c.entry))
		if got := strings.Join(call.Args, " "); got != c.want || (err != nil) != (c.want == refused) {
			t.Errorf("%s %s: got %q, %v; want %q", c.id, c.entry, got, err, c.want)
		}
	}
}
