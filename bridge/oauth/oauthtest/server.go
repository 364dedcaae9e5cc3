// Package oauthtest is a strict authorization server for tests, with a resource behind it.
package oauthtest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// Every token starts with one of these, so that a test can look for leaks.
const (
	AccessPrefix  = "access-token-"
	RefreshPrefix = "refresh-token-"
)

// ForbiddenScope is granted to nobody.
const ForbiddenScope = "forbidden"

// Settings are what a test can vary.
type Settings struct {
	// Lifetime is an access token's. Zero is an hour.
	Lifetime time.Duration
	// Scope is demanded of every token.
	Scope string
	// Delay slows the authorization and token endpoints, so that processes overlap.
	Delay time.Duration
	// TokenStatus, if set, is all that the token endpoint answers.
	TokenStatus int
	// TokenError, if set, is the code of an error that it answers with instead.
	TokenError string
	// OnToken, if set, is called before the token endpoint answers.
	OnToken func()
	// Deny makes the user say no, and RefuseAll the resource.
	Deny, RefuseAll bool
	// Issuer and Resource replace or add fields of the two metadata documents.
	Issuer, Resource map[string]any
}

// Counts are how often each thing succeeded, or for Tabs was asked for.
type Counts struct {
	Registrations, Tabs, Refreshes, Revocations int
}

// Server issues tokens, and serves a handler at /mcp to those who have one. Its refresh tokens
// rotate, and each works once.
type Server struct {
	*httptest.Server

	mu        sync.Mutex
	settings  Settings
	counts    Counts
	redirects map[string]string // by client
	codes     map[string]url.Values
	access    map[string]token
	refresh   map[string]token
}

type token struct {
	scope   string
	expires time.Time
}

// New starts a Server on loopback.
func New(resource http.Handler) *Server {
	s := &Server{redirects: map[string]string{}, codes: map[string]url.Values{}, access: map[string]token{}, refresh: map[string]token{}}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /.well-known/oauth-protected-resource/mcp": s.resourceMetadata,
		"GET /.well-known/oauth-authorization-server":   s.issuerMetadata,
		"POST /register": s.register, "GET /authorize": s.authorize, "POST /token": s.token, "POST /revoke": s.revoke,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			handle(w, r)
		})
	}
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if s.admit(w, r) {
			resource.ServeHTTP(w, r)
		}
	})
	s.Server = httptest.NewUnstartedServer(mux)
	s.Start() // Only now, as the handlers read s.URL.
	return s
}

// Set replaces the settings.
func (s *Server) Set(settings Settings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings = settings
}

// Counts returns the counts so far.
func (s *Server) Counts() Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts
}

// Expire ends every access token early, and with refreshToo every refresh token.
func (s *Server) Expire(refreshToo bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.access)
	if refreshToo {
		clear(s.refresh)
	}
}

// Visit is a browser whose user agrees at once.
func Visit(page string) error {
	response, err := http.Get(page)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func (s *Server) admit(w http.ResponseWriter, r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	challenge := fmt.Sprintf(`Bearer resource_metadata="%s/.well-known/oauth-protected-resource/mcp"`, s.URL)
	held := s.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	switch {
	case time.Now().After(held.expires) || s.settings.RefuseAll:
		w.Header().Set("WWW-Authenticate", challenge)
		w.WriteHeader(http.StatusUnauthorized)
	case s.settings.Scope != "" && !slices.Contains(strings.Fields(held.scope), s.settings.Scope):
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`%s, error="insufficient_scope", scope=%q`, challenge, s.settings.Scope))
		w.WriteHeader(http.StatusForbidden)
	default:
		return true
	}
	return false
}

func answer(w http.ResponseWriter, status int, body, changes map[string]any) {
	maps.Copy(body, changes)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Server) resourceMetadata(w http.ResponseWriter, _ *http.Request) {
	answer(w, http.StatusOK, map[string]any{
		"resource": s.URL + "/mcp", "authorization_servers": []string{s.URL}, "scopes_supported": []string{"read"},
	}, s.settings.Resource)
}

func (s *Server) issuerMetadata(w http.ResponseWriter, _ *http.Request) {
	answer(w, http.StatusOK, map[string]any{
		"issuer": s.URL, "authorization_endpoint": s.URL + "/authorize", "token_endpoint": s.URL + "/token",
		"registration_endpoint": s.URL + "/register", "revocation_endpoint": s.URL + "/revoke",
		"code_challenge_methods_supported": []string{"S256"},
	}, s.settings.Issuer)
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Redirects []string `json:"redirect_uris"`
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil || len(request.Redirects) != 1 {
		answer(w, http.StatusBadRequest, map[string]any{"error": "invalid_client_metadata"}, nil)
		return
	}
	id := "registered-" + rand.Text()
	s.redirects[id] = request.Redirects[0]
	s.counts.Registrations++
	answer(w, http.StatusCreated, map[string]any{"client_id": id}, nil)
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	time.Sleep(s.settings.Delay)
	s.counts.Tabs++
	query := r.URL.Query()
	if id := query.Get("client_id"); strings.HasPrefix(id, "registered-") && s.redirects[id] != query.Get("redirect_uri") {
		http.Error(w, "unknown client or redirect URI", http.StatusBadRequest)
		return
	}
	back := url.Values{"state": {query.Get("state")}, "iss": {s.URL}}
	if s.settings.Deny {
		back.Set("error", "access_denied")
	} else if slices.Contains(strings.Fields(query.Get("scope")), ForbiddenScope) {
		back.Set("error", "invalid_scope")
	} else {
		back.Set("code", rand.Text())
		s.codes[back.Get("code")] = query
	}
	http.Redirect(w, r, query.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	time.Sleep(s.settings.Delay)
	if s.settings.OnToken != nil {
		s.settings.OnToken()
	}
	if s.settings.TokenStatus != 0 {
		w.WriteHeader(s.settings.TokenStatus)
		return
	}
	if s.settings.TokenError != "" {
		answer(w, http.StatusUnauthorized, map[string]any{"error": s.settings.TokenError}, nil)
		return
	}
	held, valid := s.refresh[r.FormValue("refresh_token")]
	delete(s.refresh, r.FormValue("refresh_token"))
	if valid {
		s.counts.Refreshes++
	} else if asked := s.codes[r.FormValue("code")]; asked != nil {
		delete(s.codes, r.FormValue("code"))
		digest := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		valid = asked.Get("code_challenge") == base64.RawURLEncoding.EncodeToString(digest[:]) && asked.Get("redirect_uri") == r.FormValue("redirect_uri")
		held.scope = asked.Get("scope")
	}
	if !valid || r.FormValue("resource") != s.URL+"/mcp" {
		answer(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant", "error_description": "not valid: " + r.FormValue("refresh_token")}, nil)
		return
	}
	lifetime := s.settings.Lifetime
	if lifetime == 0 {
		lifetime = time.Hour
	}
	held.expires = time.Now().Add(lifetime)
	access, refresh := AccessPrefix+rand.Text(), RefreshPrefix+rand.Text()
	s.access[access], s.refresh[refresh] = held, held
	answer(w, http.StatusOK, map[string]any{"access_token": access, "token_type": "Bearer", "refresh_token": refresh, "expires_in": lifetime.Seconds()}, nil)
}

func (s *Server) revoke(_ http.ResponseWriter, r *http.Request) {
	if _, ok := s.refresh[r.FormValue("token")]; ok {
		delete(s.refresh, r.FormValue("token"))
		s.counts.Revocations++
	}
}
