package spec

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var (
	sourceAttributes = []string{"command", "url", "npm", "pypi", "oci", "registry", "gateway"}
	localAttributes  = []string{"args", "env", "cwd"}
	remoteAttributes = []string{"transport", "headers", "path"}
	serverAttributes = slices.Concat(sourceAttributes, localAttributes, remoteAttributes, []string{"clients", "enabled", "timeout", "launch", "pass_env"})

	serverSchema   = schema{serverAttributes, []blockSchema{{"tools", false}, {"oauth", false}, {"override", true}}}
	overrideSchema = schema{append([]string{"extra"}, serverAttributes...), serverSchema.blocks[:2]}
)

// serverBody is a server block, or one with an override laid over it.
type serverBody struct {
	block        *hclsyntax.Block
	settings     settings
	tools, oauth *hclsyntax.Block
	// replaced is the gateway whose URL an override replaces.
	replaced setting
}

func (d *decoder) decodeServer(block *hclsyntax.Block) *Server {
	body, overrides := d.serverBody(block, serverSchema)
	server := d.buildServer(block.Labels[0], body)
	for _, block := range overrides {
		if server.Overrides == nil {
			server.Overrides = map[string]*Server{}
		}
		client := d.clientName(block.Labels[0], setting{where: block.LabelRanges[0]})
		if server.Overrides[client] != nil {
			d.errorf(block.DefRange(), "Duplicate block", "This is another name for %q, which already has an override.", client)
		}
		override, _ := d.serverBody(block, overrideSchema)
		server.Overrides[client] = d.buildServer(server.Name, overlay(body, override))
	}
	return server
}

func (d *decoder) serverBody(block *hclsyntax.Block, s schema) (body serverBody, overrides []*hclsyntax.Block) {
	body = serverBody{block: block, settings: d.evaluate(block.Body.Attributes)}
	for _, inner := range d.check(block.Body, s) {
		switch inner.Type {
		case "tools":
			body.tools = inner
		case "oauth":
			body.oauth = inner
		default:
			overrides = append(overrides, inner)
		}
	}
	return body, overrides
}

// overlay lays an override over its server. A new source takes with it what fitted only the old one.
func overlay(base, override serverBody) serverBody {
	merged := base
	merged.settings = maps.Clone(base.settings)
	for _, source := range sourceAttributes {
		if _, present := override.settings[source]; !present {
			continue
		}
		if source == "url" {
			merged.replaced = base.settings["gateway"]
		}
		maps.DeleteFunc(merged.settings, func(name string, _ setting) bool {
			return slices.Contains(sourceAttributes, name) || !applies(name, source)
		})
		if !applies("oauth", source) {
			merged.oauth = nil
		}
	}
	for name := range override.block.Body.Attributes {
		delete(merged.settings, name) // An override's null unsets the attribute.
	}
	maps.Copy(merged.settings, override.settings)
	if override.tools != nil {
		merged.tools = override.tools
	}
	if override.oauth != nil {
		merged.oauth = override.oauth
	}
	return merged
}

// applies reports whether a server from source can have the attribute. What a registry
// entry needs is not known before it is locked.
func applies(attribute, source string) bool {
	remote := source == "url" || source == "gateway"
	switch {
	case attribute == "path":
		return source == "gateway"
	case source == "registry":
		return true
	case slices.Contains(localAttributes, attribute):
		return !remote
	case slices.Contains(remoteAttributes, attribute), attribute == "oauth":
		return remote
	default:
		return true
	}
}

func (d *decoder) buildServer(name string, body serverBody) *Server {
	all := body.settings
	server := &Server{
		Name:      name,
		Clients:   d.clientNames(all["clients"]),
		Enabled:   d.boolean(all["enabled"], true),
		Launch:    choice(d, all["launch"], Auto, Auto, Direct, Bridge),
		Extra:     d.dataMap(all["extra"]),
		Transport: Stdio,
		Args:      listOf(d, all["args"], d.text),
		Env:       d.environment(all["env"]),
		Cwd:       d.text(all["cwd"]),
		PassEnv:   listOf(d, all["pass_env"], d.variableName),
		Headers:   d.headers(all["headers"]),
		OAuth:     d.decodeOAuth(body.oauth),
		Timeout:   d.duration(all["timeout"]),
		Tools:     d.decodeTools(body.tools),
		Dir:       d.dir,
	}
	source := d.oneOf(body.block, all, sourceAttributes...)
	for attribute, s := range all {
		if source != "" && !applies(attribute, source) {
			d.errorf(s.where, "Misplaced attribute", "A server with %s cannot have %s.", source, attribute)
		}
	}
	if source != "" && body.oauth != nil && !applies("oauth", source) {
		d.errorf(body.oauth.DefRange(), "Misplaced block", "A server with %s cannot have oauth.", source)
	}
	d.decodeSource(server, source, body)
	if len(d.envFiles) > 0 && len(server.Variables()) > 0 {
		server.EnvFiles = d.envFiles
	}
	return server
}

