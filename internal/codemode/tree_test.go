package codemode

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/bridge"
	"mcpctl/internal/codemode/codemodetest"
	"mcpctl/internal/lockfile"
)

// serverOf takes the lists as a server sends them.
func serverOf(t testing.TB, name, lists string) Server {
	t.Helper()
	var raw map[string][]json.RawMessage
	if err := json.Unmarshal([]byte(lists), &raw); err != nil {
		t.Fatal(err)
	}
	items := func(list string) (items []bridge.Item) {
		for _, text := range raw[list] {
			item := bridge.Item{JSON: text}
			item.Name = decode(item).At("name").Text
			items = append(items, item)
		}
		return items
	}
	return Server{Name: name, Snapshot: &lockfile.Snapshot{Tools: items("tools"), Resources: items("resources"), Prompts: items("prompts")}}
}

func realServers(t testing.TB) (servers []Server) {
	sets := codemodetest.Toolsets(t)
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		servers = append(servers, serverOf(t, name, string(sets[name])))
	}
	return servers
}

func TestNames(t *testing.T) {
	for name, want := range map[string][2]string{
		"get_issue":     {"get_issue", "getIssue"},
		"API-get-user":  {"API-get-user", "apiGetUser"},
		"listDNSZones":  {"listDNSZones", "listDNSZones"},
		"delete":        {"delete", "delete_"},
		"then":          {"then", "then_"},
		"2fa.check":     {"2fa-check", "_2faCheck"},
		"../../etc/x.d": {"etc-x-d", "etcXD"},
		"NUL":           {"NUL_", "nul"},
		"com1":          {"com1_", "com1"},
		"..":            {"tool-5ec1f7", "tool5EC1F7"},
	} {
		if got := [2]string{fileNames([]string{name})[0], functionNames([]string{name})[0]}; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestNamesAreValidDistinctAndNeverChangeHands(t *testing.T) {
	file, identifier := regexp.MustCompile(`^\w[\w-]*(\.[0-9a-f]+)?$`), regexp.MustCompile(`^[a-z_]\w*$`)
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("aAb1_./é\n-")
	for range 200 {
		var names []string
		for len(names) < 40 {
			name := make([]rune, 1+random.IntN(4))
			for i := range name {
				name[i] = letters[random.IntN(len(letters))]
			}
			if !slices.Contains(names, string(name)) {
				names = append(names, string(name))
			}
		}
		for _, kind := range []struct {
			spell func([]string) []string
			valid *regexp.Regexp
			fold  func(string) string
		}{{fileNames, file, strings.ToLower}, {functionNames, identifier, strings.Clone}} {
			owners := map[string]string{}
			for i, spelt := range kind.spell(names) {
				if !kind.valid.MatchString(spelt) || owners[kind.fold(spelt)] != "" {
					t.Fatalf("%q became %q", names[i], spelt)
				}
				owners[kind.fold(spelt)] = names[i]
			}
			for i, earlier := range kind.spell(names[:len(names)/2]) {
				if owner := owners[kind.fold(earlier)]; owner != "" && owner != names[i] {
					t.Fatalf("%q passed from %q to %q", earlier, names[i], owner)
				}
			}
		}
	}
}

func TestCatalog(t *testing.T) {
	s := serverOf(t, "s", `{"tools":[
		{"name":"a","description":"Finds e.g. a\nthing. More."},
		{"name":"b/c","title":"`+strings.Repeat("字", 100)+`"},
		{"name":"drop","description":"Hidden"}],
		"resources":[{"name":"r","uri":"x://r"}],
		"prompts":[{"name":"p","description":"P","arguments":[{"name":"x","required":true},{"name":"y"}]}]}`)
	s.Policy.Deny = []string{"drop"}
	want := `{
"format_version": 1,
"tools": {
"s/a": "Finds e.g. a thing",
"s/b-c": "(b/c) ` + strings.Repeat("字", 80) + `…"
},
"resources": [
{"server":"s","name":"r","uri":"x://r","summary":""}
],
"prompts": [
{"server":"s","name":"p","arguments":["x","y?"],"summary":"P"}
]
}
`
	if diff := cmp.Diff(want, string(Generate([]Server{s}, "../mcp.hcl").Files[1].Content)); diff != "" {
		t.Error(diff)
	}
}

func TestAVeryDeepSchemaSparesItsNeighbours(t *testing.T) {
	deep := strings.Repeat(`{"items":`, 5000) + "{}" + strings.Repeat("}", 5000)
	tree := Generate([]Server{serverOf(t, "s", `{"tools":[{"name":"t","inputSchema":{"properties":{"a":`+deep+`,"b":{"type":"null"}}}}]}`)}, "")
	source := string(tree.Files[len(tree.Files)-1].Content)
	if !strings.Contains(source, "a?: unknown[][]") || !strings.Contains(source, "b?: null;") || len(source) > 1000 {
		t.Error(source)
	}
	if len(tree.Warnings) != 1 || !strings.Contains(tree.Warnings[0].Message, "nested too deeply") {
		t.Error(tree.Warnings)
	}
}

func TestTheCatalogOfRealServersIsSmall(t *testing.T) {
	servers, definitions := realServers(t), 0
	for _, s := range servers {
		for _, item := range s.Tools {
			var sent struct {
				Name        string          `json:"name"`
				Description string          `json:"description"`
				InputSchema json.RawMessage `json:"inputSchema"`
			}
			var compact strings.Builder
			encoder := json.NewEncoder(&compact)
			encoder.SetEscapeHTML(false)
			if json.Unmarshal(item.JSON, &sent) != nil || encoder.Encode(sent) != nil {
				t.Fatal(item.Name)
			}
			definitions += compact.Len() - len("\n")
		}
	}
	tree := Generate(servers, "")
	t.Log(tree.Size)
	if catalog := tree.Files[1].Content; !json.Valid(catalog) || len(catalog)*100 > definitions*15 || len(tree.Warnings) > 0 {
		t.Errorf("%d bytes of catalog for %d of definitions, with the warnings %v", len(catalog), definitions, tree.Warnings)
	}
	// An escape in a server's JSON may be spelt another way.
	if off := tree.Size.DefinitionBytes - definitions; max(off, -off) > definitions/100 {
		t.Errorf("reported %d bytes of definitions, want %d", tree.Size.DefinitionBytes, definitions)
	}
}

func TestSearchFindsRealTools(t *testing.T) {
	servers := realServers(t)
	for query, want := range map[string]string{
		"create pull request": "github/create_pull_request",
		"merging a PR":        "github/merge_pull_request",
		"screenshots":         "playwright/browser_take_screenshot",
		"run SQL":             "supabase/execute_sql",
		"supabase branches":   "supabase/list_branches",
		"sum of two numbers":  "everything/get-sum",
		"get_me":              "github/get_me",
		"listTables":          "supabase/list_tables",
	} {
		if best := Search(servers, query)[0]; best.Server+"/"+best.Tool != want {
			t.Errorf("%q: got %v, want %s", query, best, want)
		}
	}
	if matches := Search(servers, "xylophone ?!"); len(matches) > 0 {
		t.Error(matches)
	}
}

func BenchmarkGenerate(b *testing.B) {
	var servers []Server
	for i := range 6 {
		for _, s := range realServers(b) {
			s.Name = fmt.Sprint(s.Name, i)
			servers = append(servers, s)
		}
	}
	for b.Loop() {
		Generate(servers, "")
	}
}
