//go:build unix

package plugins

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/providers"
	"mcpctl/spec"
)

const pluginJSON = ".claude-plugin/plugin.json"

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestServersAreMerged(t *testing.T) {
	for field, want := range map[string]string{
		`null`:                     "root",
		`{"s": {"command": "in"}}`: "in",
		`"./more.json"`:            "more",
		`["./more.json", {"s": {"command": "last"}}]`: "last",
	} {
		pinned, err := newFetcher(t).pinFolder(t, files{
			".mcp.json": `{"s": {"command": "root"}, "a.b": {"type": "streamable-http", "url": "https://h/mcp", "note": 1}, "w": {"type": "websocket", "url": "wss://h"}}`,
			"more.json": `{"mcpServers": ` + server("more") + `}`,
			pluginJSON:  `{"mcpServers": ` + field + `}`,
		})
		must(t, err)
		equal(t, map[string]lockfile.PluginServer{
			"s": {Transport: spec.Stdio, Command: want}, "a-b": {Transport: spec.HTTP, URL: "https://h/mcp"}, "w": {Transport: spec.WebSocket, URL: "wss://h"},
		}, pinned.Servers)
	}
}

func TestItemsAreFound(t *testing.T) {
	pinned, err := newFetcher(t).pinFolder(t, files{
		pluginJSON:          `{"skills": "./extra/b", "agents": ["./team/lead.md"]}`,
		"skills/a/SKILL.md": "", "skills/flat.md": "", "extra/b/SKILL.md": "",
		"commands/git/push.md": "", "commands/README.md": "", "commands/x.toml": "",
		"team/lead.md": "", "agents/unlisted.md": "",
	})
	must(t, err)
	equal(t, []map[string]string{{"a": "skills/a", "b": "extra/b"}, {"git-push": "commands/git/push.md"}, {"lead": "team/lead.md"}},
		[]map[string]string{pinned.Skills, pinned.Commands, pinned.Agents})
}

func TestBrokenPlugins(t *testing.T) {
	for name, c := range map[string]struct {
		files
		code fault.Code
		text string
	}{
		"syntax":          {files{pluginJSON: "{\n\"name\": }"}, Invalid, "plugin.json:2:"},
		"empty":           {files{".mcp.json": ""}, Invalid, ".mcp.json:1:"},
		"list":            {files{".mcp.json": "[]"}, Invalid, "cannot be a JSON array"},
		"no command":      {files{".mcp.json": `{"s": {}}`}, Invalid, "no command"},
		"type":            {files{".mcp.json": `{"s": {"type": "tcp", "url": "https://h"}}`}, Invalid, "its type"},
		"header":          {files{".mcp.json": `{"s": {"url": "https://h", "headers": {"A": "b\r\nC: d"}}}`}, Invalid, "control character"},
		"missing file":    {files{pluginJSON: `{"mcpServers": "./gone.json"}`}, Invalid, "does not exist"},
		"file outside":    {files{pluginJSON: `{"mcpServers": "../x.json"}`, "../x.json": "{}"}, Invalid, "leaves"},
		"skill outside":   {files{pluginJSON: `{"skills": ["..\\x"]}`}, Invalid, "leaves"},
		"command outside": {files{".mcp.json": server("${CLAUDE_PLUGIN_ROOT}/../x")}, Invalid, "leaves"},
		"link up":         {files{"a/b": "->../../x"}, Invalid, "not inside"},
		"link absolute":   {files{"a": "->/missing"}, Invalid, "not inside"},
		"link chain":      {files{"a": "->.", "b": "->a/.."}, Invalid, "not inside"},
		"link dangling":   {files{"a": "->gone/../../x"}, Invalid, "not inside"},
		"bundle":          {files{pluginJSON: `{"mcpServers": "./s.mcpb"}`}, SourceRefused, "bundle"},
		"server clash":    {files{".mcp.json": `{"a.b": {"command": "x"}, "a-b": {"command": "y"}}`}, NameClash, "a.b"},
		"command clash":   {files{"commands/a/b.md": "", "commands/a-b.md": ""}, NameClash, "a-b"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFetcher(t)
			_, err := f.pinFolder(t, c.files)
			f.refused(t, err, c.code, c.text)
		})
	}
}

