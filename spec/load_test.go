package spec

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"mcpctl/internal/host"
)

func loadText(text string, change ...func(*Options)) (*Spec, error) {
	options := Options{
		Host: host.Host{OS: "linux", Home: "/home/me", LookupEnv: func(name string) (string, bool) { return "from-env", name == "MCPCTL_VAR_e" }},
		Catalog: Catalog{
			IDs: []string{"claude", "codex", "vscode"}, Aliases: map[string]string{"copilot": "vscode"},
			Detect: func() []string { return []string{"codex"} },
		},
	}
	for _, apply := range change {
		apply(&options)
	}
	return Load([]Source{{"/specs/mcp.hcl", []byte(text)}}, options)
}

func mustLoad(t *testing.T, text string, change ...func(*Options)) *Spec {
	t.Helper()
	s, err := loadText(text, change...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestStrings(t *testing.T) {
	for expression, want := range map[string]Text{
		`"a $${b} \\ \"c\""`:                       Literal(`a ${b} \ "c"`),
		`12345678901234567890`:                     Literal("12345678901234567890"),
		"\"cafe\u0301/${upper(\"x\")}\"":           Literal("cafe\u0301/X"),
		`"${path.home}/x on ${host.os}"`:           Literal("/home/me/x on linux"),
		`env("A")`:                                 EnvRef("A"),
		`env("A", "")`:                             {{Env: "A", Default: new("")}},
		`"x${env("A", "é}")}${secret.s}"`:          {{Literal: "x"}, {Env: "A", Default: new("é}")}, {Secret: &Secret{Name: "s", File: "f"}}},
		`join(":", ["a", local.later])`:            {{Literal: "a:"}, {Env: "L"}},
		`format("%s!", env("A"))`:                  {{Env: "A"}, {Literal: "!"}},
		`lookup({ linux = env("A") }, host.os, 1)`: EnvRef("A"),
	} {
		t.Run(expression, func(t *testing.T) {
			s := mustLoad(t, `
secret "s" { file = "f" }
locals {
  later = local.first
  first = env("L")
}
server "a" { command = `+expression+" }")
			same(t, want, s.Servers[0].Command)
		})
	}
}

func TestProblems(t *testing.T) {
	server := func(body string) string { return "server \"a\" {\n" + body + "\n}" }
	local := func(body string) string { return server("command = \"c\"\n" + body) }
	for text, want := range map[string]string{
		server(``):                                                 "needs one of",
		local(`url = "https://x"`):                                 "not both",
		server(`command = ["npx", "x"]`):                           "arguments go in args",
		server(`command = upper(env("A"))`):                        "no value until the server starts",
		server(`command = env("A") == "" ? "a" : "b"`):             "no value until the server starts",
		server(`command = format("%.2s", env("A"))`):               "no value until the server starts",
		server(`command = "${TOKEN}"`):                             `write ${env("NAME")}`,
		server(`command = "C:\Users"`):                             `Write a backslash as \\`,
		server(`command = secret.nope`):                            "nope",
		server(`command = file("x")`):                              "no function named",
		server(`url = "example.com"`):                              "whole URL",
		server("url = \"https://x\"\nargs = []"):                   "cannot have args",
		server("url = \"wss://x\"\ntransport = \"sse\""):           "does not fit",
		server("url = \"https://x\"\nheaders = { A = \"1\\n2\" }"): "line break",
		server("url = \"https://x\"\nheaders = { A = 1, a = 2 }"):  "set twice",
		local(`enabled = env("A")`):                                "no value until the server starts",
		local(`args = [1.10]`):                                     "in quotes",
		local(`timeout = 30`):                                      "with a unit",
		local(`launch = "dircet"`):                                 `Did you mean "direct"?`,
		local(`env { A = "b" }`):                                   "env is an attribute",
		local(`tools = { deny = [] }`):                             "tools is a block",
		local(`tools { deny = ["["] }`):                            "not a valid glob",
		local(`override "cdoex" {}`):                               `Did you mean "codex"?`,
		local(``) + "\n" + local(``):                               "already declared",
		`client "mine" {}`:                                         "add type and path",
		`name = env("A")`:                                          "cannot be env()",
		`variable "v" {}`:                                          "--var v=VALUE",
		"locals {\n a = local.b\n b = local.a\n}":                  "local.",
		"name = " + strings.Repeat("(", 201):                       "200 levels",
		"name = " + strings.Repeat("!", 100000) + "true":           "200 levels",
		"name = " + strings.Repeat(`"${`, 100000):                  "200 levels",
	} {
		_, err := loadText(text)
		if problems, ok := errors.AsType[Problems](err); !ok || !strings.Contains(problems.Error(), want) {
			t.Errorf("%.80q: got %.300v, want a problem with %q", text, err, want)
		}
	}
}

func TestProblemsComeTogetherInOrder(t *testing.T) {
	// Enough for the source to be parsed in pieces and decoded in batches.
	var text strings.Builder
	var want []int
	for i := range 200 {
		attribute := "args"
		if i%50 == 49 {
			attribute, want = "arsg", append(want, 4*i+3)
		}
		fmt.Fprintf(&text, "server \"s%d\" {\n  command = \"c\"\n  %s = []\n}\n", i, attribute)
	}
	_, err := loadText(text.String())
	problems, _ := errors.AsType[Problems](err)
	var lines []int
	for _, problem := range problems {
		same(t, "  arsg = []", problem.Source)
		lines = append(lines, problem.Line)
	}
	same(t, want, lines)
}

func TestVariables(t *testing.T) {
	s := mustLoad(t, `
variable "d" { default = "default" }
variable "e" { default = "default" }
variable "f" { default = "default" }
variable "text" { default = "" }
variable "list" { type = list(string) }
server "a" {
  command = "c"
  args    = concat([var.d, var.e, var.f, var.text], var.list)
}`, func(o *Options) {
		o.VarFiles = []Source{{"vars.hcl", []byte("f = \"from-file\"\ntext = \"from-file\"")}}
		o.Vars = map[string]string{"text": `${not} "hcl"`, "list": `["x", "y"]`}
	})
	same(t, `[default from-env from-file ${not} "hcl" x y]`, fmt.Sprint(s.Servers[0].Args))
}

func TestTargetsAndOverrides(t *testing.T) {
	s := mustLoad(t, `
clients = concat(detected(), ["copilot"])
client "work" {
  type  = "vscode"
  path  = "~/work.json"
  scope = "project"
}
server "a" {
  command = "c"
  args    = ["x"]
  timeout = "2m"
  override "codex" { url = "wss://a.example" }
  override "work" { args = null }
  override "claude" { enabled = false }
}`)
	same(t, []Target{
		{ID: "codex", Type: "codex", Scope: User, Driver: FileDriver, Detected: true},
		{ID: "vscode", Type: "vscode", Scope: User, Driver: FileDriver},
		{ID: "work", Type: "vscode", Scope: Project, Driver: FileDriver, Path: "/home/me/work.json"},
	}, s.Targets)
	var got []Definition
	for _, target := range s.Targets {
		got = append(got, s.Servers[0].For(target).Definition)
	}
	same(t, []Definition{
		{Transport: WebSocket, URL: Literal("wss://a.example"), Timeout: 2 * time.Minute, Dir: "/specs"},
		{Transport: Stdio, Command: Literal("c"), Args: []Text{Literal("x")}, Timeout: 2 * time.Minute, Dir: "/specs"},
		{Transport: Stdio, Command: Literal("c"), Timeout: 2 * time.Minute, Dir: "/specs"},
	}, got)
	same(t, nil, s.Servers[0].For(Target{ID: "claude"}))
}

func TestAsPeopleSaveIt(t *testing.T) {
	const clean = "# é\nserver \"a\" {\n  command = \"é\"\n  args = [<<-END\n    two\n    lines\n  END\n  ]\n}\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		return text
	}
	for name, text := range map[string]string{
		"BOM": "\ufeff" + clean, "CRLF": crlf, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"tabs": strings.ReplaceAll(clean, "  ", "\t"), "no final newline": strings.TrimSpace(clean),
	} {
		t.Run(name, func(t *testing.T) { same(t, mustLoad(t, clean), mustLoad(t, text)) })
	}
}

func TestUTF16WithoutAMarkIsNamed(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(`clients = ["claude"]`)
		if _, err := Load([]Source{{Path: "/mcp.hcl", Content: []byte(text)}}, Options{}); err == nil || !strings.Contains(err.Error(), "saved as UTF-16") {
			t.Errorf("got %v", err)
		}
	}
}
