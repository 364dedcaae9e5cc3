package oauth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"mcpctl/bridge"
	"mcpctl/internal/safefile"
)

const (
	signInLimit = 5 * time.Minute
	// pause is how long no new tab opens after one that did not help.
	pause = time.Minute
)

// errSuperseded ends a sign-in that another process has made needless.
var errSuperseded = errors.New("signed in elsewhere")

// Login signs in anew, whatever is stored. wwwAuthenticate is from the server's refusal, if it
// gave one. If paste is not nil, the user may answer with the URL that the browser ended on.
func (a *Authorizer) Login(ctx context.Context, wwwAuthenticate []string, paste io.Reader) error {
	ctx, cancel := context.WithTimeoutCause(ctx, signInLimit, errTooSlow())
	defer cancel()
	old, err := a.reload()
	if err != nil {
		return err
	}
	asked := parseChallenge(wwwAuthenticate)
	resource, issuer, err := a.discover(ctx, asked, old.Issuer)
	if err != nil {
		return err
	}
	return a.signIn(ctx, attempt{old: old, asked: asked, resource: resource, issuer: issuer, paste: paste, attended: true})
}

func errTooSlow() error {
	return bridge.NeedsSignIn.Errorf("nobody signed in within %s", signInLimit)
}

// signInOnce signs in unless another process does so first.
func (a *Authorizer) signInOnce(ctx context.Context, refused string, asked challenge) error {
	ctx, cancel := context.WithTimeoutCause(ctx, signInLimit, errTooSlow())
	defer cancel()
	resource, issuer, err := a.discover(ctx, asked, a.current.Load().Issuer)
	if err != nil {
		return err
	}
	ctx, supersede := context.WithCancelCause(ctx)
	defer supersede(nil)
	go a.watchStore(ctx, refused, supersede)

	err = a.signInAlone(ctx, refused, attempt{asked: asked, resource: resource, issuer: issuer})
	if cause := context.Cause(ctx); errors.Is(cause, errSuperseded) {
		return nil
	} else if err != nil && cause != nil {
		return cause
	}
	return err
}

// watchStore notices a token from `mcpctl login`, which does not queue behind an open tab.
func (a *Authorizer) watchStore(ctx context.Context, refused string, supersede context.CancelCauseFunc) {
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for seen := ""; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if revision := a.slot.revision(); revision != seen {
			seen = revision
			if g, err := a.slot.load(); err == nil && g.supersedes(refused) {
				a.current.Store(g)
				supersede(errSuperseded)
			}
		}
	}
}

func (a *Authorizer) signInAlone(ctx context.Context, refused string, try attempt) error {
	unlock, err := a.slot.lock(ctx, signInLock)
	if err != nil {
		return err
	}
	defer unlock()
	if try.old, err = a.reload(); err != nil || try.old.supersedes(refused) {
		return err
	}
	if old := try.old; time.Since(old.SignedIn) < pause && old.Issuer == try.issuer.Issuer && !old.due() && !try.asked.wantsMoreScope() {
		return bridge.NeedsSignIn.Errorf("the server refuses the token of a sign-in that has just succeeded")
	}
	mark := a.slot.path(failedMark)
	if info, err := os.Stat(mark); err == nil && time.Since(info.ModTime()).Abs() < pause {
		return bridge.NeedsSignIn.Errorf("the last sign-in was not completed")
	}
	if err = a.signIn(ctx, try); err != nil && !errors.Is(err, errNoBrowser) && !errors.Is(context.Cause(ctx), errSuperseded) {
		_ = safefile.Write(mark, nil, safefile.Private) // Without it there is one tab more.
	}
	return err
}

// attempt is what one run of the authorization code flow starts from.
type attempt struct {
	old      *grant
	asked    challenge
	resource *resourceMetadata
	issuer   *issuerMetadata
	paste    io.Reader
	// attended means that a person reads the log, and can open the page if no browser does.
	attended bool
}

func (a *Authorizer) scopes(try attempt) []string {
	scopes := a.config.Scopes
	if len(scopes) == 0 {
		if scopes = try.asked.scopes; len(scopes) == 0 {
			scopes = try.resource.Scopes
		}
		// Alone, offline_access would replace the issuer's default scopes.
		if len(scopes) > 0 && slices.Contains(try.issuer.Scopes, "offline_access") {
			scopes = union(scopes, []string{"offline_access"})
		}
	}
	if try.old.Issuer == try.issuer.Issuer && len(try.old.Wanted) > 0 {
		return union(union(try.old.Scopes, try.old.Wanted), scopes)
	}
	return scopes
}

