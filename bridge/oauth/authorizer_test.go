package oauth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpctl/bridge"
	"mcpctl/bridge/oauth/oauthtest"
	"mcpctl/internal/fault"
	"mcpctl/internal/keyring"
)

type rig struct {
	*testing.T
	server *oauthtest.Server
	config Config
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	server := oauthtest.New(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	return &rig{t, server, Config{ServerURL: server.URL + "/mcp", Store: Store{Dir: filepath.Join(t.TempDir(), "tokens")}, Browser: oauthtest.Visit}}
}

// process is an Authorizer that shares only the store with the others.
func (r *rig) process() *Authorizer {
	a, err := New(r.config)
	r.ok(err)
	return a
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) fails(err error, code fault.Code, text string) {
	r.Helper()
	if err == nil || fault.From(err).Code != code || !strings.Contains(err.Error(), text) {
		r.Fatalf("got %v, want %s with %q", err, code, text)
	}
}

func (r *rig) counted(want oauthtest.Counts) {
	r.Helper()
	if got := r.server.Counts(); got != want {
		r.Fatalf("counts are %+v, want %+v", got, want)
	}
}

func (r *rig) stored() string {
	var all []byte
	for _, path := range r.process().slot.siblings() {
		content, err := os.ReadFile(path)
		r.ok(err)
		all = append(all, content...)
	}
	return string(all)
}

func (r *rig) request(a *Authorizer) error { return r.send(r.Context(), a, false) }

// send does what the bridge does for one request.
func (r *rig) send(ctx context.Context, a *Authorizer, background bool) error {
	for attempt := range 5 {
		token, err := a.Token(ctx)
		if err != nil {
			return err
		}
		request := httptest.NewRequest(http.MethodPost, r.config.ServerURL, nil)
		request.Header.Set("Authorization", "Bearer "+token)
		response := httptest.NewRecorder()
		if r.server.Config.Handler.ServeHTTP(response, request); response.Code == http.StatusOK {
			return nil
		}
		retry, err := a.Challenged(ctx, bridge.Challenge{
			Status: response.Code, WWWAuthenticate: response.Header().Values("WWW-Authenticate"), Token: token, Attempt: attempt, Background: background,
		})
		if err != nil {
			return err
		} else if !retry {
			return bridge.NeedsSignIn.Errorf("HTTP %d", response.Code)
		}
	}
	return errors.New("still refused")
}

// crowd sends three requests at once from each Authorizer.
func (r *rig) crowd(processes []*Authorizer) error {
	failures := make([]error, 3*len(processes))
	var group sync.WaitGroup
	for i := range failures {
		group.Go(func() { failures[i] = r.request(processes[i/3]) })
	}
	group.Wait()
	return errors.Join(failures...)
}

func (r *rig) five() []*Authorizer {
	return []*Authorizer{r.process(), r.process(), r.process(), r.process(), r.process()}
}

func TestCrowdSignsInOnceAndRefreshesOnce(t *testing.T) {
	r := newRig(t)
	r.server.Set(oauthtest.Settings{Delay: 30 * time.Millisecond})
	processes := r.five()
	r.ok(r.crowd(processes))
	r.counted(oauthtest.Counts{Registrations: 1, Tabs: 1})
	r.server.Expire(false)
	r.ok(r.crowd(processes))
	r.counted(oauthtest.Counts{Registrations: 1, Tabs: 1, Refreshes: 1})
}

func TestRefreshesBeforeSendingAnExpiredToken(t *testing.T) {
	r := newRig(t)
	a := r.process()
	r.ok(r.request(a))
	old := *a.current.Load()
	old.Issued, old.Expires = old.Issued.Add(-time.Hour), old.Expires.Add(-time.Hour)
	r.ok(a.slot.save(&old))
	token, err := r.process().Token(t.Context())
	if r.ok(err); token == old.AccessToken || token == "" {
		t.Fatalf("the token is still %q", token)
	}
	r.counted(oauthtest.Counts{Registrations: 1, Tabs: 1, Refreshes: 1})
}

func TestOutageKeepsTheSignIn(t *testing.T) {
	r := newRig(t)
	a := r.process()
	r.ok(r.request(a))
	r.server.Expire(false)
	r.server.Set(oauthtest.Settings{TokenStatus: http.StatusServiceUnavailable})
	r.fails(r.request(a), bridge.Unreachable, "HTTP 503")
	r.server.Set(oauthtest.Settings{})
	r.ok(r.request(a))
	r.counted(oauthtest.Counts{Registrations: 1, Tabs: 1, Refreshes: 1})
}

func TestEndedSignInOpensABrowserOnlyInTheForeground(t *testing.T) {
	r := newRig(t)
	var log bytes.Buffer
	r.config.Log = &log
	a := r.process()
	r.ok(r.request(a))
	r.server.Expire(true)
	r.fails(r.send(t.Context(), a, true), bridge.NeedsSignIn, "HTTP 401")
	r.counted(oauthtest.Counts{Registrations: 1, Tabs: 1})
	r.ok(r.request(a))
	r.counted(oauthtest.Counts{Registrations: 2, Tabs: 2})
	if !strings.Contains(log.String(), "invalid_grant: not valid: ***") || strings.Contains(log.String(), oauthtest.RefreshPrefix) {
		t.Fatalf("the log is %q", &log)
	}
}

func TestNoFloodOfTabs(t *testing.T) {
	for name, settings := range map[string]oauthtest.Settings{"user says no": {Deny: true}, "token never works": {RefuseAll: true}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.server.Set(settings)
			if r.crowd(r.five()) == nil || r.request(r.process()) == nil {
				t.Fatal("a request succeeded")
			}
			if tabs := r.server.Counts().Tabs; tabs != 1 {
				t.Fatalf("%d tabs were opened", tabs)
			}
		})
	}
}

