package spec

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"mcpctl/internal/host"
)

func draftOf(t rapid.TB, content string) *Draft {
	t.Helper()
	d, err := NewDraft([]Source{{"/work/mcp.hcl", []byte(content)}})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func contentOf(d *Draft) string { return string(d.Sources()[0].Content) }

func loadDraft(t rapid.TB, d *Draft) *Spec {
	t.Helper()
	h := host.Host{Home: "/home/me", LookupEnv: func(string) (string, bool) { return "", false }}
	s, err := Load(d.Sources(), Options{Host: h, Catalog: Catalog{IDs: []string{"a", "b", "c", "d"}}})
	if err != nil {
		t.Fatalf("%v\n%s", err, contentOf(d))
	}
	return s
}

func TestWrittenTextEvaluatesToItself(t *testing.T) {
	pieces := []string{"$", "%", "{", "}", `"`, `\`, "\n", "\r", "\t", "\x1b", "\u202e", "é", "😀", "\U000e0001", "a", " ", "/home/me", "/", "~", "for"}
	word := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces"), "")
	})
	secret := &Secret{Name: "1st", File: "x"}
	rapid.Check(t, func(t *rapid.T) {
		server := &Server{Name: "s", Transport: Stdio, Command: Literal("x")}
		for range 20 {
			reference := rapid.SampledFrom([]Part{{}, {Env: "A"}, {Env: "B", Default: new(word.Draw(t, "default"))}, {Secret: secret}}).Draw(t, "reference")
			server.Args = append(server.Args, Literal(word.Draw(t, "before")).Append(reference, Part{Literal: word.Draw(t, "after")}))
		}
		server.Env = []Pair{{"k" + word.Draw(t, "key"), Literal("v")}}
		d := draftOf(t, "")
		d.Append(secret.Block(), Writer{Home: "/home/me"}.Server(server))
		got := loadDraft(t, d).Servers[0]
		for i, arg := range server.Args {
			if len(arg)+len(got.Args[i]) > 0 && !reflect.DeepEqual(arg, got.Args[i]) {
				t.Fatalf("%s\n%s", cmp.Diff(arg, got.Args[i]), contentOf(d))
			}
		}
		if !reflect.DeepEqual(server.Env, got.Env) {
			t.Fatal(cmp.Diff(server.Env, got.Env))
		}
	})
}

func TestOverridesHoldOnlyDifferences(t *testing.T) {
	local := Definition{
		Transport: Stdio, Command: Literal("npx"), Args: []Text{Literal("/home/me/src")}, Timeout: 90 * time.Second,
		Env: []Pair{{"A", Literal("1")}, {"for", EnvRef("B")}}, Tools: Tools{Deny: []string{"drop"}}, Dir: "/work",
	}
	bare := Definition{Transport: Stdio, Command: local.Command, Args: local.Args, Dir: "/work"}
	remote := Definition{Transport: SSE, URL: Literal("https://x.example/sse"), Timeout: local.Timeout, Tools: local.Tools, Dir: "/work"}
	server := &Server{Name: "s", Definition: local, Overrides: map[string]*Server{"a": {Definition: local}, "b": {Definition: bare}, "c": {Definition: remote}}}
	d := draftOf(t, "")
	d.Append(Writer{Home: "/home/me"}.Server(server))
	const want = `server "s" {
  command = "npx"
  args    = ["${path.home}/src"]
  env = {
    A     = "1"
    "for" = env("B")
  }
  timeout = "90s"

  tools {
    deny = ["drop"]
  }

  override "b" {
    env     = null
    timeout = null

    tools {}
  }

  override "c" {
    url       = "https://x.example/sse"
    transport = "sse"
  }
}
`
	if diff := cmp.Diff(want, contentOf(d)); diff != "" || format(want) != want {
		t.Fatal(diff, format(want))
	}
	for client, override := range server.Overrides {
		if diff := cmp.Diff(override.Definition, loadDraft(t, d).Servers[0].For(Target{ID: client}).Definition); diff != "" {
			t.Errorf("%s: %s", client, diff)
		}
	}
}

func TestAppendThenRemoveGivesTheBytesBack(t *testing.T) {
	const plain = "# café\nclients=[ \"a\" ]   // mine\n\nserver \"x\" { command = \"x\" }\n"
	crlf := strings.ReplaceAll(plain, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(plain)
	for _, content := range []string{"", plain, plain + "\n", plain + "# last", strings.TrimSpace(crlf), crlf, "\ufeff" + crlf, little, big, "# caf\xe9\n"} {
		d := draftOf(t, content)
		d.Append(Block{Type: "server", Label: "new", Attributes: []Attribute{{"command", Quote("é")}}})
		if got := loadDraft(t, d).Server("new").Command.String(); got != "é" || !strings.HasPrefix(contentOf(d), content) {
			t.Errorf("%q became %q", content, contentOf(d))
		}
		if text := d.files[0].text; strings.Contains(content, "\r") && strings.Count(text, "\n") != strings.Count(text, "\r\n") {
			t.Errorf("mixed line ends: %q", text)
		}
		if d = draftOf(t, contentOf(d)); !d.Remove(Address{"server", "new"}) || contentOf(d) != content {
			t.Errorf("%q came back as %q", content, contentOf(d))
		}
	}
}

func TestEdits(t *testing.T) {
	x := Address{"server", "x"}
	remove := func(d *Draft) { d.Remove(x) }
	disable := func(d *Draft) { d.Set(Address{"server", "x", "override", "a"}, "enabled", "false") }
	add := func(d *Draft) { d.AddItem(nil, "l", "n") }
	drop := func(d *Draft) { d.DropItem(nil, "l", func(item string) bool { return item == "b" }) }
	for _, c := range []struct {
		edit          func(*Draft)
		before, after string
	}{
		{remove, "a = 1\n\nserver x {\n}\n\nb = 2\n", "a = 1\n\nb = 2\n"},
		{remove, "server \"x\" {}\n\nb = 2\n", "b = 2\n"},
		{remove, "a = 1\n\n# why\nserver \"x\" {\n  # own\n} # after\nb = 2\n", "a = 1\n\n# why\n# after\nb = 2\n"},
		{remove, "# server \"x\" {}\nrole \"x\" {}\n", "# server \"x\" {}\nrole \"x\" {}\n"},
		{disable, "server x { url = 1 }\n", "server x {\n  url = 1\n\n  override \"a\" {\n    enabled = false\n  }\n}\n"},
		{disable, "server x {\n\toverride a {\n\t\turl = 1\n\t}\n}", "server x {\n\toverride a {\n\t\turl = 1\n\t\tenabled = false\n\t}\n}"},
		{disable, "server x {\r\n  override a {}\r\n}", "server x {\r\n  override a {\r\n    enabled = false\r\n  }\r\n}"},
		{disable, "server x {\n  override a { enabled = var.on } # c\n}", "server x {\n  override a { enabled = false } # c\n}"},
		{add, `l = []`, `l = ["n"]`},
		{add, `l = ["a"] # c`, `l = ["a", "n"] # c`},
		{add, "l = [\n  \"a\", # c\n]", "l = [\n  \"a\", # c\n  \"n\",\n]"},
		{add, "l = [\n  \"a\" # c, d\n]", "l = [\n  \"a\", \"n\" # c, d\n]"},
		{add, `l = detected()`, `l = detected()`},
		{drop, `l = ["a", "b", "c", "b"]`, `l = ["a", "c"]`},
		{drop, `l = ["b"]`, `l = []`},
		{drop, "l = [\n  \"a\",\n  \"b\",\n  \"c\", # c\n]", "l = [\n  \"a\",\n  \"c\", # c\n]"},
		{drop, "l = [\n  \"b\" # c, d\n  , var.x\n]", "l = [\n  # c, d\n  var.x\n]"},
	} {
		d := draftOf(t, c.before)
		if c.edit(d); contentOf(d) != c.after {
			t.Errorf("%q became %q, want %q", c.before, contentOf(d), c.after)
		}
		draftOf(t, c.after)
	}
}

func TestFormatAgreesWithHCL(t *testing.T) {
	const messy = `# top
clients=concat( detected( ),["a" ,"b"] )   # why
scope   =  "user" // short

locals{
      n = -1+2 *3 - 4
 m={a=1,"b"=[ ]}
 e = { }
	names=[for k,v in [1,2]: upper( v [0] . x ) if ! v.off]
 grouped={for v in var.l:v.k=>v...}
 pick = host.os=="linux"?"a":"b"
 /* inline */ z = var.l[*].x
}
server   "x"{
command="x ${env("A")} é"
  args=flatten([
"a",   # first
        ["b"],  # second
  ])
env={
A=<<EOT
   kept  =  as is
EOT
LONGER_NAME="1"
}
        # comment
tools{deny=["a"]}
}
`
	want := string(hclwrite.Format([]byte(messy)))
	for _, end := range []string{"\n", "\r\n"} {
		want := strings.ReplaceAll(want, "\n", end)
		d := draftOf(t, "\ufeff"+strings.ReplaceAll(messy, "\n", end))
		if d.Format(); contentOf(d) != "\ufeff"+want || format(want) != want {
			t.Error(cmp.Diff("\ufeff"+want, contentOf(d)))
		}
	}
	for _, tidy := range []string{"", "# no line end", "a = 1", "a = <<X\n b\nX"} {
		if got := format(tidy); got != tidy {
			t.Errorf("%q became %q", tidy, got)
		}
	}
}
