package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"mcpctl/bridge"
	"mcpctl/bridge/oauth"
	"mcpctl/internal/fault"
	"mcpctl/internal/secrets"
	"mcpctl/spec"
)

func (l Launcher) remote(ctx context.Context, s *Server, definition *spec.Definition, resolver *secrets.Resolver) error {
	url, err := resolveURL(ctx, definition.URL, resolver)
	if err != nil {
		return err
	}
	s.Endpoint = bridge.Endpoint{URL: url, Transport: bridge.Transport(definition.Transport), Headers: http.Header{}}
	if s.Endpoint.Transport == bridge.HTTP {
		s.Endpoint.Transport = "" // The URL decides, and a reference may have made it a ws:// one.
	}
	for _, header := range definition.Headers {
		value, err := resolver.Text(ctx, header.Value)
		if err != nil {
			return err
		}
		if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
			return bridge.BadEndpoint.Errorf("the value of the header %s holds a line break or another control character", header.Name)
		}
		s.Endpoint.Headers.Add(header.Name, value)
	}
	s.Endpoint.AuthHint = authHint(s.Name, definition)
	if _, static := s.Endpoint.Headers["Authorization"]; static {
		return nil
	}

	config := oauth.Config{ServerURL: url, Headers: s.Endpoint.Headers, Store: l.tokenStore(), Browser: l.Browser, Log: l.Stderr, Conceal: s.Conceal}
	if settings := definition.OAuth; settings != nil {
		config.Scopes, config.CallbackPort = settings.Scopes, settings.CallbackPort
		for _, field := range []struct {
			to   *string
			from spec.Text
		}{{&config.ClientID, settings.ClientID}, {&config.ClientSecret, settings.ClientSecret}, {&config.ClientMetadataURL, settings.ClientMetadataURL}} {
			if *field.to, err = resolver.Text(ctx, field.from); err != nil {
				return err
			}
		}
	}
	if s.signIn, err = oauth.New(config); err != nil {
		return err
	}
	s.Endpoint.Auth = s.signIn
	return nil
}

// resolveURL takes each value as it is, like the clients, so one that would end the URL early is refused.
func resolveURL(ctx context.Context, template spec.Text, resolver *secrets.Resolver) (string, error) {
	var url strings.Builder
	for _, part := range template {
		value, err := resolver.Text(ctx, spec.Text{part})
		if err != nil {
			return "", err
		}
		if part.IsReference() && len(template) > 1 && strings.ContainsAny(value, "# \t\r\n") {
			return "", bridge.BadEndpoint.Errorf("the value of %s holds a # or white space, and so cannot stand in a URL", spec.Text{part}.String()).
				WithHint("store it percent-encoded, with %%23 for # and %%20 for a space, or send it in a header")
		}
		url.WriteString(value)
	}
	return url.String(), nil
}

// authHint says what to do when the server refuses a request.
func authHint(name string, definition *spec.Definition) string {
	var sources []string
	static := false
	for _, header := range definition.Headers {
		static = static || strings.EqualFold(header.Name, "Authorization")
		for _, part := range header.Value {
			if part.Env != "" {
				sources = append(sources, "the variable "+part.Env)
			} else if part.Secret != nil {
				sources = append(sources, "the secret "+part.Secret.Name)
			}
		}
	}
	login := "run: mcpctl login " + name
	if name == "" {
		login = "run mcpctl login with the same --url and options"
	}
	switch {
	case static && sources == nil:
		return "check the Authorization header"
	case static:
		return "check " + strings.Join(sources, " and ")
	case sources != nil:
		return "check " + strings.Join(sources, " and ") + ", or " + login
	default:
		return login
	}
}

// tokenStore is the same folder for every process of a user. Some clients drop XDG_STATE_HOME, so
// a folder that it moved is linked from the default place, and what is in that place is used.
func (l Launcher) tokenStore() oauth.Store {
	usual, moved := filepath.Join(l.Host.DefaultStateDir(), "tokens"), filepath.Join(l.StateDir, "tokens")
	if _, err := os.Stat(usual); err == nil || usual == moved {
		return oauth.Store{Dir: usual, Keyring: l.Keyring}
	}
	return oauth.Store{Dir: moved, Link: usual, Keyring: l.Keyring}
}

// prepareSignIn is Prepare for a server that can have a sign-in. For any other it runs nothing.
func (l Launcher) prepareSignIn(ctx context.Context, name string, definition *spec.Definition) (*Server, error) {
	if definition.Transport == spec.Stdio {
		return nil, fault.Usage.Errorf("%s is a local server, which has no sign-in", name).WithHint("give it its credentials in env")
	}
	s, err := l.Prepare(ctx, name, definition)
	if err == nil && s.signIn == nil {
		err = s.Explain(fault.Usage.Errorf("a server with an Authorization header has no sign-in").WithHint("remove the header to use OAuth"))
	}
	return s, err
}

// Login signs in anew, and reports false if the server neither asks for a sign-in nor offers one.
// If paste is not nil, the user may answer there with the URL that the browser ended on.
func (l Launcher) Login(ctx context.Context, name string, definition *spec.Definition, paste io.Reader) (bool, error) {
	s, err := l.prepareSignIn(ctx, name, definition)
	if err != nil {
		return false, err
	}
	// The server's refusal says where to sign in and for which scopes.
	var listener challengeListener
	anonymous := *s
	anonymous.Endpoint.Auth = &listener
	session, err := anonymous.Connect(ctx)
	if err == nil {
		_, _ = session.Tools(ctx) // Some servers refuse only now.
		_ = session.Close()
	}
	var challenge []string
	refusal := listener.heard.Load()
	if refusal != nil {
		challenge = refusal.WWWAuthenticate
	} else if err != nil {
		return false, err
	}
	if err = s.signIn.Login(ctx, challenge, paste); refusal == nil && errors.Is(err, oauth.ErrNotOffered) {
		return false, nil
	}
	return err == nil, s.Explain(err)
}

// Logout forgets the server's tokens, and reports whether there were any.
func (l Launcher) Logout(ctx context.Context, name string, definition *spec.Definition) (bool, error) {
	s, err := l.prepareSignIn(ctx, name, definition)
	if err != nil && fault.From(err).Code != fault.Usage {
		// A missing secret only keeps the tokens from being revoked. The URL is enough to find them.
		bare := *definition
		bare.Headers, bare.OAuth = nil, nil
		if s, err = l.prepareSignIn(ctx, name, &bare); err == nil && l.Stderr != nil {
			fmt.Fprintln(l.Stderr, "mcpctl: the tokens may not be revoked, as a secret of this server is missing")
		}
	}
	if err != nil {
		return false, err
	}
	found, err := s.signIn.Logout(ctx)
	return found, s.Explain(err)
}

// challengeListener is an Authorizer without a token that remembers being refused.
type challengeListener struct {
	heard atomic.Pointer[bridge.Challenge]
}

func (*challengeListener) Token(context.Context) (string, error) { return "", nil }

func (*challengeListener) Settle() {}

func (c *challengeListener) Challenged(_ context.Context, challenge bridge.Challenge) (bool, error) {
	c.heard.Store(&challenge)
	return false, nil
}