func TestSignInOutlivesItsRequest(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	pages := make(chan string, 2)
	r.config.Browser = func(page string) error { pages <- page; cancel(); return nil }
	a := r.process()
	if err := r.send(ctx, a, false); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	r.ok(oauthtest.Visit(<-pages))
	r.ok(r.request(a))
	r.counted(oauthtest.Counts{Registrations: 1, Tabs: 1})
}

func TestLoginReleasesAWaitingBridge(t *testing.T) {
	r := newRig(t)
	login := r.process()
	r.config.Browser = func(string) error { return login.Login(t.Context(), nil, nil) } // The bridge's own tab is ignored.
	r.ok(r.request(r.process()))
	r.counted(oauthtest.Counts{Registrations: 2, Tabs: 1})
}

func TestStepUp(t *testing.T) {
	r := newRig(t)
	a := r.process()
	r.ok(r.request(a))
	r.server.Set(oauthtest.Settings{Scope: "write"})
	r.ok(r.request(a))
	r.counted(oauthtest.Counts{Registrations: 1, Tabs: 2})

	// Without a browser, the next login asks for what the server demanded.
	r.server.Set(oauthtest.Settings{Scope: "admin"})
	r.config.Browser = nil
	headless := r.process()
	r.fails(r.request(headless), bridge.NeedsSignIn, "HTTP 403")
	r.ok(a.Login(t.Context(), nil, nil))
	r.ok(r.request(headless))
	if got := strings.Join(headless.current.Load().Scopes, " "); got != "read write admin" {
		t.Fatalf("the scopes are %q", got)
	}
}

func TestRefusedScopeDoesNotBlockLaterLogins(t *testing.T) {
	r := newRig(t)
	a := r.process()
	r.ok(r.request(a))
	r.server.Set(oauthtest.Settings{Scope: oauthtest.ForbiddenScope})
	r.fails(r.request(a), bridge.NeedsSignIn, `refused for the scopes "read forbidden"`)
	r.ok(r.process().Login(t.Context(), nil, nil))
}

