package providers_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"mcpctl/providers"
	"mcpctl/spec"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/clients.md")

func TestDocsAreCurrent(t *testing.T) {
	const path = "../docs/clients.md"
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page := strings.ReplaceAll(string(content), "\r\n", "\n")
	fresh, home := page, t.TempDir()
	for header, row := range map[string]func(*providers.Provider) []string{
		"| Id | Client | Verified | Desktop app |":                         aboutRow,
		"| Id | User file | Project file | Moved by |":                     func(p *providers.Provider) []string { return filesRow(p, home) },
		"| Id | Transports | Variables | `cwd` | `timeout` | Tool lists |": abilitiesRow,
	} {
		before, rest, found := strings.Cut(fresh, header+"\n")
		if !found {
			t.Fatalf("no table with the header %s", header)
		}
		_, after, _ := strings.Cut(rest, "\n\n")
		lines := []string{header, strings.Repeat("|---", strings.Count(header, "|")-1) + "|"}
		for _, p := range providers.All() {
			lines = append(lines, "| `"+p.ID+"` | "+strings.Join(row(p), " | ")+" |")
		}
		fresh = before + strings.Join(lines, "\n") + "\n\n" + after
	}
	if *update {
		if err := os.WriteFile(path, []byte(fresh), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if fresh != page {
		t.Error("docs/clients.md is stale: run `go test ./providers -run Docs -update`")
	}
}

func code(words ...string) string {
	if len(words) == 0 {
		return "-"
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return "-"
}

func aboutRow(p *providers.Provider) []string {
	name, verified := p.Name, string(p.Verified)
	if len(p.Aliases) > 0 {
		name += " (also " + code(p.Aliases...) + ")"
	}
	if p.Version != "" {
		verified += ", " + p.Version
	}
	return []string{name, verified, when(p.Desktop, "yes")}
}

func filesRow(p *providers.Provider, home string) []string {
	linux := userFile(p, machine("linux", home, nil))
	user := code("~/" + linux)
	if darwin := userFile(p, machine("darwin", home, nil)); darwin != linux {
		user += "<br>macOS: " + code("~/"+darwin)
	}
	if windows := userFile(p, machine("windows", home, nil)); windows != linux {
		user += "<br>Windows: " + code(strings.NewReplacer(roaming, `%APPDATA%\`, "AppData/Local/", `%LOCALAPPDATA%\`, "/", `\`).Replace(windows))
	}
	return []string{user, code(p.Files.Project...), code(p.Files.MovedBy...)}
}

func abilitiesRow(p *providers.Provider) []string {
	var transports, variables, places, lists []string
	for _, transport := range []spec.Transport{spec.Stdio, spec.HTTP, spec.SSE, spec.WebSocket} {
		if p.Entry.Speaks(transport) {
			transports = append(transports, string(transport))
		}
	}
	intact := p.References.Intact
	for i, name := range []string{"args", "env", "cwd", "url", "headers", "a bearer token"} {
		if place := providers.Place(1) << i; intact&place != 0 && (place != providers.InBearer || intact&providers.InHeaders == 0) {
			places = append(places, name)
		}
	}
	if intact == providers.Everywhere {
		variables = []string{code(p.References.Open + "X}")}
	} else if intact != 0 {
		variables = []string{fmt.Sprintf("%s in %s", code(p.References.Open+"X}"), strings.Join(places, ", "))}
	}
	keys := p.Entry.ByName
	if names := slices.DeleteFunc([]string{keys.Env, keys.Bearer, keys.Headers}, func(key string) bool { return key == "" }); len(names) > 0 {
		variables = append(variables, "named in "+code(names...))
	}
	if p.Entry.Allow != nil {
		lists = append(lists, "allow")
	}
	if p.Entry.Deny != nil {
		lists = append(lists, "deny")
	}
	return []string{
		strings.Join(transports, ", "), cmp.Or(strings.Join(variables, "; "), "-"),
		when(p.Entry.Cwd != "", "yes"), when(p.Entry.Timeout != "", "yes"), cmp.Or(strings.Join(lists, ", "), "-"),
	}
}