func (a *Authorizer) signIn(ctx context.Context, try attempt) error {
	old, issuer := try.old, try.issuer
	sameIssuer := old.Issuer == issuer.Issuer
	if a.config.ClientID != "" && old.Issuer != "" && !sameIssuer {
		return SignInFailed.Errorf("the configured client belongs to %q, but the server now names %q", clip(old.Issuer), clip(issuer.Issuer)).
			WithHint("if that is right, run mcpctl logout for this server and sign in again")
	}
	page, err := a.web.secure("authorization endpoint", issuer.AuthorizationURL)
	if err != nil {
		return err
	}
	if _, err := a.web.secure("token endpoint", issuer.TokenURL); err != nil {
		return err
	}
	// An issuer that has forgotten a client shows an error page and never calls back. So a client
	// is used again only while its token is known to work, and its redirect URI is free.
	reusePort := 0
	if sameIssuer && try.asked.wantsMoreScope() {
		reusePort = old.Port
	}
	back, err := listen(a.config.CallbackPort, reusePort)
	if err != nil && try.paste == nil {
		return err
	}
	defer back.close()

	g := grant{
		Issuer: issuer.Issuer, TokenURL: issuer.TokenURL, RevocationURL: issuer.RevocationURL,
		Resource: try.resource.Resource, Client: old.Client, Port: back.port, Scopes: a.scopes(try),
	}
	if sameIssuer {
		g.Wanted = old.Wanted
	}
	if back.port != reusePort {
		if g.Client, err = a.identify(ctx, issuer, back.redirect); err != nil {
			return err
		}
	}
	verifier := rand.Text() + rand.Text()
	answer, err := a.await(ctx, try, back, authorizationURL(page, &g, back, verifier))
	if err == nil {
		err = a.redeem(ctx, g, issuer, answer, back.redirect, verifier)
		back.conclude(err)
	}
	if err != nil && len(g.Wanted) > 0 && !errors.Is(err, errNoBrowser) {
		a.forgetWanted(ctx)
	}
	return err
}

func authorizationURL(page *url.URL, g *grant, back *callback, verifier string) string {
	digest := sha256.Sum256([]byte(verifier))
	query := page.Query()
	query.Set("response_type", "code")
	query.Set("client_id", g.Client.ID)
	query.Set("redirect_uri", back.redirect)
	query.Set("state", back.state)
	query.Set("code_challenge", base64.RawURLEncoding.EncodeToString(digest[:]))
	query.Set("code_challenge_method", "S256")
	query.Set("resource", g.Resource)
	if len(g.Scopes) > 0 {
		query.Set("scope", strings.Join(g.Scopes, " "))
	}
	if slices.Contains(g.Scopes, "offline_access") && slices.Contains(g.Scopes, "openid") {
		query.Set("prompt", "consent") // OpenID Connect ignores offline_access without it.
	}
	page.RawQuery = query.Encode()
	return page.String()
}

// redeem checks the authorization response (RFC 9207) and stores the tokens that it earns.
func (a *Authorizer) redeem(ctx context.Context, g grant, issuer *issuerMetadata, answer url.Values, redirect, verifier string) error {
	switch {
	case answer.Has("iss") && answer.Get("iss") != issuer.Issuer, !answer.Has("iss") && issuer.SendsIssuer:
		// Nothing else in such an answer is to be believed, or shown.
		return SignInFailed.Errorf("the answer to the sign-in does not come from %q", clip(issuer.Issuer))
	case answer.Get("error") == "invalid_scope":
		return bridge.NeedsSignIn.Errorf("the sign-in was refused for the scopes %q", clip(strings.Join(g.Scopes, " ")))
	case answer.Has("error"):
		return bridge.NeedsSignIn.Errorf("the sign-in was refused: %s", refusal{answer.Get("error"), answer.Get("error_description")}.describe(0))
	case answer.Get("code") == "":
		return SignInFailed.Errorf("the answer to the sign-in holds no code")
	}
	g.SignedIn = time.Now().Round(0)
	granted, err := a.exchange(ctx, g, url.Values{
		"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "redirect_uri": {redirect}, "code_verifier": {verifier},
	})
	if err == nil {
		_, err = a.update(ctx, func(*grant) (*grant, error) { return granted, nil })
		_ = os.Remove(a.slot.path(failedMark))
	}
	return err
}
