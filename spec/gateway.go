package spec

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

type gateway struct {
	url, token Text
}

// decodeGateway returns the variables that its token refers to.
func (d *decoder) decodeGateway(block *hclsyntax.Block) []string {
	all := d.flat(block, "url", "token")
	d.oneOf(block, all, "url")
	g := gateway{url: d.url(all["url"]), token: d.text(all["token"])}
	if strings.ContainsAny(g.url.String(), "?#") {
		d.invalid(all["url"], "A gateway's URL cannot have a query or a fragment, because a path is added to it.")
	}
	if last := len(g.url) - 1; last >= 0 && !g.url[last].IsReference() {
		g.url = slices.Clone(g.url[:last]).Append(Part{Literal: strings.TrimRight(g.url[last].Literal, "/")})
	}
	d.gateways[block.Labels[0]] = g
	return (&Definition{Args: []Text{g.token}}).Variables()
}

// throughGateway gives server the URL and the bearer of the gateway that s names.
func (d *decoder) throughGateway(server *Server, s, path setting) {
	server.Gateway = d.word(s)
	g, declared := d.gateways[server.Gateway]
	if !declared && server.Gateway != "" {
		d.errorf(s.where, "Unknown gateway", "There is no gateway %q.%s", server.Gateway, offer(server.Gateway, slices.Sorted(maps.Keys(d.gateways))))
	}
	suffix := "mcp/" + server.Name
	if path.isSet {
		suffix = strings.TrimLeft(d.literal(path), "/")
	}
	server.URL = slices.Clone(g.url).Append(Part{Literal: "/" + suffix})
	g.authorize(server)
}

// keepBearer gives the bearer to a gateway's server whose URL is overridden, but only while
// that URL is certain to stay on the gateway's origin.
func (d *decoder) keepBearer(server *Server, replaced setting) {
	name := d.literal(replaced)
	if g := d.gateways[name]; origin(g.url) != "" && origin(g.url) == origin(server.URL) {
		server.Gateway = name
		g.authorize(server)
	}
}

func (g gateway) authorize(server *Server) {
	if len(g.token) == 0 || hasHeader(server.Headers, "Authorization") {
		return
	}
	server.Headers = append(server.Headers, Pair{"Authorization", Literal("Bearer ").Append(g.token...)})
	slices.SortFunc(server.Headers, func(a, b Pair) int { return strings.Compare(a.Name, b.Name) })
}

// origin is a URL's scheme, host and port, or "" if a reference could change them.
func origin(address Text) string {
	if len(address) == 0 || len(address) > 1 && strings.Count(address[0].Literal, "/") < 3 {
		return ""
	}
	parsed, err := url.Parse(address[0].Literal)
	if err != nil || parsed.Host == "" {
		return ""
	}
	port := "80"
	if parsed.Scheme == "https" || parsed.Scheme == "wss" {
		port = "443"
	}
	return parsed.Scheme + "://" + strings.ToLower(parsed.Hostname()) + ":" + cmp.Or(parsed.Port(), port)
}

// Without returns a local server with those of the variables empty that it does not ask for.
// No client's entry can unset one.
func (s *Server) Without(variables []string) *Server {
	for _, name := range variables {
		at, set := slices.BinarySearchFunc(s.Env, name, func(p Pair, name string) int { return strings.Compare(p.Name, name) })
		if s.Transport == Stdio && !set && !slices.Contains(s.PassEnv, name) && !slices.Contains(s.Variables(), name) {
			s = new(*s)
			s.Env = slices.Insert(slices.Clone(s.Env), at, Pair{Name: name})
		}
	}
	return s
}
