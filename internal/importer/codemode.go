package importer

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"

	"mcpctl/internal/author"
	"mcpctl/internal/value"
	"mcpctl/providers"
	"mcpctl/spec"
)

// isCodemode recognises the codemode.config.json of mcp-codemode, whose servers are a list.
func (s *Snippet) isCodemode() bool { return s.root.Value().At("servers").Kind == value.KindList }

// codemode returns that file's servers, and the blocks for its other settings.
func (s *Snippet) codemode(e *author.Editor, header *author.Header, result *Result) (servers []offered, blocks []spec.Block) {
	root := s.root.Value()
	header.Clients = ""
	for _, item := range root.At("servers").Items {
		server := codemodeServer(item, root.At("security", "envAllowlist"))
		if server.definition.Transport == spec.Stdio && root.At("security", "allowStdioExec").Text == "false" {
			server.refusal = "security.allowStdioExec forbids starting it"
		}
		servers = append(servers, server)
		// That tool reads its tokens from these files too.
		if len(server.definition.Variables()) > 0 && e.IsNew {
			header.EnvFiles = []string{".env", ".env.local"}
		}
	}
	if e.Spec.Codemode != nil {
		result.warn("", "the spec keeps its own codemode block")
		return servers, nil
	}

	count := func(v value.Value) int {
		n, _ := strconv.ParseFloat(v.Text, 64)
		return int(n)
	}
	folder := func(v value.Value) string {
		if v.Text == "" {
			return ""
		}
		return filepath.ToSlash(filepath.Clean(v.Text))
	}
	codemode := &spec.Codemode{OutDir: cmp.Or(folder(root.At("generation", "outDir")), "codemode")}
	if c := root.At("compaction"); c.At("enabled").Text == "true" {
		codemode.Compaction = &spec.Compaction{
			Strategy: c.At("strategy").Text, Tokens: count(c.At("thresholds", "tokens")), Bytes: count(c.At("thresholds", "bytes")),
			TruncateLength: count(c.At("truncateLength")), SummaryMaxLength: count(c.At("summaryMaxLength")), PersistDir: folder(c.At("persistDir")),
		}
	}
	blocks = append(blocks, codemode.Block())
	info := spec.Block{Type: "client_info"}
	info.SetWord("name", root.At("client", "name").Text)
	info.SetWord("version", root.At("client", "version").Text)
	if len(info.Attributes) > 0 && !e.Draft.Has(spec.Address{info.Type, ""}) {
		blocks = append(blocks, info)
	}
	return servers, blocks
}

func codemodeServer(item, allowed value.Value) offered {
	transport := item.At("transport")
	// Its transports have Claude Code's keys, and references only in a token.
	literal := *providers.Find("claude")
	literal.References = providers.References{}
	decoded, ok := literal.Decode(transport.Fields)
	server := offered{name: cmp.Or(item.At("name").Text, "server"), definition: decoded.Definition}
	if !ok || decoded.Opaque {
		server.refusal = "has no transport with a command or a URL"
		return server
	}
	d, auth := &server.definition, transport.At("auth")
	token, variable := author.Template(auth.At("token").Text), auth.At("tokenName").Text
	if name := auth.At("tokenEnv").Text; name != "" {
		token, variable = spec.EnvRef(name), cmp.Or(variable, name)
	}
	switch {
	case auth.At("type").Text != "bearer":
	case d.Transport != spec.Stdio:
		d.Headers = append(d.Headers, spec.Pair{Name: "Authorization", Value: spec.Literal("Bearer ").Append(token...)})
		sortPairs(d.Headers)
	default:
		d.Env = append(slices.DeleteFunc(d.Env, func(p spec.Pair) bool { return p.Name == variable }), spec.Pair{Name: variable, Value: token})
		sortPairs(d.Env)
	}
	for _, name := range allowed.Items {
		if d.Transport == spec.Stdio && name.Text != "PATH" && name.Text != "HOME" {
			d.PassEnv = append(d.PassEnv, name.Text)
		}
	}
	return server
}