func TestRefusalOfTheClientKeepsTheRefreshToken(t *testing.T) {
	r := newRig(t)
	r.ok(r.request(r.process()))
	r.server.Expire(false)
	r.server.Set(oauthtest.Settings{TokenError: "invalid_client"})
	r.config.Browser = nil
	r.fails(r.request(r.process()), bridge.NeedsSignIn, "invalid_client")
	r.server.Set(oauthtest.Settings{})
	r.ok(r.request(r.process()))
	r.counted(oauthtest.Counts{Registrations: 1, Tabs: 1, Refreshes: 1})
}

// Not every issuer calls a dead refresh token invalid_grant.
func TestAnyRefusedRefreshLeadsToASignIn(t *testing.T) {
	r := newRig(t)
	r.ok(r.request(r.process()))
	old, err := r.process().slot.load()
	r.ok(err)
	old.SignedIn = old.SignedIn.Add(-time.Hour)
	r.ok(r.process().slot.save(old))
	r.server.Expire(true)
	r.server.Set(oauthtest.Settings{TokenError: "bad_refresh_token"})
	r.config.Browser = func(page string) error {
		r.server.Set(oauthtest.Settings{})
		return oauthtest.Visit(page)
	}
	r.ok(r.request(r.process()))
	r.counted(oauthtest.Counts{Registrations: 2, Tabs: 2})
}

func TestSecretInTheURLIsNotLogged(t *testing.T) {
	r := newRig(t)
	var log bytes.Buffer
	secret := url.QueryEscape("/mcp")
	r.config.Log, r.config.Conceal = &log, strings.NewReplacer(secret, "***").Replace
	r.config.Browser = func(page string) error {
		stranger, _, _ := strings.Cut(page, "?")
		if err := oauthtest.Visit(stranger); err != nil || r.server.Counts().Tabs != 0 || strings.Contains(page, secret) {
			t.Errorf("%s gives the page away (%v)", page, err)
		}
		return oauthtest.Visit(page)
	}
	r.ok(r.request(r.process()))
	if !strings.Contains(log.String(), "/start?state=") || strings.Contains(log.String(), secret) {
		t.Fatalf("the log is %q", &log)
	}
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

func TestLoginByPastingWhileThePortIsBusy(t *testing.T) {
	r := newRig(t)
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	r.ok(err)
	defer busy.Close()
	r.config.ClientID, r.config.CallbackPort = "mine", busy.Addr().(*net.TCPAddr).Port
	r.fails(r.request(r.process()), SignInFailed, "callback port")

	paste, keyboard := io.Pipe()
	r.config.Browser = nil
	r.config.Log = writerFunc(func(line []byte) {
		if _, page, ok := strings.Cut(string(line), "\n\n  "); ok {
			response := httptest.NewRecorder()
			r.server.Config.Handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, strings.TrimSpace(page), nil))
			go fmt.Fprintf(keyboard, "http://localhost/callback?state=other&code=x\n %s\r\n", response.Header().Get("Location"))
		}
	})
	r.ok(r.process().Login(t.Context(), nil, paste))
	r.ok(r.request(r.process()))
	r.config.Log = nil
	r.fails(r.process().Login(t.Context(), nil, strings.NewReader("")), bridge.NeedsSignIn, "input ended")
}

func TestCallbackIgnoresAnotherState(t *testing.T) {
	r := newRig(t)
	r.config.Browser = func(page string) error {
		parsed, _ := url.Parse(page)
		return errors.Join(oauthtest.Visit(parsed.Query().Get("redirect_uri")+"?state=forged&error=access_denied"), oauthtest.Visit(page))
	}
	r.ok(r.request(r.process()))
}

