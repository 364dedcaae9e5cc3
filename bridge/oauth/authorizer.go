// Package oauth signs in to a remote server and keeps its tokens fresh. Every process that
// uses the same Store shares one sign-in.
package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpctl/bridge"
	"mcpctl/internal/fault"
)

// The ways in which OAuth fails, besides bridge.NeedsSignIn and bridge.Unreachable.
const (
	SignInFailed  fault.Code = "sign_in_failed"
	TokensInvalid fault.Code = "tokens_invalid"
)

// Config describes one server and how to sign in to it.
type Config struct {
	ServerURL string
	// Headers are the server's static headers. They go to its origin only.
	Headers http.Header

	ClientID, ClientSecret string
	ClientMetadataURL      string
	// Scopes replace those that the server suggests.
	Scopes []string
	// CallbackPort is zero for any free port.
	CallbackPort int

	Store Store
	// Browser opens a page for the user. If it is nil, only Login signs in.
	Browser Browser
	// Log receives a line for each step that the user should know of. Nil discards them.
	Log io.Writer
	// Conceal, if set, hides the secrets in a text. ServerURL may hold one.
	Conceal func(string) string
}

// Authorizer is a bridge.Authorizer.
type Authorizer struct {
	config Config
	server *url.URL
	slot   slot
	web    *web

	// current is nil until the store has been read.
	current atomic.Pointer[grant]
	// nextRefresh, in Unix nanoseconds, keeps a failing early refresh from slowing every request.
	nextRefresh atomic.Int64
	// updating is held while the stored grant is being changed.
	updating sync.Mutex

	mu      sync.Mutex
	signing *flight
}

// flight is a sign-in that any number of requests wait for.
type flight struct {
	done chan struct{}
	err  error
}

// New prepares an Authorizer. It touches neither the network nor the store.
func New(config Config) (*Authorizer, error) {
	server, err := url.Parse(config.ServerURL)
	if err != nil || server.Host == "" {
		return nil, bridge.BadEndpoint.Errorf("the server's url is not a URL")
	}
	server.User, server.Fragment, server.Host = nil, "", strings.ToLower(server.Host)
	server.Scheme = strings.Replace(server.Scheme, "ws", "http", 1)
	if config.Log == nil {
		config.Log = io.Discard
	}
	if config.Conceal == nil {
		config.Conceal = func(text string) string { return text }
	}
	settings := append([]string{config.ClientID, config.ClientMetadataURL}, slices.Sorted(slices.Values(config.Scopes))...)
	return &Authorizer{
		config: config,
		server: server,
		slot:   config.Store.slot(server.String(), settings),
		web:    &web{server: server, headers: config.Headers},
	}, nil
}

func (a *Authorizer) logf(format string, args ...any) {
	fmt.Fprintln(a.config.Log, "mcpctl:", a.config.Conceal(fmt.Sprintf(format, args...)))
}

// Token returns the stored access token, refreshed if it is about to expire.
func (a *Authorizer) Token(ctx context.Context) (string, error) {
	g := a.current.Load()
	if g == nil {
		var err error
		if g, err = a.reload(); err != nil {
			return "", err
		}
	}
	if g.due() && g.RefreshToken != "" && time.Now().UnixNano() > a.nextRefresh.Load() {
		renewed, err := a.renew(ctx, g.AccessToken, func(*grant) bool { return true })
		if err == nil {
			return renewed.AccessToken, nil
		}
		// The old token may still do. If it does not, Challenged reports why there is no new one.
		a.nextRefresh.Store(time.Now().Add(10 * time.Second).UnixNano())
	}
	return g.AccessToken, nil
}

func (a *Authorizer) reload() (*grant, error) {
	g, err := a.slot.load()
	if errors.Is(err, errKeyring) {
		a.logf("%v", err)
		g, err = &grant{}, nil
	}
	if err == nil {
		a.current.Store(g)
	}
	return g, err
}

