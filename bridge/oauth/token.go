package oauth

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcpctl/bridge"
)

// grant is one sign-in, with all that a refresh needs. It is never changed once it is shared.
type grant struct {
	Issuer        string `json:"issuer"`
	TokenURL      string `json:"token_url"`
	RevocationURL string `json:"revocation_url,omitempty"`
	Resource      string `json:"resource"`
	Client        client `json:"client"`
	// Port is the one in the redirect URI that the client was used with.
	Port int `json:"port"`
	// Scopes were asked for. Wanted are those that the server has demanded since.
	Scopes []string `json:"scopes,omitempty"`
	Wanted []string `json:"wanted,omitempty"`

	AccessToken  string    `json:"access_token,omitempty"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	SignedIn     time.Time `json:"signed_in"`
	Issued       time.Time `json:"issued"`
	Expires      time.Time `json:"expires,omitzero"`
}

// due reports whether the access token has expired or soon will.
func (g *grant) due() bool {
	return !g.Expires.IsZero() && time.Until(g.Expires) < min(30*time.Second, g.Expires.Sub(g.Issued)/10)
}

func (g *grant) supersedes(token string) bool { return g.AccessToken != "" && g.AccessToken != token }

var (
	// errRejected marks a token endpoint's no, as opposed to its being out of order.
	errRejected = errors.New("the authorization server gave no token")
	// errSpent is the one no that is about the token. Another may be about a client secret, or a firewall's.
	errSpent = fmt.Errorf("%w", errRejected)
)

// post sends form to an endpoint of g's issuer as g's client.
func (a *Authorizer) post(ctx context.Context, g *grant, what, endpoint string, form url.Values) (reply, error) {
	to, err := a.web.secure(what, endpoint)
	if err != nil {
		return reply{}, err
	}
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	switch secret := cmp.Or(g.Client.Secret, a.config.ClientSecret); g.Client.AuthMethod {
	case authBasic:
		pair := url.QueryEscape(g.Client.ID) + ":" + url.QueryEscape(secret)
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
	case authPost:
		form.Set("client_secret", secret)
		fallthrough
	default:
		form.Set("client_id", g.Client.ID)
	}
	return a.web.send(ctx, http.MethodPost, to, header, form.Encode())
}

// exchange returns g with the tokens that form earns.
func (a *Authorizer) exchange(ctx context.Context, g grant, form url.Values) (*grant, error) {
	form.Set("resource", g.Resource)
	// Round(0) drops the monotonic clock, which stands still while a laptop sleeps.
	asked := time.Now().Round(0)
	got, err := a.post(ctx, &g, "token endpoint", g.TokenURL, form)
	if err != nil {
		return nil, err
	}
	var answer struct {
		AccessToken  string      `json:"access_token"`
		RefreshToken string      `json:"refresh_token"`
		ExpiresIn    json.Number `json:"expires_in"` // a string at some servers
		refusal
	}
	unreadable := json.Unmarshal(got.body, &answer)
	why := answer.describe(got.status, g.RefreshToken, g.Client.Secret, a.config.ClientSecret, form.Get("code"), form.Get("code_verifier"))
	switch {
	case got.temporary() || answer.Code == "temporarily_unavailable" || answer.Code == "server_error":
		return nil, bridge.Unreachable.Errorf("the authorization server is out of order: %s", why)
	case answer.Code == "invalid_grant":
		return nil, SignInFailed.Errorf("%w: %s", errSpent, why)
	case answer.Code != "" || got.status == http.StatusBadRequest || got.status == http.StatusUnauthorized:
		return nil, SignInFailed.Errorf("%w: %s", errRejected, why)
	case !got.ok() || unreadable != nil || answer.AccessToken == "" || strings.ContainsFunc(answer.AccessToken, func(r rune) bool { return r < ' ' || r > '~' }):
		return nil, SignInFailed.Errorf("the authorization server's answer (HTTP %d) holds no usable token", got.status)
	}
	g.AccessToken, g.RefreshToken = answer.AccessToken, cmp.Or(answer.RefreshToken, g.RefreshToken)
	g.Issued, g.Expires = asked, time.Time{}
	if seconds, _ := answer.ExpiresIn.Float64(); seconds > 0 && seconds < 1e9 {
		g.Expires = asked.Add(time.Duration(seconds * float64(time.Second)))
	}
	return &g, nil
}

// refresh returns g with new tokens, or without its refresh token if that is no longer good.
func (a *Authorizer) refresh(ctx context.Context, g *grant) (*grant, error) {
	renewed, err := a.exchange(ctx, *g, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}})
	switch {
	case errors.Is(err, errSpent):
		a.logf("the sign-in has ended: %v", err)
		ended := *g
		ended.RefreshToken, ended.SignedIn = "", time.Time{}
		return &ended, nil
	case errors.Is(err, errRejected):
		return nil, bridge.NeedsSignIn.Errorf("cannot refresh the sign-in: %w", err)
	default:
		return renewed, err
	}
}

// revoke ends g at its issuer, if the issuer offers that (RFC 7009).
func (a *Authorizer) revoke(ctx context.Context, g *grant) error {
	token := cmp.Or(g.RefreshToken, g.AccessToken)
	if g.RevocationURL == "" || token == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	got, err := a.post(ctx, g, "revocation endpoint", g.RevocationURL, url.Values{"token": {token}})
	if err == nil && !got.ok() {
		return SignInFailed.Errorf("the authorization server answered HTTP %d", got.status)
	}
	return err
}
