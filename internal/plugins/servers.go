package plugins

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"mcpctl/internal/lockfile"
	"mcpctl/spec"
)

// declaredServer is an entry of a plugin's .mcp.json.
type declaredServer struct {
	Type, Command, Cwd, URL, HeadersHelper string
	Args                                   []scalar
	Env, Headers                           map[string]scalar
	Timeout                                int32
	OAuth                                  struct {
		ClientID     string
		CallbackPort uint16
		Scopes       scalar
	}
}

// readServers lays the manifests' objects and files over .mcp.json.
func (p *Pinned) readServers(root fs.FS, declared []json.RawMessage) error {
	if has(root, ".mcp.json") {
		declared = slices.Insert(declared, 0, json.RawMessage(`".mcp.json"`))
	}
	all := map[string]json.RawMessage{}
	for _, raw := range declared {
		servers, err := serversIn(root, raw)
		if err != nil {
			return err
		}
		maps.Copy(all, servers)
	}
	for _, written := range slices.Sorted(maps.Keys(all)) {
		if slices.Contains([]string{"$schema", "_comment", "_meta"}, written) {
			continue
		}
		var server declaredServer
		if err := decodeJSON("server "+written, all[written], &server); err != nil {
			return err
		}
		name, pinned := SafeName(written), server.pinned(root)
		if _, taken := p.Servers[name]; taken || name == "" {
			return NameClash.Errorf("the server %q has no name of its own that every client accepts", written).WithHint(tellAuthor)
		}
		if problem := problemOf(pinned); problem != "" {
			return Invalid.Errorf("server %s: %s", written, problem).WithHint(tellAuthor)
		}
		if server.HeadersHelper != "" {
			p.warn("the headersHelper of %s is not run", written)
		}
		if wanted, _ := packageOf(pinned); wanted == nil && downloads(pinned) {
			p.warn("what %s downloads for %s is not pinned", pinned.Command, written)
		}
		put(&p.Servers, name, pinned)
	}
	return nil
}

// serversIn reads an object, or the file that a string names, bare or wrapped.
func serversIn(root fs.FS, raw json.RawMessage) (servers map[string]json.RawMessage, err error) {
	name := "mcpServers"
	switch {
	case raw[0] != '"':
		err = decodeJSON(name, raw, &servers)
	case strings.HasSuffix(string(raw), `.mcpb"`) || strings.HasSuffix(string(raw), `.dxt"`):
		err = SourceRefused.Errorf("its server is a bundle, which mcpctl cannot unpack").WithHint("declare the server in a server block")
	default:
		if name, err = pathIn(root, name, raw); err == nil {
			err = readJSON(root, name, &servers)
		}
	}
	if wrapped, ok := servers["mcpServers"]; ok && err == nil {
		servers = nil
		err = decodeJSON(name, wrapped, &servers)
	}
	return servers, err
}

func (d declaredServer) pinned(root fs.FS) lockfile.PluginServer {
	server := lockfile.PluginServer{Transport: spec.Transport(d.Type), TimeoutMS: max(d.Timeout, 0)}
	switch {
	case d.Type == "" && (d.Command != "" || d.URL == ""):
		server.Transport = spec.Stdio
	case d.Type == "websocket" || d.Type == "" && strings.HasPrefix(d.URL, "ws"):
		server.Transport = spec.WebSocket
	case d.Type == "" || d.Type == "streamable-http":
		server.Transport = spec.HTTP
	}
	if server.Transport != spec.Stdio {
		server.URL, server.ClientID, server.CallbackPort = d.URL, d.OAuth.ClientID, d.OAuth.CallbackPort
		server.Scopes = append(server.Scopes, strings.FieldsFunc(string(d.OAuth.Scopes), func(r rune) bool { return r == ' ' || r == ',' })...)
		for name, text := range d.Headers {
			put(&server.Headers, name, string(text))
		}
		return server
	}
	server.Command, server.Args, server.Cwd = d.Command, texts(d.Args), d.Cwd
	if cleaned := path.Clean(d.Command); strings.Contains(d.Command, "/") && has(root, cleaned) {
		server.Command = rootVariable + "/" + cleaned
	}
	if cleaned := path.Clean(d.Cwd); d.Cwd != "" && has(root, cleaned) {
		server.Cwd = path.Join(rootVariable, cleaned)
	}
	for name, text := range d.Env {
		put(&server.Env, name, string(text))
	}
	return server
}

// problemOf says why no client could start the server, or is empty.
func problemOf(server lockfile.PluginServer) string {
	scheme, address, _ := strings.Cut(strings.ToLower(server.URL), "://")
	switch {
	case !slices.Contains([]spec.Transport{spec.Stdio, spec.HTTP, spec.SSE, spec.WebSocket}, server.Transport):
		return "its type is not stdio, http, sse or ws"
	case server.Transport == spec.Stdio && server.Command == "":
		return "it has no command"
	case server.Transport != spec.Stdio && !strings.HasPrefix(server.URL, "${") && !slices.Contains([]string{"http", "https", "ws", "wss"}, scheme):
		return "its url does not start with https://, http://, wss:// or ws://"
	case server.Transport != spec.Stdio && !strings.HasPrefix(server.URL, "${") && (address == "" || strings.ContainsAny(address[:1], "/:?#")):
		return "its url has no host"
	}
	for name := range server.Env {
		if name == "" || strings.Contains(name, "=") || hasControl(name) {
			return "the name of a variable is empty, or holds an equals sign or a control character"
		}
	}
	for name, text := range server.Headers {
		if name == "" || strings.ContainsAny(name, ": ") || hasControl(name+text) {
			return "a header has no valid name, or holds a control character"
		}
	}
	for _, text := range slices.Concat([]string{server.Command, server.Cwd}, server.Args, slices.Collect(maps.Values(server.Env))) {
		if strings.ContainsRune(text, 0) {
			return "it holds a NUL byte"
		}
		if _, rest, found := strings.Cut(text, rootVariable+"/"); found && !fs.ValidPath(path.Clean("./"+rest)) {
			return "a path leaves the plugin"
		}
	}
	return ""
}

func downloads(server lockfile.PluginServer) bool {
	return slices.Contains([]string{"npx", "bunx", "pnpx", "uvx", "pipx"}, server.Command) || slices.Contains(server.Args, "dlx") ||
		server.Command == "docker" && !strings.Contains(strings.Join(server.Args, " "), "@sha256:")
}

// packageOf recognises `npx PACKAGE ARGS` and `uvx PACKAGE ARGS`, which the lock can pin.
func packageOf(server lockfile.PluginServer) (wanted *spec.Package, args []string) {
	ecosystem := spec.NPM
	if server.Command == "uvx" {
		ecosystem = spec.PyPI
	} else if server.Command != "npx" {
		return nil, nil
	}
	first := slices.IndexFunc(server.Args, func(arg string) bool {
		return !slices.Contains([]string{"-y", "--yes", "-q", "--quiet", "--silent", "--prefer-online", "--prefer-offline", "--"}, arg)
	})
	if first < 0 {
		return nil, nil
	}
	if _, err := lockfile.ParseRequest(ecosystem, server.Args[first]); err != nil {
		return nil, nil
	}
	return &spec.Package{Ecosystem: ecosystem, Request: server.Args[first]}, server.Args[first+1:]
}
