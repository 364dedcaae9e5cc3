package vault

import (
	"errors"
	"os"
	"strings"
	"testing"

	"mcpctl/internal/host"
	"mcpctl/internal/keyring"
	"mcpctl/providers"
	"mcpctl/spec"
)

func newVault(t *testing.T, ring keyring.Store) *Vault {
	return &Vault{Host: host.Host{Home: t.TempDir(), LookupEnv: func(string) (string, bool) { return "", false }}, Keyring: ring}
}

// TestExtract marks each secret «so», and then requires exactly that to be moved.
func TestExtract(t *testing.T) {
	for _, line := range []string{
		"env|GITHUB_TOKEN|«abc»", "env|PGPASSWORD|«1234»", "env|openaiKey|«word»", "env|DB|«hunter2»", "env|X|«ghp_abcdefghijklmnop»",
		"env|X|«my-secret-value»", "env|X|«correct-horse-battery»", "env|X|«123456789:AAbb»", "env|X|«correcthorsebatterystaple»", "env|AWS_SECRET|«/JalrXUtnFEMI/K7MDENG/bPxRfiCYEX4MPL3KEY»",
		`env|HEADERS|«{"Authorization": "Bearer x"}»`, "env|DB|«Server=db;Password=x»", "env|KEY|«-----BEGIN\nabc\n»", "env|KEY|«a\r»",
		"env|DATABASE_URL|postgres://«app:p@ss/w#rd»@db/app", "env|HOOK|https://hooks.example/«T024BE7LD/a1B2c3D4e5F6g7H8i9»", "env|KEY|${A}«-tail»",
		"env|PORT|5432", "env|AUTH_ENABLED|true", "env|MAX_TOKENS|4096", "env|MODEL|claude-3-5-sonnet-20241022", "env|AWS_REGION|us-east-1", "env|KEY|",
		"env|GOOGLE_APPLICATION_CREDENTIALS|/etc/app/key.json", "env|API_URL|https://api.example/v1", "env|KEY|${A}:${B}", `env|DIR|C:\Users\me\a1b2c3d4e5`,
		"header|Authorization|Bearer «abc»", "header|Authorization|«abc def»", "header|Cookie|«a=b»", "header|X-Org|«7f3a9c1e5b»",
		"header|Authorization|token ${T}", "header|X-MCP-Toolsets|repos,issues", "header|Accept|application/json",
		"url|https://x.example/mcp?apiKey=«abc»&team=core&sig=«x»", "url|https://«me:pw»@x.example/", "url|${BASE}/mcp?token=«abc»",
		"url|https://x.example/s/«550e8400-e29b-41d4-a716-446655440000»/mcp", "url|https://x.example/«canary1234»/sse", "url|https://x.example/?«a1b2c3d4»",
		"url|https://x.example/?me=«a@b.example&key=k»", "url|https://x.example/?c=«eyJhIjoxfQ==»", "url|https://context7.example/v1/mcp?features=docs%2Caccount",
		"args|--api-key|«abc»|--token=«def»|--no-auth|x|--use-token|--verbose", "args|«sk-abcdefghijklmnop»|«canary-token-123»|--pat|«-x-»",
		"args|run|-e|TOKEN=«abc»|-e|DEBUG=true|-e|TOKEN|--env=KEY=«d»|-p|8080:80|-u|1000:1000", "args|--header|X-Key: «abc»|-H|Authorization:Bearer «d»|-H|Accept: text/plain",
		"args|-c|TOKEN=«abc serve --port 1»|/bin/serve «sk-abcdefghijklmnop»|--auth-type|oauth", "args|-c|serve --password «abc» --x", `args|--config|«{"apiKey":"abc"}»`, "args|-u|me:«pw»|-p|«hunter2»",
		"bash|-c|TOKEN=«abc»; KEY=«d» node server.js --password  «e» --readonly", "bash|-c|TOKEN=«'a b' serve»",
		"args|redis://«:pw»@cache:6379|--url=https://x.example/?key=«abc»", "args|app:«p@ss»@tcp(db:3306)/app|npm:pkg@1|img:1@sha256:0f", "env|DB|«app:pw@db»", "args|app:«pw@db/x?auth=k»", "args|«YWJjZGVmMTIzNDU2Nzg5MGFiY2RlZg==»",
		"args|«P@ssw0rd»|--db|«S3cr3t!x»|--db=«xK9#mQ2$vL»|«-pS3cr3t!y»|«kXpQzRwTbN»|«abcd efgh ijkl mnop»|«dp.st.dev.Zx3kLm9Qw2Rt5yUi7oPa1sDf4»",
		"args|scott/«tiger»@db:1521/orcl|/password:«abc»|--login|me:«pw»|curl -u «me:pw» -s|serve --dbpw «abc»|me@corp.example:«Zx3kLm9Qw2Rt5y»",
		`args|«{"pw":"abc"}»|«{apiKey:'abc'}»|«{"db":"S3cr3t!x"}»|{"port":"80"}`, "env|DB_USER|«S3cr3t!x»", "env|PGPASS_1|«abc»", "env|DB_PSW|«abc»", "env|API_KEYS|«a,b»",
		"env|WALLET|«legal winner thank year wave sausage worth useful legal winner thank yellow»", "env|URLS|https://a.example,https://«me:pw»@b.example",
		"args|mcp-server@^1|Pkg2-tool@1.2|Ann1@corp.example|owner/repo@v1|owner/repo#v1|*.log2024|--user|1000:1000|--login|https://x.example",
		"args|-y|@upstash/context7-mcp@1.0.14|context7-mcp|mcp-server-secrets-manager|awslabs.s3-tables-mcp-server@latest|mcp==1.2.3|-p|mcp-remote",
		"args|/nix/store/9a8b7c6d5e4f3g2h1i0j9k8l7m6n5o4p-node/bin/x|--key-file|/etc/x/id|img@sha256:0f1e2d3c4b5a69788796a5b4c3d2e1f00f1e2d3c4b5a69788796a5b4c3d2e1f0",
	} {
		parse := func(marked string) spec.Text {
			text, _ := (&providers.References{Open: "${"}).Parse(strings.NewReplacer("«", "", "»", "").Replace(marked))
			return text
		}
		fields := strings.Split(line, "|")
		var d spec.Definition
		switch fields[0] {
		case "env":
			d.Env, fields = []spec.Pair{{Name: fields[1], Value: parse(fields[2])}}, fields[2:]
		case "header":
			d.Headers, fields = []spec.Pair{{Name: fields[1], Value: parse(fields[2])}}, fields[2:]
		case "url":
			d.URL, fields = parse(fields[1]), fields[1:]
		default:
			if fields[0] == "args" {
				fields[0] = ""
			}
			d.Command = parse(fields[0])
			for _, arg := range fields[1:] {
				d.Args = append(d.Args, parse(arg))
			}
		}
		v := newVault(t, nil)
		concealed, err := v.Extract("s", &d)
		if err := errors.Join(err, v.Save()); err != nil {
			t.Fatal(err)
		}
		got := ""
		for text := range concealed.Texts() {
			for _, part := range *text {
				if part.Secret == nil {
					got += spec.Text{part}.String()
				} else if value, found := v.read(part.Secret); found {
					got += "«" + value + "»"
				}
			}
		}
		if got != strings.Join(fields, "") || !v.Reveal(&concealed).Equal(&d) {
			t.Errorf("%s\n got %s", line, got)
		}
	}
}

