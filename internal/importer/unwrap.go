package importer

import (
	"path"
	"slices"
	"strings"

	"mcpctl/internal/author"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

// programName is a command without its folder and its Windows ending.
func programName(command spec.Text) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(command.String(), `\`, "/")))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

// unwrapCmd takes `cmd /c` off a command line, unless cmd does more there than find the program.
// An apply puts it back for Windows.
func unwrapCmd(d *spec.Definition, h host.Host) {
	// Under WSL, cmd.exe is the way to a program on the Windows side.
	if programName(d.Command) != "cmd" || h.OS != "windows" && d.Command.String() != "cmd" {
		return
	}
	argv := d.Args
	for len(argv) > 0 && slices.Contains([]string{"/d", "/s", "/q"}, strings.ToLower(argv[0].String())) {
		argv = argv[1:]
	}
	if len(argv) < 2 || !strings.EqualFold(argv[0].String(), "/c") {
		return
	}
	argv = argv[1:]
	if slices.ContainsFunc(argv, func(arg spec.Text) bool { return strings.ContainsAny(arg.String(), `&|<>^%"()`) }) {
		return
	}
	if line, isLiteral := argv[0].AsLiteral(); len(argv) == 1 && isLiteral && !strings.ContainsAny(line, `\`) {
		argv = nil
		for word := range strings.FieldsSeq(line) {
			argv = append(argv, spec.Literal(word))
		}
	}
	if len(argv) > 0 && !slices.Contains([]string{"call", "cd", "echo", "for", "if", "pushd", "set", "start", "type"}, programName(argv[0])) {
		d.Command, d.Args = argv[0], argv[1:]
	}
}

// unwrapRemote turns a command line of mcp-remote into the server that it reaches, unless
// it has an option or a variable that a block has no words for.
func unwrapRemote(d *spec.Definition) bool {
	args, isBridge := remoteArgs(d)
	if !isBridge {
		return false
	}
	remote := spec.Definition{Timeout: d.Timeout, Tools: d.Tools}
	unused := slices.Clone(d.Env)
	for i := 0; i < len(args); i++ {
		switch word, hasValue := args[i].String(), i+1 < len(args); {
		case word == "--allow-http" || word == "--debug" || word == "--silent":
		case word == "--transport" && hasValue:
			// With one of the "-first" ways it tries both, and the path says which will answer.
			i++
			remote.Transport = map[string]spec.Transport{"sse-only": spec.SSE, "http-only": spec.HTTP}[args[i].String()]
		case word == "--header" && hasValue && len(args[i+1]) > 0:
			i++
			name, rest, found := strings.Cut(args[i][0].Literal, ":")
			if !found || !spec.IsServerName(name) {
				return false
			}
			value := substitute(spec.Literal(strings.TrimLeft(rest, " \t")).Append(args[i][1:]...), d.Env, &unused)
			remote.Headers = append(slices.DeleteFunc(remote.Headers, func(p spec.Pair) bool { return p.Name == name }), spec.Pair{Name: name, Value: value})
		case remote.URL == nil && author.IsURL(word) && strings.HasPrefix(word, "http"):
			remote.URL = args[i]
		default:
			return false
		}
	}
	if remote.URL == nil || len(unused) > 0 {
		return false
	}
	if remote.Transport == "" {
		remote.Transport = transportByPath(remote.URL, spec.HTTP)
	}
	sortPairs(remote.Headers)
	*d = remote
	return true
}

func sortPairs(pairs []spec.Pair) {
	slices.SortFunc(pairs, func(a, b spec.Pair) int { return strings.Compare(a.Name, b.Name) })
}

// remoteArgs returns the arguments that mcp-remote gets, if d starts it.
func remoteArgs(d *spec.Definition) (args []spec.Text, found bool) {
	switch programName(d.Command) {
	case "mcp-remote":
		return d.Args, true
	case "npx", "bunx", "pnpx", "pnpm":
		for i, arg := range d.Args {
			switch name, _, _ := strings.Cut(arg.String(), "@"); {
			case name == "mcp-remote":
				return d.Args[i+1:], true
			case !slices.Contains([]string{"-y", "--yes", "-q", "--quiet", "--no-install", "dlx"}, name):
				return nil, false
			}
		}
	}
	return nil, false
}

// substitute expands ${NAME} in a header as mcp-remote does, from the entry's own variables
// first. It takes those that it uses out of unused.
func substitute(header spec.Text, env []spec.Pair, unused *[]spec.Pair) (expanded spec.Text) {
	for _, written := range header {
		parts := spec.Text{written}
		if !written.IsReference() {
			parts = author.Template(written.Literal)
		}
		for _, part := range parts {
			isNamed := func(pair spec.Pair) bool { return pair.Name == part.Env }
			if i := slices.IndexFunc(env, isNamed); i >= 0 {
				expanded, *unused = expanded.Append(env[i].Value...), slices.DeleteFunc(*unused, isNamed)
			} else {
				expanded = expanded.Append(part)
			}
		}
	}
	return expanded
}
