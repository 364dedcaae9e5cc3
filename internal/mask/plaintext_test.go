package mask

import (
	"slices"
	"testing"
)

func TestSecretsIn(t *testing.T) {
	const key = "ghp_0123456789abcdefABCDEF"
	for _, c := range []struct {
		name, text string
		want       []string
	}{
		{"PGPASSWORD", "hunter2", []string{"hunter2"}},
		{"ANYTHING", key, []string{key}},
		{"Authorization", "Bearer opaque-value", []string{"opaque-value"}},
		{"--api-key", "opaque-value", []string{"opaque-value"}},
		{"", "--api-key=opaque-value", []string{"opaque-value"}},
		{"--header", "Authorization: Bearer opaque-value", []string{"opaque-value"}},
		{"-e", "API_TOKEN=opaque-value", []string{"opaque-value"}},
		{"-c", "server --token opaque-value --fast", []string{"opaque-value"}},
		{"DATABASE_URL", "postgres://me:pw@db/main", []string{"pw"}},
		{"", "--url=postgres://me:pw@db/main", []string{"pw"}},
		{"url", "https://mcp.example/?team=a&apiKey=opaque-value", []string{"opaque-value"}},

		{"API_TOKEN", "${API_TOKEN}", nil},
		{"API_TOKEN", "$API_TOKEN", nil},
		{"Authorization", "Bearer {env:TOKEN}", nil},
		{"url", "https://mcp.example/?key=${KEY}", nil},
		{"DATABASE_URL", "postgres://me:${PW}@db/main", nil},
		{"API_TOKEN", "", nil},
		{"MAX_TOKENS", "200000", nil},
		{"USE_AUTH", "false", nil},
		{"AUTH_MODE", "browser", nil},
		{"TOKEN_FILE", "token.json", nil},
		{"GOOGLE_APPLICATION_CREDENTIALS", "/home/me/key.json", nil},
		{"SSH_KEY", `C:\keys\id`, nil},
		{"AZURE_TENANT_ID", "72f988bf-86f1-41af-91ab-2d7cd011db47", nil},
		{"-y", "@modelcontextprotocol/server-filesystem@2026.8.31", nil},
		{"", "mcp/fetch@sha256:1a7a0996a565a0b8ca5c41b42830d4e5f334d33f851596bbd9debb2beedb22d3", nil},
	} {
		if got := SecretsIn(c.name, c.text); !slices.Equal(got, c.want) {
			t.Errorf("%s %q: got %q, want %q", c.name, c.text, got, c.want)
		}
	}
}
