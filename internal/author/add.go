package author

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpctl/internal/fault"
	"mcpctl/plan"
	"mcpctl/spec"
)

// Change is what an edit did.
type Change struct {
	// Changed is false if the spec already said so.
	Changed bool
	Added   bool
	// Servers are the names whose entries an apply has to look at.
	Servers  []string
	Warnings []plan.Warning
}

func (c *Change) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, plan.Warning{Message: fmt.Sprintf(format, args...)})
}

// CheckName refuses a name that some client would.
func CheckName(name string) error {
	if spec.IsServerName(name) {
		return nil
	}
	return fault.Usage.Errorf("%q is not a valid name: it starts with a letter or digit, and has only those, dashes and underscores", name).
		WithHint("call it %s", ServerName(name))
}

// AddServer declares a server, with its plaintext secrets moved out. Adding the same again changes nothing.
func (e *Editor) AddServer(server *spec.Server) (*Change, error) {
	if old := e.Spec.Server(server.Name); old != nil && e.Vault.Reveal(&old.Definition).Equal(&server.Definition) && slices.Equal(old.Clients, server.Clients) {
		return &Change{Servers: []string{server.Name}}, nil
	}
	own, err := e.Conceal(server)
	if err != nil {
		return nil, err
	}
	return e.AddBlock(server.Clients, append(e.Vault.Blocks(), e.Writer().Server(own))...)
}

// Conceal returns server with its plaintext secrets in the vault, or says why a spec cannot hold it.
func (e *Editor) Conceal(server *spec.Server) (*spec.Server, error) {
	own := *server
	var err error
	if own.Definition, err = e.Vault.Extract(server.Name, &server.Definition); err != nil {
		return nil, err
	}
	for text := range own.Texts() {
		switch s := text.String(); {
		case !spec.CanHold(s):
			return nil, fault.Usage.Errorf("it holds bytes that are not text").WithHint("a spec is UTF-8, without NUL characters")
		case utf8.RuneCountInString(s) < len(s):
			if e.accented += " " + s; spec.SpeltOtherwise(s, e.accented) {
				e.accented = strings.TrimSuffix(e.accented, s)
				return nil, fault.Usage.Errorf("it has a word that the spec also has with its accents stored in another way").
					WithHint("HCL cannot tell the two apart; spell both alike")
			}
		}
	}
	return &own, nil
}

// AddBlock appends blocks, of which the last is a server or a plugin for these clients, or
// for all if there are none. It starts a new spec, and checks the result.
func (e *Editor) AddBlock(clients []string, blocks ...spec.Block) (*Change, error) {
	name := blocks[len(blocks)-1].Label
	if err := CheckName(name); err != nil {
		return nil, err
	}
	if kind := e.Kind(name); kind != "" {
		return nil, Exists.Errorf("the spec already has a %s %q", kind, name).WithHint("choose another name, edit the block, or run `mcpctl remove %s` first", name)
	}
	change := &Change{Changed: true, Added: true, Servers: []string{name}}
	if err := e.Reach(Header{Clients: Detected}, clients, change); err != nil {
		return nil, err
	}
	e.Draft.Append(blocks...)
	return change, e.Check()
}

// Reach starts a new spec with header, and sees to it that these clients are targets.
func (e *Editor) Reach(header Header, clients []string, change *Change) error {
	if e.IsNew {
		e.Start(header)
		if err := e.Check(); err != nil {
			return err
		}
	}
	for _, id := range e.Target(clients) {
		if slices.ContainsFunc(e.Spec.Servers, func(s *spec.Server) bool { return s.Clients == nil }) {
			change.warn("%s is now one of the spec's clients, so `mcpctl apply` gives it the other servers too", id)
		}
	}
	return nil
}

// Kind returns "server" or "plugin" if the spec has such a block of this name, and "" otherwise.
func (e *Editor) Kind(name string) string {
	for _, kind := range []string{"server", "plugin"} {
		if e.Draft.Has(spec.Address{kind, name}) {
			return kind
		}
	}
	return ""
}

