package spec

import (
	"fmt"
	"strings"
	"testing"

	"mcpctl/internal/host"
)

func conditionsOf(t *testing.T, command, others string) []Condition {
	t.Helper()
	text := fmt.Sprintf("variable \"v\" { default = \"a\" }\n%s\nserver \"s\" {\n  command = %s\n}\n", others, command)
	s, err := Load([]Source{{Path: "/spec/mcp.hcl", Content: []byte(text)}}, Options{
		Host:    host.Host{OS: "linux", Arch: "amd64", Home: "/home/me", LookupEnv: func(string) (string, bool) { return "", false }},
		Catalog: Catalog{Detect: func() []string { return nil }}, FindConditions: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	return s.Conditions
}

// In each case HIDDEN stands where this machine's evaluation does not look.
func TestAnEditThatOnlyAnotherMachineSeesChangesACondition(t *testing.T) {
	for _, c := range []struct{ command, others, inputs string }{
		{`host.arch == "arm64" ? "HIDDEN" : "a"`, "", "host.arch"},
		{`host.os == "freebsd" ? "HIDDEN" : "a"`, "", "host.os"},
		{`"x-${host.arch}-HIDDEN"`, "", "host.arch"},
		{`host["name"] == "?" ? "HIDDEN" : "a"`, "", "host.name"},
		{`lookup(host, "user", "") == "?" ? "HIDDEN" : "a"`, "", "host"},
		{`"a%{if var.v == "b"}HIDDEN%{endif}"`, "", "var.v"},
		{"<<-E\n  a%{if var.v == \"b\"}HIDDEN%{endif}\n  E", "", "var.v"},
		{`replace(path.home, "bob", "HIDDEN")`, "", "path.home"},
		{`contains(detected(), "codex") ? "HIDDEN" : "a"`, "", "detected()"},
		{`local.m[local.key]`, "locals {\n  m = { a = \"a\", b = \"HIDDEN\" }\n  key = var.v\n}", "var.v"},
		{`local[var.v]`, "locals {\n  a = \"a\"\n  b = \"HIDDEN\"\n}", "var.v"},
		{`var.m[var.v]`, `variable "m" { default = { a = "a", b = "HIDDEN" } }`, "var.m var.v"},
		{`local.m.b`, `locals { m = { b = "a", (var.v) = "HIDDEN" } }`, "var.v"},
		{`join("", concat(["a"], [for x in ["HIDDEN"] : x if var.v == "b"]))`, "", "var.v"},
	} {
		t.Run(c.command, func(t *testing.T) {
			edited := strings.NewReplacer("HIDDEN", "OTHER")
			before, after := conditionsOf(t, c.command, c.others), conditionsOf(t, edited.Replace(c.command), edited.Replace(c.others))
			if len(before) != 1 || len(after) != 1 || before[0].Digest == after[0].Digest || strings.Join(after[0].Inputs, " ") != c.inputs {
				t.Errorf("before %v, after %v, want one that changes and depends on %s", before, after, c.inputs)
			}
		})
	}
}

func TestWhatShowsOnEveryMachineIsNoCondition(t *testing.T) {
	for _, command := range []string{`"${path.home}/bin"`, `upper("a")`, `join("", [env("A"), secret.s])`} {
		if found := conditionsOf(t, command, "clients = detected()\nsecret \"s\" { file = \"s\" }"); len(found) > 0 {
			t.Errorf("%s has the conditions %v", command, found)
		}
	}
}
