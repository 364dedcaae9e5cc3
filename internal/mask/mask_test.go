package mask

import (
	"testing"

	"mcpctl/internal/edit"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:p@ss/word@host/path":                "https://***@host/path",
		"https://host/mcp?key=abc&team=${TEAM}":         "https://host/mcp?key=***&team=${TEAM}",
		"${env:BASE}/mcp?k=abc&l=d":                     "${env:BASE}/mcp?k=***&l=***",
		"localhost:80/mcp?k=abc":                        "localhost:80/mcp?k=***",
		"https://me:pw@host/mcp?k=a@bc":                 "https://***",
		"https://host/mcp?k=a@bc":                       "https://host/mcp?k=***",
		"https://host/#abc":                             "https://host/#***",
		"https://a.io/s/a1B2c3D4e5F6g7H8i9/mcp":         "https://a.io/s/***/mcp",
		"--api-key=abc":                                 "--api-key=***",
		"DATABASE=abc":                                  "DATABASE=***",
		"Authorization: Bearer abc":                     "Authorization: Bearer ***",
		"serve --token abc --port 80":                   "serve --token *** --port 80",
		`serve --password "a b" --port 80`:              "serve --password ***",
		`{"apiKey":"abc"}`:                              "***",
		"--db=S3cr3t!x":                                 "--db=***",
		"curl -u me:abc --dbpw abc":                     "curl -u *** --dbpw ***",
		"scott/tiger@db:1521/orcl":                      "scott/***@db:1521/orcl",
		"https://a.io,https://me:abc@b.io":              "https://a.io,https://***@b.io",
		`{"db":"S3cr3t!x"}`:                             "***",
		"ghp_abcdefghijkl":                              "***",
		"${TOKEN:-abc}":                                 "${TOKEN:-***}",
		"@modelcontextprotocol/server-memory@2026.1.14": "@modelcontextprotocol/server-memory@2026.1.14",
		"/home/me/src/project2027":                      "/home/me/src/project2027",
		"https://host/@scope/name":                      "https://host/@scope/name",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestEntry(t *testing.T) {
	const (
		entry = `{"args":["--token","abc","-v"],"env":{"A":"abc","B":7,"C":"{env:C}"},"oauth":{"clientId":"id","clientSecret":"abc"},"timeout":5}`
		want  = `{"args":["--token","***","-v"],"env":{"A":"***","B":"***","C":"{env:C}"},"oauth":{"clientId":"id","clientSecret":"***"},"timeout":5}`
	)
	decoded, err := edit.Decode(edit.JSON, []byte(entry))
	if got := string(Entry(decoded).AppendJSON(nil)); err != nil || got != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}