func TestVariables(t *testing.T) {
	f := newFetcher(t)
	s, bound, err := f.bindFolder(t, files{
		pluginJSON: `{"version": "2.0", "userConfig": {"port": {"default": 80}, "spare": {}}}`,
		".mcp.json": `{"kit": {"type": "sse", "url": "https://h:${user_config.port}/${PLUGIN_NAME}/${PLUGIN_VERSION}${user_config.spare}",
		  "headers": {"A": "${user_config.key}", "B": "${X:-}", "C": "$X ${a b} ${", "D": "${user_config.text}"}},
		  "local": {"command": "run", "args": [1.10, "${DB:-${CLAUDE_PLUGIN_DATA}/db}"]}}`,
	}, spec.Pair{Name: "key", Value: spec.EnvRef("KEY")}, spec.Pair{Name: "text", Value: spec.Literal("${HOME}")})
	must(t, err)
	equal(t, spec.Definition{Transport: spec.SSE, URL: spec.Literal("https://h:80/kit/2.0"), Dir: f.Dir, Headers: []spec.Pair{
		{Name: "A", Value: spec.EnvRef("KEY")}, {Name: "B", Value: spec.Text{{Env: "X", Default: new("")}}},
		{Name: "C", Value: spec.Literal("$X ${a b} ${")}, {Name: "D", Value: spec.Literal("${HOME}")},
	}}, s.Server("kit").Definition)

	local := s.Server("kit-local").InPluginStore("/else")
	equal(t, []spec.Text{spec.Literal("1.10"), {{Env: "DB", Default: new("/else/data/kit/db")}}}, local.Args)
	equal(t, f.Store.root(bound[0].Files), s.Server("kit-local").Env[1].Value.String())
}

func TestConfigMistakes(t *testing.T) {
	kit := files{pluginJSON: `{"userConfig": {"region": {"required": true}}}`, ".mcp.json": server("${user_config.region}")}
	for want, config := range map[string][]spec.Pair{`needs a value for "region"`: nil, `Did you mean "region"`: {{Name: "regoin"}}} {
		if _, _, err := newFetcher(t).bindFolder(t, kit, config...); err == nil || fault.From(err).Code != BadConfig || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPackagesAreRecognised(t *testing.T) {
	for line, want := range map[string]string{
		"npx @playwright/mcp@latest":        "npm @playwright/mcp@latest",
		"npx -y firebase-tools mcp -y":      "npm firebase-tools mcp -y",
		"uvx mcp-server-git --repository .": "pypi mcp-server-git --repository .",
		"npx -p one two":                    "",
		"npx ${CLAUDE_PLUGIN_ROOT}":         "",
		"npx github:a/b":                    "",
		"uvx --from git+https://h/x x":      "",
		"npx -y":                            "",
	} {
		words, got := strings.Fields(line), ""
		if wanted, args := packageOf(lockfile.PluginServer{Command: words[0], Args: words[1:]}); wanted != nil {
			got = strings.Join(append([]string{string(wanted.Ecosystem), wanted.Request}, args...), " ")
		}
		equal(t, want, got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"plain": strings.Clone,
		"bom":   func(s string) string { return "\ufeff" + s },
		"crlf":  func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"cr":    func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"utf16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFetcher(t)
			s, bound, err := f.bindFolder(t, files{
				pluginJSON:  save(`{"userConfig": {"key": {"sensitive": true, "default": "hidden"}}}`),
				".mcp.json": save(server("é") + "\n"),
				"agents/a.md": save("---\nname: a\ndescription: >-\n  Two\n  lines\n# why\ntools:\n- Read\n- mcp__plugin_kit_s__get\nargument-hint: [a] [b]\n---\n" +
					"${user_config.key} ${PLUGIN_NAME}\n"),
			})
			must(t, err)
			equal(t, "é", s.Servers[0].Command.String())
			must(t, f.Provide(t.Context(), bound[0].Install, s))
			content, err := os.ReadFile(f.Store.Links(bound[0].Install, "", providers.ClaudeDialect)[0].Target)
			must(t, err)
			equal(t, `---
name: "kit-a"
description: "Two lines"
tools: ["Read","mcp__kit-s__get"]
argument-hint: "[a] [b]"
---
${user_config.key} kit
`, string(content))
		})
	}
}