func TestBadMetadataOpensNoBrowser(t *testing.T) {
	type fields = map[string]any
	for text, settings := range map[string]oauthtest.Settings{
		"PKCE":                   {Issuer: fields{"code_challenge_methods_supported": []string{"plain"}}},
		"calls itself":           {Issuer: fields{"issuer": "https://other.invalid"}},
		"authorization endpoint": {Issuer: fields{"authorization_endpoint": "file:///nothing"}},
		"does not register":      {Issuer: fields{"registration_endpoint": ""}},
		"another server":         {Resource: fields{"resource": "https://other.invalid/mcp"}},
	} {
		t.Run(text, func(t *testing.T) {
			r := newRig(t)
			r.server.Set(settings)
			r.config.Browser = func(page string) error { t.Errorf("opened %s", page); return errors.ErrUnsupported }
			r.fails(r.request(r.process()), SignInFailed, text)
		})
	}
}

func TestConfiguredClientStaysWithItsIssuer(t *testing.T) {
	r := newRig(t)
	r.config.ClientID, r.config.ClientSecret = "mine", "client-secret"
	r.ok(r.request(r.process()))
	if strings.Contains(r.stored(), "client-secret") {
		t.Fatal("the configured secret was stored")
	}
	other := oauthtest.New(nil)
	defer other.Close()
	r.server.Expire(true)
	r.server.Set(oauthtest.Settings{Resource: map[string]any{"authorization_servers": []string{other.URL}}})
	r.fails(r.request(r.process()), SignInFailed, "belongs to")
}

func TestCredentialsFollowNoRedirectElsewhere(t *testing.T) {
	r := newRig(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if request.Method != http.MethodGet || request.Header.Get("X-Key") != "" {
			t.Errorf("another origin got %s %v", request.Method, request.Header)
		}
	}))
	defer elsewhere.Close()
	origin := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer origin.Close()
	to, _ := url.Parse(origin.URL)
	w := &web{server: to, headers: http.Header{"X-Key": {"key"}}}
	for method, want := range map[string]int{http.MethodGet: http.StatusOK, http.MethodPost: http.StatusTemporaryRedirect} {
		got, err := w.send(t.Context(), method, to, nil, "")
		if r.ok(err); got.status != want {
			t.Errorf("%s: status %d", method, got.status)
		}
	}
}

type fullKeyring struct{ *keyring.Memory }

func (fullKeyring) Set(string, string) error { return errors.New("too big") }

func TestKeyringAndLogout(t *testing.T) {
	r := newRig(t)
	ring := &keyring.Memory{}
	r.config.Store.Keyring = ring
	r.ok(r.request(r.process()))
	r.ok(r.request(r.process()))
	file, err := parseRecord("file", []byte(r.stored()))
	r.ok(err)
	if item, _ := ring.Get(file.KeyringItem); file.Grant != nil || !strings.Contains(item, oauthtest.RefreshPrefix) {
		t.Fatalf("the file holds %s, and the keyring %s", r.stored(), item)
	}
	for _, want := range []bool{true, false} {
		found, err := r.process().Logout(t.Context())
		if r.ok(err); found != want {
			t.Fatalf("found is %v", found)
		}
	}
	if _, err := ring.Get(file.KeyringItem); err == nil || r.stored() != "" {
		t.Fatal("tokens are left")
	}
	r.counted(oauthtest.Counts{Registrations: 1, Tabs: 1, Revocations: 1})

	r.config.Store.Keyring = fullKeyring{ring}
	a := r.process()
	r.ok(r.request(a))
	info, err := os.Stat(a.slot.path(".json"))
	if r.ok(err); !strings.Contains(r.stored(), oauthtest.AccessPrefix) || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Fatalf("the file has mode %v and holds %s", info.Mode(), r.stored())
	}
}

func TestUnreadableStoreIsNotOverwritten(t *testing.T) {
	r := newRig(t)
	r.ok(r.request(r.process()))
	for content, text := range map[string]string{`{"format_version":2,"grant":[]}`: "format 2", `{"format_ver`: "damaged"} {
		r.ok(os.WriteFile(r.process().slot.path(".json"), []byte(content), 0o600))
		if r.fails(r.request(r.process()), TokensInvalid, text); r.stored() != content {
			t.Fatal("the file changed")
		}
	}
	_, err := r.process().Logout(t.Context())
	r.ok(err)
	r.ok(r.request(r.process()))
}