func (d *decoder) decodeSource(server *Server, source string, body serverBody) {
	all := body.settings
	switch s := all[source]; source {
	case "":
	case "command":
		before := len(d.problems)
		if server.Command = d.text(s); s.isSet && len(server.Command) == 0 && len(d.problems) == before {
			d.invalid(s, "It cannot be empty.")
		} else if len(d.problems) > before && s.value.CanIterateElements() {
			d.problems[before].Detail += " command is the program alone; its arguments go in args."
		}
	case "url":
		server.URL = d.url(s)
		server.Transport = d.transport(all["transport"], server.URL)
		if body.replaced.isSet {
			d.keepBearer(server, body.replaced)
		}
	case "gateway":
		d.throughGateway(server, s, all["path"])
		server.Transport = d.transport(all["transport"], server.URL)
	default:
		server.Package = &Package{Ecosystem: Ecosystem(source), Request: d.word(s)}
		if all["transport"].isSet {
			server.Transport = choice(d, all["transport"], HTTP, HTTP, SSE)
		}
	}
}

// url checks as much of a URL as is known. Its errors never repeat the URL, which may hold a key.
func (d *decoder) url(s setting) Text {
	before := len(d.problems)
	text := d.text(s)
	if !s.isSet || len(d.problems) > before || len(text) > 0 && text[0].IsReference() {
		return text
	}
	literal, whole := text.AsLiteral()
	if parsed, err := url.Parse(literal); !slices.Contains([]string{"http", "https", "ws", "wss"}, scheme(text)) ||
		whole && (err != nil || parsed.Hostname() == "") {
		d.invalid(s, "Expected a whole URL that starts with https://, http://, wss:// or ws://.")
	}
	return text
}

func scheme(url Text) string {
	if len(url) == 0 {
		return ""
	}
	name, _, found := strings.Cut(url[0].Literal, "://")
	if !found {
		return ""
	}
	return strings.ToLower(name)
}

func (d *decoder) transport(s setting, url Text) Transport {
	implied := HTTP
	if strings.HasPrefix(scheme(url), "ws") {
		implied = WebSocket
	}
	chosen := choice(d, s, implied, HTTP, SSE, WebSocket)
	if scheme(url) != "" && (chosen == WebSocket) != (implied == WebSocket) {
		d.invalid(s, "The %s transport does not fit a URL that starts with %s://.", chosen, scheme(url))
	}
	return chosen
}

func (d *decoder) variableName(s setting) string {
	name := d.word(s)
	if strings.Contains(name, "=") {
		d.invalid(s, "The name of an environment variable cannot hold an equals sign.")
	}
	return name
}

func (d *decoder) environment(s setting) []Pair {
	pairs := d.pairs(s)
	for _, pair := range pairs {
		if pair.Name == "" || strings.Contains(pair.Name, "=") {
			d.invalid(s, "The name of an environment variable cannot be empty or hold an equals sign.")
		}
	}
	return pairs
}

func (d *decoder) headers(s setting) []Pair {
	pairs := d.pairs(s)
	for i, pair := range pairs {
		switch {
		case pair.Name == "" || strings.ContainsFunc(pair.Name, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("!#$%&'*+-.^_`|~", r) }):
			d.invalid(s, "%q is not a header's name.", pair.Name)
		case strings.ContainsFunc(pair.Value.String(), func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }):
			d.invalid(s, "The value of %s holds a line break or another control character.", pair.Name)
		case hasHeader(pairs[:i], pair.Name):
			d.invalid(s, "%s is set twice: letter case does not count in a header's name.", pair.Name)
		}
	}
	return pairs
}

func hasHeader(headers []Pair, name string) bool {
	return slices.ContainsFunc(headers, func(p Pair) bool { return strings.EqualFold(p.Name, name) })
}

func (d *decoder) duration(s setting) time.Duration {
	text := d.word(s)
	duration, err := time.ParseDuration(text)
	if text != "" && (err != nil || duration < time.Millisecond || duration > 24*24*time.Hour) {
		d.invalid(s, `Expected a time with a unit, such as "30s" or "2m", from 1 ms to 24 days.`)
	}
	return duration
}

func (d *decoder) decodeTools(block *hclsyntax.Block) Tools {
	if block == nil {
		return Tools{}
	}
	glob := func(s setting) string {
		pattern := d.word(s)
		if _, err := path.Match(pattern, ""); err != nil {
			d.invalid(s, "%q is not a valid glob.", pattern)
		}
		return pattern
	}
	all := d.flat(block, "allow", "deny", "pin")
	return Tools{Allow: listOf(d, all["allow"], glob), Deny: listOf(d, all["deny"], glob), Pin: d.boolean(all["pin"], false)}
}

func (d *decoder) decodeOAuth(block *hclsyntax.Block) *OAuth {
	if block == nil {
		return nil
	}
	all := d.flat(block, "client_id", "client_secret", "scopes", "callback_port", "client_metadata_url")
	return &OAuth{
		ClientID:          d.text(all["client_id"]),
		ClientSecret:      d.text(all["client_secret"]),
		Scopes:            listOf(d, all["scopes"], d.word),
		CallbackPort:      d.count(all["callback_port"], 65535),
		ClientMetadataURL: d.url(all["client_metadata_url"]),
	}
}