// Flags are a server as a command line gives it.
type Flags struct {
	URL, Transport, Cwd string
	Package             *spec.Package
	// Argv is a command with its arguments, or a package's arguments.
	Argv []string
	// Env items are NAME=VALUE or NAME, and Headers items are "Name: value".
	Env, Headers []string
}

// Definition reads the flags. ${NAME} is a reference in a URL, a header and a variable's
// value. Arguments are text, since a shell may be meant to expand them. No error repeats a value.
func (f Flags) Definition() (spec.Definition, error) {
	d := spec.Definition{Transport: spec.Stdio, Package: f.Package, URL: Template(f.URL), Cwd: spec.Literal(f.Cwd)}
	argv := f.Argv
	switch {
	case f.URL != "" && len(argv)+len(f.Env)+len(f.Cwd) > 0:
		return d, fault.Usage.Errorf("a server with --url has no command, --env or --cwd").WithHint("pass a token with --header")
	case f.Transport != "" && f.Transport != string(spec.Stdio):
		d.Transport = spec.Transport(f.Transport)
	case strings.HasPrefix(strings.ToLower(f.URL), "ws"):
		d.Transport = spec.WebSocket
	case f.URL != "":
		d.Transport = spec.HTTP
	}
	if f.URL == "" && f.Package == nil {
		if d.Transport != spec.Stdio || len(f.Headers) > 0 {
			return d, fault.Usage.Errorf("--header and --transport are for a server with --url").WithHint("pass a token with --env")
		}
		d.Command, argv = spec.Literal(argv[0]), argv[1:]
	}
	for _, arg := range argv {
		d.Args = append(d.Args, spec.Literal(arg))
	}
	for _, item := range f.Env {
		name, value, assigns := strings.Cut(item, "=")
		if name == "" || !assigns && !spec.IsVariableName(name) {
			return d, fault.Usage.Errorf("--env needs a variable's name").WithHint("write --env NAME=VALUE, or --env NAME to pass your own on")
		}
		if d.Env = append(d.Env, spec.Pair{Name: name, Value: Template(value)}); !assigns {
			d.Env[len(d.Env)-1].Value = spec.EnvRef(name)
		}
	}
	for _, item := range f.Headers {
		end := strings.IndexAny(item, ":=")
		if end < 1 || strings.Contains(strings.TrimSpace(item[:end]), " ") {
			return d, fault.Usage.Errorf("--header needs a name and a value").WithHint("write --header 'Name: value'")
		}
		d.Headers = append(d.Headers, spec.Pair{Name: strings.TrimSpace(item[:end]), Value: Template(strings.TrimSpace(item[end+1:]))})
	}
	for _, pairs := range [][]spec.Pair{d.Env, d.Headers} {
		slices.SortFunc(pairs, func(a, b spec.Pair) int { return strings.Compare(a.Name, b.Name) })
		for i := 1; i < len(pairs); i++ {
			if pairs[i].Name == pairs[i-1].Name {
				return d, fault.Usage.Errorf("%s is given twice", pairs[i].Name).WithHint("keep one")
			}
		}
	}
	return d, nil
}

// Template reads ${NAME} as a reference, and $${ as the text "${". All else is text.
func Template(s string) spec.Text {
	var text spec.Text
	for {
		before, rest, found := strings.Cut(s, "${")
		name, after, closed := strings.Cut(rest, "}")
		switch {
		case !found:
			return text.Append(spec.Part{Literal: s})
		case strings.HasSuffix(before, "$"):
			text, s = text.Append(spec.Part{Literal: before + "{"}), rest
		case closed && spec.IsVariableName(name):
			text, s = text.Append(spec.Part{Literal: before}, spec.Part{Env: name}), after
		default:
			text, s = text.Append(spec.Part{Literal: before + "${"}), rest
		}
	}
}