// update runs change on the stored grant while no other process can, and keeps what it returns.
func (a *Authorizer) update(ctx context.Context, change func(*grant) (*grant, error)) (*grant, error) {
	unlock, err := a.slot.lock(ctx, storeLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	a.updating.Lock()
	defer a.updating.Unlock()
	if err := ctx.Err(); err != nil { // The process may be about to exit.
		return nil, err
	}
	stored, err := a.reload()
	if err != nil {
		return nil, err
	}
	changed, err := change(stored)
	if err != nil || changed == stored {
		return changed, err
	}
	a.current.Store(changed)
	return changed, a.slot.save(changed)
}

// Settle waits for a refresh that is under way. The old refresh token is spent by now.
func (a *Authorizer) Settle() {
	a.updating.Lock()
	defer a.updating.Unlock()
}

// renew returns the grant that follows the token stale: one that another request or process has
// stored meanwhile, or else a refreshed one if wanted says so.
func (a *Authorizer) renew(ctx context.Context, stale string, wanted func(*grant) bool) (*grant, error) {
	return a.update(ctx, func(g *grant) (*grant, error) {
		if g.AccessToken != stale || g.RefreshToken == "" || !wanted(g) {
			return g, nil
		}
		// Refresh tokens rotate, so an answer that is abandoned is a sign-in lost.
		return a.refresh(context.WithoutCancel(ctx), g)
	})
}

// Challenged answers a refusal with a newer token, a refresh or a sign-in, in that order.
func (a *Authorizer) Challenged(ctx context.Context, refusal bridge.Challenge) (bool, error) {
	asked := parseChallenge(refusal.WWWAuthenticate)
	if refusal.Status == http.StatusForbidden && !asked.wantsMoreScope() {
		return false, nil
	}
	g := &grant{}
	var err error
	// A server that was never signed in to leaves nothing on disk, not even a lock.
	if a.slot.revision() != "" {
		g, err = a.renew(ctx, refusal.Token, func(g *grant) bool {
			return !asked.wantsMoreScope() && (refusal.Attempt == 0 || time.Since(g.Issued) > 10*time.Second)
		})
	} else {
		a.current.Store(g)
	}
	mayBrowse := !refusal.Background && a.config.Browser != nil
	switch {
	case errors.Is(err, errRejected) && mayBrowse:
		a.logf("%v", err)
	case err != nil:
		return false, err
	case g.supersedes(refusal.Token):
		return true, nil
	case asked.wantsMoreScope() && g.AccessToken != "":
		if err := a.wantScopes(ctx, g, asked.scopes); err != nil {
			return false, err
		}
	}
	if !mayBrowse {
		return false, nil
	}
	flight := a.joinSignIn(ctx, refusal.Token, asked)
	select {
	case <-flight.done:
		return flight.err == nil, flight.err
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// wantScopes notes scopes for the next sign-in, which may be a `login` in another process.
func (a *Authorizer) wantScopes(ctx context.Context, g *grant, scopes []string) error {
	if len(union(g.Scopes, scopes)) == len(g.Scopes) {
		return bridge.NeedsSignIn.Errorf("the server wants more access than the sign-in gave, though it asked for %q", strings.Join(g.Scopes, " "))
	}
	_, err := a.update(ctx, func(g *grant) (*grant, error) {
		noted := *g
		noted.Wanted = union(g.Wanted, scopes)
		return &noted, nil
	})
	return err
}

// forgetWanted drops the scopes that were demanded and never granted. An issuer that refuses one
// would refuse every later sign-in, and a server that still wants it will say so again.
func (a *Authorizer) forgetWanted(ctx context.Context) {
	_, _ = a.update(context.WithoutCancel(ctx), func(g *grant) (*grant, error) { // The failed sign-in is the news.
		granted := *g
		granted.Wanted = slices.DeleteFunc(slices.Clone(g.Wanted), func(scope string) bool { return !slices.Contains(g.Scopes, scope) })
		if len(granted.Wanted) == len(g.Wanted) {
			return g, nil
		}
		return &granted, nil
	})
}

// joinSignIn starts a sign-in unless one is under way. It outlives the request that began it,
// as a person can take longer than a client waits.
func (a *Authorizer) joinSignIn(ctx context.Context, refused string, asked challenge) *flight {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.signing == nil {
		started := &flight{done: make(chan struct{})}
		a.signing = started
		go func() {
			started.err = a.signInOnce(context.WithoutCancel(ctx), refused, asked)
			a.mu.Lock()
			a.signing = nil
			a.mu.Unlock()
			close(started.done)
		}()
	}
	return a.signing
}

// Logout asks the authorization server to revoke the tokens, and forgets every sign-in to this
// server. It reports whether there was one.
func (a *Authorizer) Logout(ctx context.Context) (bool, error) {
	if len(a.slot.siblings()) == 0 {
		return false, nil
	}
	unlock, err := a.slot.lock(ctx, storeLock)
	if err != nil {
		return false, err
	}
	defer unlock()
	if g, err := a.slot.load(); err == nil {
		if err := a.revoke(ctx, g); err != nil {
			a.logf("the tokens were not revoked: %v", err)
		}
	}
	a.current.Store(&grant{})
	return true, a.slot.forgetAll()
}

func union(a, b []string) []string {
	joined := slices.Clone(a)
	for _, s := range b {
		if !slices.Contains(joined, s) {
			joined = append(joined, s)
		}
	}
	return joined
}
