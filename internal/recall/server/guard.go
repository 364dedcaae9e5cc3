package server

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"mcpctl/internal/fault"
	"mcpctl/internal/recall"
)

// route is a path that needs a key.
type route struct {
	method, path string
	scope        recall.Scope
	action       recall.Action
	handle       handler
}

// handler answers a request that passed the guards, or returns an error to answer with.
type handler func(w http.ResponseWriter, r *request) error

type request struct {
	*http.Request
	caller recall.Caller
	action recall.Action
	body   []byte
	// work ends when the client goes or time is up. The answer can still be sent after that.
	work context.Context
}

func (s *Server) guard(route route) http.Handler {
	via := "rest"
	if route.path == MCPPath {
		via = "mcp"
	}
	return http.HandlerFunc(func(plain http.ResponseWriter, raw *http.Request) {
		start := time.Now()
		w := &statusWriter{ResponseWriter: plain, status: http.StatusOK}
		r := &request{Request: raw, caller: recall.Caller{Via: via, Address: raw.RemoteAddr}, action: route.action}
		if err := s.answer(w, r, route); err != nil {
			s.fail(w, err)
		}
		s.log.LogAttrs(r.Context(), slog.LevelInfo, "request",
			slog.String("method", r.Method), slog.String("route", route.path), slog.Int("status", w.status),
			slog.String("key", r.caller.KeyID()), slog.String("address", r.RemoteAddr), slog.Int64("micros", time.Since(start).Microseconds()))
	})
}

func (s *Server) answer(w http.ResponseWriter, r *request, route route) error {
	if err := s.allowOrigin(w, r); err != nil {
		return s.refuse(r, err)
	}
	if r.Method == http.MethodOptions && r.Header.Get("Origin") != "" && r.Header.Get("Access-Control-Request-Method") != "" {
		w.Header().Set("Access-Control-Allow-Methods", route.method)
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, X-Api-Key, Mcp-Protocol-Version, Mcp-Method, Mcp-Name, Mcp-Session-Id")
		w.Header().Set("Access-Control-Max-Age", "600")
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	if r.Method != route.method {
		// Not audited: every older MCP client tries GET once.
		w.Header().Set("Allow", route.method)
		return recall.WrongMethod.Errorf("this route takes only %s", route.method)
	}
	if err := s.admit(w, r, route.scope); err != nil {
		return s.refuse(r, err)
	}
	ctx, cancel := context.WithTimeout(r.Context(), s.Timeout)
	defer cancel()
	r.work = ctx
	return route.handle(w, r)
}

func (s *Server) allowOrigin(w http.ResponseWriter, r *request) error {
	w.Header().Set("Vary", "Origin")
	origin := r.Header.Get("Origin")
	if origin == "" {
		return nil
	}
	if !slices.Contains(s.Origins, origin) {
		return recall.Forbidden.Errorf("this origin is not allowed").WithHint("name it in serve --origin")
	}
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After")
	return nil
}

// admit checks the key, its rate and its scope, and only then reads the body.
func (s *Server) admit(w http.ResponseWriter, r *request, scope recall.Scope) (err error) {
	const challenge = `Bearer realm="mcpctl-recall"`
	ctx, cancel := context.WithTimeout(r.Context(), s.Timeout)
	defer cancel()
	secret := secretOf(r.Header)
	if r.caller, err = s.service.Authenticate(ctx, r.caller, secret); err != nil {
		if secret == "" {
			w.Header().Set("WWW-Authenticate", challenge)
		} else if fault.From(err).Code == recall.Unauthorized {
			w.Header().Set("WWW-Authenticate", challenge+`, error="invalid_token"`)
		}
		return err
	}
	if err := s.charge(w, r, 1); err != nil {
		return err
	}
	if err := r.caller.Need(scope); err != nil {
		w.Header().Set("WWW-Authenticate", challenge+`, error="insufficient_scope", scope="`+string(scope)+`"`)
		return err
	}
	r.body, err = readBody(w, r.Request)
	return err
}

func secretOf(header http.Header) string {
	if scheme, secret, _ := strings.Cut(header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return header.Get("X-Api-Key")
}

// readBody leaves r.Body in place. Otherwise net/http, before it sends a refusal, would wait
// for a body that the client is holding back for "100 Continue".
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	tooLarge := func() error { return recall.TooLarge.Errorf("the body is larger than %d MiB", MaxBody>>20) }
	if r.ContentLength > MaxBody {
		return nil, tooLarge()
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxBody))
	_, overflowed := errors.AsType[*http.MaxBytesError](err)
	switch {
	case overflowed:
		return nil, tooLarge()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, recall.TooSlow.Errorf("the body did not arrive in time")
	case err != nil:
		return nil, recall.Invalid.Errorf("the body was cut short")
	case !utf8.Valid(body):
		return nil, recall.Invalid.Errorf("the body is not UTF-8")
	}
	return body, nil
}

// charge counts calls against the caller's rate.
func (s *Server) charge(w http.ResponseWriter, r *request, calls int) error {
	wait := s.requests.take(r.caller.KeyID(), calls)
	if wait == 0 {
		return nil
	}
	seconds := int(math.Ceil(wait.Seconds()))
	w.Header().Set("Retry-After", strconv.Itoa(seconds))
	return recall.RateLimited.Errorf("this key may make %d requests a minute", s.Rate).WithHint("try again in %d s", seconds)
}

// auditedRefusalsPerMinute is for each key and code, so that a flood, which needs no key, can
// neither fill the database nor hide other refusals. The request log still has every one.
const auditedRefusalsPerMinute = 600

// refuse audits a refusal that the Service will not see, and returns it.
func (s *Server) refuse(r *request, err error) error {
	if s.refusals.take(r.caller.KeyID()+" "+string(fault.From(err).Code), 1) == 0 {
		// Not the request's context, which ends when reading its body times out.
		ctx, cancel := context.WithTimeout(context.Background(), s.Timeout)
		defer cancel()
		s.service.Refuse(ctx, r.caller, r.action, err)
	}
	return err
}

// statusWriter notes the status for the log.
type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
