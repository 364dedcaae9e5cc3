package spec

import (
	"iter"
	"slices"
	"time"
)

// Transport is how a client and a server exchange messages.
type Transport string

// The transports.
const (
	Stdio     Transport = "stdio"
	HTTP      Transport = "http"
	SSE       Transport = "sse"
	WebSocket Transport = "ws"
)

// Definition is all that it takes to start or reach one server. Its JSON form is stored for
// `mcpctl run` and named by its digest, so a field is never renamed and a new one is omitempty.
type Definition struct {
	Transport Transport `json:"transport"`

	// A local server has a Command or a Package.
	Command Text     `json:"command,omitempty"`
	Package *Package `json:"package,omitempty"`
	Args    []Text   `json:"args,omitempty"`
	Env     []Pair   `json:"env,omitempty"` // sorted by name
	Cwd     Text     `json:"cwd,omitempty"`
	PassEnv []string `json:"pass_env,omitempty"`

	URL     Text   `json:"url,omitempty"`
	Headers []Pair `json:"headers,omitempty"` // sorted by name
	OAuth   *OAuth `json:"oauth,omitempty"`

	// Timeout limits one tool call. Zero leaves it to the client.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	Tools   Tools         `json:"tools,omitzero"`

	// PluginFiles is set if the server needs the files or the data folder of its plugin.
	PluginFiles *PluginFiles `json:"plugin,omitempty"`
	// EnvFiles is set only if the server has an env() reference. Later files win.
	EnvFiles []string `json:"env_files,omitempty"`
	// Dir is the spec's folder: relative paths start there and secret commands run there.
	// It is empty in a project's stored definitions, which are read from that folder.
	Dir string `json:"dir,omitempty"`
}

// Ecosystem is where a package comes from.
type Ecosystem string

// The ecosystems, named like the attributes that select them.
const (
	NPM      Ecosystem = "npm"
	PyPI     Ecosystem = "pypi"
	OCI      Ecosystem = "oci"
	Registry Ecosystem = "registry"
)

// Package is a server that the lock pins. The spec gives Ecosystem and Request; the lock the rest.
type Package struct {
	Ecosystem Ecosystem `json:"ecosystem"`
	// Request is a name with a range or tag, as written.
	Request string `json:"-"`

	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
	// Tree is the digest of the locked dependency tree, and names its install.
	Tree string `json:"tree,omitempty"`
	// Program is the package's command that starts the server.
	Program string `json:"program,omitempty"`
}

// OAuth configures sign-in. A remote server without it still signs in when it is asked to.
type OAuth struct {
	ClientID          Text     `json:"client_id,omitempty"`
	ClientSecret      Text     `json:"client_secret,omitempty"`
	Scopes            []string `json:"scopes,omitempty"`
	CallbackPort      int      `json:"callback_port,omitempty"`
	ClientMetadataURL Text     `json:"client_metadata_url,omitempty"`
}

// Tools limits which of a server's tools a client gets.
type Tools struct {
	// Allow and Deny are path.Match globs, and Deny wins. A nil Allow allows every tool;
	// an empty one allows none.
	Allow []string `json:"allow,omitzero"`
	Deny  []string `json:"deny,omitempty"`
	Pin   bool     `json:"pin,omitempty"`
	// Pinned comes from the lock: the digest of each reviewed tool, by name.
	Pinned map[string]string `json:"pinned,omitempty"`
}

// Restricts reports whether some tool may have to be hidden.
func (t Tools) Restricts() bool { return t.Allow != nil || len(t.Deny) > 0 || t.Pin }

// Texts yields a pointer to every string of d that may hold a reference.
func (d *Definition) Texts() iter.Seq[*Text] {
	return func(yield func(*Text) bool) {
		more := yield(&d.Command) && yield(&d.Cwd) && yield(&d.URL)
		for i := 0; more && i < len(d.Args); i++ {
			more = yield(&d.Args[i])
		}
		for _, pairs := range [][]Pair{d.Env, d.Headers} {
			for i := 0; more && i < len(pairs); i++ {
				more = yield(&pairs[i].Value)
			}
		}
		if more && d.OAuth != nil {
			_ = yield(&d.OAuth.ClientID) && yield(&d.OAuth.ClientSecret) && yield(&d.OAuth.ClientMetadataURL)
		}
	}
}

// Variables lists the environment variables that d refers to, sorted.
func (d *Definition) Variables() []string {
	var names []string
	for text := range d.Texts() {
		for _, part := range *text {
			if part.Env != "" {
				names = append(names, part.Env)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// UsesSecret reports whether d refers to a secret block.
func (d *Definition) UsesSecret() bool {
	for text := range d.Texts() {
		if slices.ContainsFunc(*text, func(p Part) bool { return p.Secret != nil }) {
			return true
		}
	}
	return false
}
