package main

import (
	"crypto/tls"
	"log/slog"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"mcpctl/internal/buildinfo"
	"mcpctl/internal/fault"
	"mcpctl/internal/recall"
	"mcpctl/internal/recall/server"
)

type serveCommand struct {
	Listen   string     `default:"${address}" env:"MCPCTL_RECALL_LISTEN" placeholder:"ADDR" help:"Where to listen (default: ${address})."`
	TLSCert  *string    `name:"tls-cert" and:"tls" placeholder:"FILE" help:"A PEM certificate chain, to serve HTTPS."`
	TLSKey   *string    `name:"tls-key" and:"tls" placeholder:"FILE" help:"The certificate's private key."`
	Origin   []string   `placeholder:"ORIGIN" help:"A web origin that may call. Repeat it for more."`
	Rate     uint32     `default:"6000" help:"Requests a minute for each key on each replica; 0 for no limit."`
	Timeout  duration   `default:"30s" help:"How long a client may take to send a request, and the server to work on it."`
	URL      string     `name:"url" env:"MCPCTL_RECALL_URL" help:"Where clients reach this server, for the answers of POST /v1/keys."`
	LogLevel slog.Level `default:"info" help:"One of info, warn and error. Requests are logged at info."`
}

func (c *serveCommand) Run(a *app) error {
	options, err := c.options()
	if err != nil {
		return err
	}
	var certificate *tls.Certificate
	if c.TLSCert != nil && c.TLSKey != nil {
		pair, err := tls.LoadX509KeyPair(*c.TLSCert, *c.TLSKey)
		if err != nil {
			return fault.Usage.Errorf("cannot use --tls-cert and --tls-key: %w", err)
		}
		certificate = &pair
	}
	a.stopOnSignal()
	if err := a.open(orCreate); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fault.Usage.Errorf("%w", err).WithHint("give --listen a host and a free port, like 127.0.0.1:8080")
	}
	defer runtime.KeepAlive(collectLessOften())

	log := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: c.LogLevel}))
	scheme := "https://"
	if certificate == nil {
		scheme = "http://"
		if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			log.Warn("keys cross the network in the clear unless a proxy in front adds TLS")
		}
	}
	log.Info("listening", "url", scheme+listener.Addr().String(), "version", options.Version)
	return server.New(recall.NewService(a.store, log), log, options).Serve(a.ctx, listener, certificate)
}

func (c *serveCommand) options() (options server.Options, err error) {
	options = server.Options{Rate: int(c.Rate), Timeout: time.Duration(c.Timeout), Version: buildinfo.Read().Version}
	if c.Listen == "" {
		// Go would listen on every interface.
		return options, fault.Usage.Errorf("--listen is empty")
	}
	for _, given := range c.Origin {
		origin, err := server.ParseOrigin(given)
		if err != nil {
			return options, err
		}
		options.Origins = append(options.Origins, origin)
	}
	if c.URL != "" {
		options.URL, err = server.ParseURL(c.URL)
	}
	return options, err
}

// collectLessOften returns memory to keep and never touch. The live heap is a few megabytes
// and the SDK allocates much for each call, so the collector would otherwise run every few calls.
func collectLessOften() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	debug.SetGCPercent(200)
	return make([]byte, 24<<20)
}
