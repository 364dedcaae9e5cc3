package importer

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/author"
	"mcpctl/internal/edit"
	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/value"
	"mcpctl/providers"
	"mcpctl/spec"
)

// Invalid is the code of a file that describes no server.
const Invalid fault.Code = "snippet_invalid"

// Snippet is a file of servers that no client holds: a part of a README, or another tool's config.
type Snippet struct {
	path string
	root value.Map
}

// ReadSnippet reads a file, or standard input for "-". No error quotes it.
func ReadSnippet(path string) (*Snippet, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, Invalid.Errorf("%w", err).WithHint("--from takes a file, or - for standard input")
		}
		defer file.Close()
	}
	content, err := io.ReadAll(io.LimitReader(file, spec.MaxSize+1))
	if err == nil && len(content) > spec.MaxSize {
		err = errors.New("it is larger than the limit of 16 MiB")
	}
	var root value.Value
	if err == nil {
		root, err = decodeSnippet(path, content)
	}
	if err != nil {
		return nil, Invalid.Errorf("cannot read %s: %w", path, err).WithHint("save the JSON that the server's README shows, as it is")
	}
	return &Snippet{path, root.Fields}, nil
}

func decodeSnippet(path string, content []byte) (value.Value, error) {
	text, err := spec.Source{Content: content}.Text()
	if err != nil {
		return value.Value{}, err
	}
	// A Markdown fence may have been copied along.
	if rest, fenced := bytes.CutPrefix(bytes.TrimSpace(text), []byte("```")); fenced {
		text = bytes.TrimSuffix(bytes.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyz5"), []byte("```"))
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".toml":
		return edit.Decode(edit.TOML, text)
	case ".yaml", ".yml":
		return edit.Decode(edit.YAML, text)
	}
	root, err := edit.Decode(edit.JSON5, text)
	if err != nil {
		// READMEs often show "name": { … } without the braces around it.
		if root, err := edit.Decode(edit.JSON5, slices.Concat([]byte("{"), text, []byte("\n}"))); err == nil {
			return root, nil
		}
	}
	return root, err
}

// offered is one server of a snippet.
type offered struct {
	name       string
	definition spec.Definition
	// ignored are the keys that were not read, and refusal says why it cannot be imported.
	ignored []string
	refusal string
}

// FromSnippet adds a snippet's servers to the editor's draft, and checks it. They go to
// options.Clients, or to all. name, if set, is for a snippet of one server.
func FromSnippet(e *author.Editor, snippet *Snippet, name string, options Options) (*Result, error) {
	clients, err := e.Clients(options.Clients)
	if err != nil {
		return nil, err
	}
	result, header := NewResult(e.Spec.Path), options.Header
	var servers []offered
	var settings []spec.Block
	if header.Clients = author.Detected; snippet.isCodemode() {
		servers, settings = snippet.codemode(e, &header, result)
	} else {
		servers = snippet.servers(e.Host)
	}
	if len(options.Servers) > 0 {
		servers = slices.DeleteFunc(servers, func(s offered) bool { return !slices.Contains(options.Servers, s.name) })
	}
	switch {
	case len(servers) == 0:
		return nil, Invalid.Errorf("found no server to import in %s", snippet.path).WithHint(`a server has a "command" or a "url"`)
	case name != "" && len(servers) > 1:
		return nil, fault.Usage.Errorf("--name is for one server, and %s has %d", snippet.path, len(servers)).WithHint("choose one with --server")
	case name != "":
		if servers[0].name = name; !spec.IsServerName(name) {
			return nil, author.CheckName(name)
		}
	case servers[0].name == "":
		return nil, fault.Usage.Errorf("the server in %s has no name", snippet.path).WithHint("pass --name NAME")
	}

	e.Vault.ReadsExamples = true
	blocks := declareOffered(e, servers, clients, snippet.path, result)
	if result.Read = len(result.Servers); len(blocks) == 0 {
		return result, nil
	}
	var change author.Change
	if err := e.Reach(header, clients, &change); err != nil {
		return nil, err
	}
	result.Warnings = append(result.Warnings, change.Warnings...)
	result.append(e, append(blocks, settings...))
	return result, e.Check()
}

func declareOffered(e *author.Editor, servers []offered, clients []string, path string, result *Result) (blocks []spec.Block) {
	var used []*spec.Server
	for _, s := range servers {
		name := author.ServerName(s.name)
		old := e.Spec.Server(name)
		server, err := e.Conceal(&spec.Server{Name: name, Definition: s.definition, Clients: clients})
		switch {
		case s.refusal != "":
		case err != nil:
			s.refusal = err.Error()
		case old != nil && old.Equal(&server.Definition):
			result.Servers = append(result.Servers, Server{name, append([]string{}, old.Clients...), true})
			continue
		case e.Kind(name) != "" || slices.ContainsFunc(used, func(s *spec.Server) bool { return s.Name == name }):
			s.refusal = "the spec has a different " + name + "; choose another name with --name"
		default:
			s.refusal = invalidity(e.Try(server))
		}
		if s.refusal != "" {
			result.Skipped = append(result.Skipped, Skipped{"", path, s.name, s.refusal})
			continue
		}
		used, blocks = append(used, server), append(blocks, e.Writer().Server(server))
		result.Servers = append(result.Servers, Server{name, append([]string{}, clients...), false})
		if len(s.ignored) > 0 {
			result.warn(name, "%s was imported without its %s", name, strings.Join(s.ignored, ", "))
		}
		if variables := server.Variables(); len(variables) > 0 {
			result.warn(name, "%s reads %s from the environment", name, strings.Join(variables, ", "))
		}
	}
	e.Vault.KeepFor(used)
	return blocks
}

// servers finds the map of servers under any client's key, or at the top.
func (s *Snippet) servers(h host.Host) (servers []offered) {
	if single, found := readOffered("", s.root, h); found {
		single.name = s.root.Value().At("name").Text
		return []offered{single}
	}
	// One client's key can be the start of another's, so a map counts only if it holds a server.
	for _, key := range append(serverKeys(), nil) {
		for _, field := range s.root.Value().At(key...).Fields {
			server, _ := readOffered(field.Key, field.Value.Fields, h)
			servers = append(servers, server)
		}
		if slices.ContainsFunc(servers, func(s offered) bool { return s.definition.Transport != "" }) {
			return slices.DeleteFunc(servers, func(s offered) bool { return key == nil && s.definition.Transport == "" })
		}
		servers = nil
	}
	return nil
}

func serverKeys() (keys [][]string) {
	for _, p := range providers.All() {
		if !slices.ContainsFunc(keys, func(key []string) bool { return slices.Equal(key, p.Files.Key) }) {
			keys = append(keys, p.Files.Key)
		}
	}
	return keys
}

// readOffered reads an entry as the client that makes the most of it would. A README does not
// say whose references it uses, so all kinds are read.
func readOffered(name string, entry value.Map, h host.Host) (best offered, found bool) {
	best = offered{name: name, refusal: "has no command or URL"}
	for _, p := range providers.All() {
		literal := *p
		literal.References = providers.References{}
		modern := p.Entry.Modern(entry)
		decoded, ok := literal.Decode(modern)
		if !ok || decoded.Opaque {
			continue
		}
		var ignored []string
		for _, field := range modern {
			if isSet(field.Value) && p.Entry.KindOf(field.Key) != providers.TypeKey && field.Key != "name" && field.Key != "enabled" &&
				(field.Key == "timeout" || !isRead(&literal, modern, field.Key)) {
				ignored = append(ignored, field.Key)
			}
		}
		if !found || len(ignored) < len(best.ignored) {
			// Clients count a timeout in different units.
			decoded.Timeout, decoded.OAuth = 0, oauthOf(p, modern)
			best, found = offered{name: name, definition: decoded.Definition, ignored: ignored}, true
		}
	}
	d := &best.definition
	if d.Transport == spec.Stdio {
		d.OAuth = nil
	} else if found && entry.Value().At("type").Text != "http" && !strings.HasPrefix(entry.Value().At("type").Text, "streamable") {
		d.Transport = transportByPath(d.URL, d.Transport)
	}
	for text := range d.Texts() {
		var known bool
		if *text, known = readReferences(*text, h); !known {
			best.refusal = "has a placeholder that only a client can expand; put its value in"
		}
	}
	unwrapCmd(d, h)
	unwrapRemote(d)
	if found && providers.IsDisabled(entry) {
		best.refusal = "disabled"
	}
	return best, found
}

// readReferences reads ${NAME}, ${env:NAME} and {env:NAME}. ${input:name} becomes a variable too.
func readReferences(written spec.Text, h host.Host) (text spec.Text, known bool) {
	s, isLiteral := written.AsLiteral()
	if !isLiteral {
		return written, true
	}
	s = strings.NewReplacer("${env:", "${", "{env:", "${", "${userHome}", h.Home).Replace(s)
	s = inputsAsVariables(s)
	text, known = (&providers.References{Open: "${", Defaults: true, Special: []string{"{file:"}}).Parse(s)
	// A reference ends at the first brace, so one inside a default would be cut in two.
	nested := slices.ContainsFunc(text, func(part spec.Part) bool {
		return part.Default != nil && (strings.Contains(*part.Default, "${") || strings.Contains(*part.Default, "{file:"))
	})
	return text, known && !nested && !strings.Contains(s, "${workspace") && !strings.Contains(s, "${pathSeparator}")
}

func inputsAsVariables(s string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(s, "${input:")
		id, after, closed := strings.Cut(rest, "}")
		if !found || !closed {
			return out.String() + s
		}
		out.WriteString(before + "${" + strings.ToUpper(strings.ReplaceAll(author.ServerName(id), "-", "_")) + "}")
		s = after
	}
}
