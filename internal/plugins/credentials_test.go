//go:build unix

package plugins

import (
	"strings"
	"testing"
)

func TestCredentialsAreRefused(t *testing.T) {
	const key, hex = "ghp_0123456789abcdefABCDEF", "1a7a0996a565a0b8ca5c41b42830d4e5"
	local := func(fields string) string { return `{"mcpServers": {"s": {"command": "x", ` + fields + `}}}` }
	remote := func(fields string) string { return `{"mcpServers": {"s": {"type": "http", ` + fields + `}}}` }
	for manifest, place := range map[string]string{
		local(`"env": {"ANY": "` + key + `"}`):                                                   "env.ANY of the server s",
		local(`"env": {"API_KEY": "` + hex + `"}`):                                               "env.API_KEY of",
		local(`"env": {"DB": "postgres://me:hunter2024@db/main"}`):                               "env.DB of",
		local(`"env": {"ANY": "${API_KEY:-` + hex + `}"}`):                                       "env.ANY of",
		local(`"args": ["--password", "hunter2024"]`):                                            "args[1] of",
		remote(`"url": "https://localhost/?api_key=` + hex + `&team=${TEAM}"`):                   "url of",
		remote(`"url": "https://localhost", "headers": {"Authorization": "Bearer ` + hex + `"}`): "headers.Authorization of",
		remote(`"url": "https://localhost", "headers": {"X-Api-Key": "${K:-` + hex + `}"}`):      "headers.X-Api-Key of",
		`{"userConfig": {"token": {"default": "` + key + `"}}}`:                                  "the default of the option token",
	} {
		t.Run(place, func(t *testing.T) {
			f := newFetcher(t)
			_, err := f.pinFolder(t, files{pluginJSON: manifest})
			f.refused(t, err, HoldsSecret, place)
			if said := err.Error(); strings.Contains(said, key) || strings.Contains(said, hex) || strings.Contains(said, "hunter") {
				t.Errorf("the error has the value: %s", said)
			}
		})
	}
}

func TestWhatPublicPluginsHoldIsNoCredential(t *testing.T) {
	_, err := newFetcher(t).pinFolder(t, files{".mcp.json": `{
		"local": {"command": "x", "args": ["--client-id", "a1B2c3D4e5F6g7H8", "72f988bf-86f1-41af-91ab-2d7cd011db47"], "env": {
			"A_TOKEN": "YOUR_TOKEN_1", "B_TOKEN": "ntn_****", "C_TOKEN": "ghp_XXXXXXXXXXXX", "D_TOKEN": "${user_config.token}", "TOKEN_STORAGE": "keychain",
			"AWS_SECRETS_REGION": "us-east-1", "MAX_TOKENS": "10000000", "TOKEN_TTL_MS": "86400000", "TOKENIZER": "cl100k_base",
			"AUTH_HOST": "127.0.0.1:8080", "AUTH0_DOMAIN": "dev-abc.us.auth0.com", "AUTH_FLOW": "oauth2-pkce", "MODEL": "gpt-4o-mini-2024-07-18",
			"AUTH": "oauth2", "DB": "mysql://user:password@localhost:3306/db", "STRIPE_KEY": "pk_live_a1B2c3D4e5F6g7", "PUBLIC_KEY": "a1B2c3D4e5F6g7H8"}},
		"remote": {"url": "https://localhost", "headers": {"Authorization": "Bearer ${KEY:-}"}, "oauth": {"clientId": "1601185624273.8899143856786"}}}`})
	must(t, err)
}