type noKeyring struct{ keyring.Store }

func (noKeyring) Get(string) (string, error) { return "", keyring.ErrUnavailable }

func TestStoredValuesAreNeverReplaced(t *testing.T) {
	for name, ring := range map[string]keyring.Store{"the keyring": &keyring.Memory{}, "a file": noKeyring{}} {
		first := newVault(t, ring)
		for _, c := range [][2]string{{"one\n", "s_key"}, {"two", "s_key_2"}, {"one\n", "s_key"}} {
			v := &Vault{Host: first.Host, Keyring: ring}
			secret := v.secretFor("s", "KEY", c[0])
			if err := v.Save(); err != nil {
				t.Fatal(err)
			}
			if value, _ := v.read(secret); value != c[0] || secret.Name != c[1] || secret.Source() != name {
				t.Errorf("%q is %+v, which holds %q", c[0], secret, value)
			}
		}
		if files, _ := os.ReadDir(first.Host.Home); (len(files) > 0) != (name == "a file") {
			t.Errorf("with %s, the home holds %v", name, files)
		}
	}
	if large := newVault(t, &keyring.Memory{}).secretFor("s", "KEY", strings.Repeat("x", 3000)); large.File == "" {
		t.Error("a value that some keyrings refuse went to the keyring")
	}
}
