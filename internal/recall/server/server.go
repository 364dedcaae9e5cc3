// Package server puts a recall.Service on HTTP: MCP and REST behind one set of guards.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"mcpctl/internal/recall"
)

// MaxBody is the most bytes in a request.
const MaxBody = 4 << 20

// Options configure a Server. The zero value is safe.
type Options struct {
	// Origins are the web pages that may call, each as ParseOrigin returns it.
	Origins []string
	// Rate is how many requests a key may make in a minute. Zero sets no limit.
	Rate int
	// Timeout bounds each of receiving a request, working on it and sending the answer.
	Timeout time.Duration
	// URL is where clients reach the server. Without it, a request's Host is taken.
	URL     string
	Version string
}

// Server is an http.Handler.
type Server struct {
	Options
	service  *recall.Service
	log      *slog.Logger
	mux      *http.ServeMux
	requests *limiter
	refusals *limiter
}

// New returns a Server.
func New(service *recall.Service, log *slog.Logger, options Options) *Server {
	options.Timeout = cmp.Or(options.Timeout, 30*time.Second)
	s := &Server{
		Options: options, service: service, log: log, mux: http.NewServeMux(),
		requests: newLimiter(options.Rate), refusals: newLimiter(auditedRefusalsPerMinute),
	}
	for _, r := range []route{
		{http.MethodPost, MCPPath, recall.Read, recall.ActionMCP, s.mcpHandler()},
		{http.MethodPost, "/v1/search", recall.Read, recall.ActionSearch, s.read(searchTool)},
		{http.MethodPost, "/v1/context", recall.Read, recall.ActionContext, s.read(contextTool)},
		{http.MethodPost, "/v1/recent", recall.Read, recall.ActionRecent, s.read(recentTool)},
		{http.MethodGet, "/v1/projects", recall.Read, recall.ActionProjects, s.projects},
		{http.MethodPost, MemoriesPath, recall.Write, recall.ActionRemember, s.remember},
		{http.MethodDelete, MemoriesPath + "/{id}", recall.Write, recall.ActionDelete, s.delete},
		{http.MethodPost, "/v1/keys", recall.Write, recall.ActionCreateKey, s.issueKey},
	} {
		s.mux.Handle(r.path, s.guard(r))
	}
	s.mux.HandleFunc("GET /healthz", s.health)
	s.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		s.fail(w, recall.NotFound.Errorf("there is no such route").WithHint("MCP is at %s", MCPPath))
	})
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	s.mux.ServeHTTP(w, r)
}

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
	defer cancel()
	if err := s.service.Ping(ctx); err != nil {
		s.fail(w, err)
		return
	}
	reply(w, http.StatusOK, map[string]string{"status": "ok"})
}

// Serve answers on listener, with TLS if given a certificate, until ctx ends. It then lets
// the requests under way finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener, certificate *tls.Certificate) error {
	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: min(s.Timeout, 10*time.Second),
		ReadTimeout:       s.Timeout,
		WriteTimeout:      3 * s.Timeout,
		// Longer than load balancers keep an idle connection, or they would reuse a closed one.
		IdleTimeout:    4 * s.Timeout,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	stopped := make(chan error, 1)
	go func() {
		if certificate == nil {
			stopped <- server.Serve(listener)
			return
		}
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12}
		stopped <- server.ServeTLS(listener, "", "")
	}()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	s.log.Info("shutting down")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Timeout)
	defer cancel()
	err := server.Shutdown(grace)
	if errors.Is(err, context.DeadlineExceeded) {
		s.log.Warn("closing connections that did not finish")
		return server.Close()
	}
	return err
}
