package oauth

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"mcpctl/bridge"
)

// ErrNotOffered means that a server publishes nothing about OAuth.
var ErrNotOffered = errors.New("the server offers no OAuth sign-in")

// resourceMetadata is RFC 9728's document.
type resourceMetadata struct {
	Resource string   `json:"resource"`
	Issuers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

// issuerMetadata is RFC 8414's document, or OpenID's.
type issuerMetadata struct {
	Issuer            string   `json:"issuer"`
	AuthorizationURL  string   `json:"authorization_endpoint"`
	TokenURL          string   `json:"token_endpoint"`
	RegistrationURL   string   `json:"registration_endpoint"`
	RevocationURL     string   `json:"revocation_endpoint"`
	Scopes            []string `json:"scopes_supported"`
	Grants            []string `json:"grant_types_supported"`
	AuthMethods       []string `json:"token_endpoint_auth_methods_supported"`
	ChallengeMethods  []string `json:"code_challenge_methods_supported"`
	MetadataDocuments bool     `json:"client_id_metadata_document_supported"`
	SendsIssuer       bool     `json:"authorization_response_iss_parameter_supported"`
}

// discover finds out who issues the server's tokens. Of several issuers, known is preferred.
func (a *Authorizer) discover(ctx context.Context, asked challenge, known string) (*resourceMetadata, *issuerMetadata, error) {
	resource, err := a.discoverResource(ctx, asked)
	if err != nil {
		return nil, nil, err
	}
	published := resource != nil
	if !published {
		// Under revision 2025-03-26 a server is its own issuer.
		origin := a.server.Scheme + "://" + a.server.Host
		resource = &resourceMetadata{Resource: origin + strings.TrimSuffix(a.server.EscapedPath(), "/"), Issuers: []string{origin}}
	}
	name := resource.Issuers[max(0, slices.Index(resource.Issuers, known))]
	issuer, err := a.discoverIssuer(ctx, name)
	switch {
	case err != nil:
		return nil, nil, err
	case issuer == nil && !published:
		return nil, nil, bridge.NeedsSignIn.Errorf("%w", ErrNotOffered).WithHint("if it takes a key, send that in a header")
	case issuer == nil:
		return nil, nil, SignInFailed.Errorf("the authorization server %q publishes no metadata", clip(name))
	case !slices.Contains(issuer.ChallengeMethods, "S256"):
		return nil, nil, SignInFailed.Errorf("the authorization server %q does not declare PKCE with S256", clip(name))
	}
	return resource, issuer, nil
}

func (a *Authorizer) discoverResource(ctx context.Context, asked challenge) (*resourceMetadata, error) {
	const wellKnown = "/.well-known/oauth-protected-resource"
	var urls []*url.URL
	if asked.metadataURL != "" {
		named, err := a.web.checked("resource metadata URL", asked.metadataURL)
		if err != nil {
			return nil, err
		}
		urls = append(urls, named)
	}
	if path := strings.TrimSuffix(a.server.Path, "/"); path != "" {
		urls = append(urls, withPath(a.server, wellKnown+path))
	}
	urls = append(urls, withPath(a.server, wellKnown))
	resource, err := firstDocument(ctx, a.web, urls, func(m *resourceMetadata) bool { return len(m.Issuers) > 0 })
	if resource != nil && !covers(resource.Resource, a.server) {
		return nil, SignInFailed.Errorf("the server's metadata describes another server, %q", clip(resource.Resource))
	}
	return resource, err
}

// covers reports whether a token for resource is meant for server.
func covers(resource string, server *url.URL) bool {
	u, err := url.Parse(resource)
	if err != nil {
		return false
	}
	u.Scheme = strings.Replace(u.Scheme, "ws", "http", 1)
	return sameOrigin(u, server) && strings.HasPrefix(server.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}

func (a *Authorizer) discoverIssuer(ctx context.Context, name string) (*issuerMetadata, error) {
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	base, err := a.web.checked("authorization server", name)
	if err != nil {
		return nil, err
	}
	path := strings.TrimSuffix(base.Path, "/")
	urls := []*url.URL{withPath(base, oauth+path), withPath(base, openID+path)}
	if path != "" {
		urls = append(urls, withPath(base, path+openID))
	}
	issuer, err := firstDocument(ctx, a.web, urls, func(m *issuerMetadata) bool { return m.TokenURL != "" })
	if issuer == nil {
		return nil, err
	}
	// A bare origin is the same URL with or without its slash, and servers mix the two.
	if issuer.Issuer != name && (path != "" || strings.TrimSuffix(issuer.Issuer, "/") != strings.TrimSuffix(name, "/")) {
		return nil, SignInFailed.Errorf("the authorization server %q calls itself %q", clip(name), clip(issuer.Issuer))
	}
	return issuer, nil
}

func withPath(u *url.URL, path string) *url.URL {
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: path}
}
