//go:build e2e

package bridge

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcpctl/bridge/bridgetest"
	"mcpctl/internal/testenv"
)

// inside is a name that only the test's proxy knows.
const inside = "mcp.localhost"

// network is a server behind a proxy that wants a password, with a certificate of its own making.
type network struct {
	proxy, certificates string
	// plain and secure are the server's own addresses.
	plain, secure string
	proxied       atomic.Int32
}

func newNetwork(t *testing.T, flavor bridgetest.Flavor) *network {
	server, err := url.Parse(bridgetest.NewServer(t, flavor).URL)
	must(t, err)
	n := &network{plain: server.Host, certificates: filepath.Join(t.TempDir(), "ca.pem")}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: n.plain})

	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/downgrade" {
			http.Redirect(w, r, "http://"+n.plain+"/mcp", http.StatusTemporaryRedirect)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	front.TLS = &tls.Config{Certificates: []tls.Certificate{selfSigned(t, n.certificates)}, NextProtos: []string{"h2", "http/1.1"}}
	front.EnableHTTP2 = true
	front.StartTLS()
	t.Cleanup(front.Close)
	n.secure = front.Listener.Addr().String()

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.proxied.Add(1)
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:opensesame")):
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			tunnel(w, n.secure)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	n.proxy = "http://me:opensesame@" + proxy.Listener.Addr().String()
	return n
}

func tunnel(w http.ResponseWriter, address string) {
	far, err := net.Dial("tcp", address)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		defer near.Close()
		_, _ = io.Copy(near, far)
	}()
	_, _ = io.Copy(far, near)
}

func selfSigned(t *testing.T, path string) tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{inside}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}
}

func TestProxiesAndCertificates(t *testing.T) {
	testenv.Offline(t, func() {
		mcpctl := testenv.Build(t, "cmd/mcpctl")
		for _, c := range []struct {
			name, url, env string
			flavor         bridgetest.Flavor
			proxied        bool
			failure        string
		}{
			{"http", "http://{inside}/mcp", "HTTP_PROXY={proxy}", bridgetest.Stream, true, ""},
			{"https", "https://{inside}/mcp", "https_proxy={proxy} SSL_CERT_FILE={ca}", bridgetest.JSON, true, ""},
			{"sse", "https://{inside}/mcp", "HTTPS_PROXY={proxy} SSL_CERT_FILE={ca}", bridgetest.SSE, true, ""},
			{"wss", "wss://{inside}/mcp", "HTTPS_PROXY={proxy} SSL_CERT_FILE={ca}", bridgetest.WebSocket, true, ""},
			{"loopback", "http://{plain}/mcp", "HTTP_PROXY={proxy}", bridgetest.JSON, false, ""},
			{"wrong password", "https://{inside}/mcp", "HTTPS_PROXY={wrong}", bridgetest.JSON, true, "Proxy Authentication Required"},
			{"malformed proxy", "https://{inside}/mcp", "https_proxy=http://me:opensesame%@127.0.0.1:1", bridgetest.JSON, false, "https_proxy is not a valid URL"},
			{"exempt", "https://{inside}:1/mcp", "HTTPS_PROXY={proxy} NO_PROXY={inside}", bridgetest.JSON, false, "cannot reach"},
			{"unknown authority", "https://{secure}/mcp", "", bridgetest.JSON, false, "SSL_CERT_FILE"},
			{"downgrade", "https://{secure}/downgrade", "SSL_CERT_FILE={ca}", bridgetest.JSON, false, "not encrypted"},
		} {
			t.Run(c.name, func(t *testing.T) {
				n := newNetwork(t, c.flavor)
				fill := strings.NewReplacer("{inside}", inside, "{plain}", n.plain, "{secure}", n.secure, "{ca}", n.certificates,
					"{proxy}", n.proxy, "{wrong}", strings.Replace(n.proxy, "opensesame", "opensesame2", 1)).Replace
				client := spawn(t, mcpctl, strings.Fields(fill(c.env)), "--url", fill(c.url))
				_, err := client.Greet("{}")
				if c.failure == "" {
					must(t, err)
					must(t, client.Echo())
				} else if said := fmt.Sprint(err); !strings.Contains(said, c.failure) || strings.Contains(said, "opensesame") {
					t.Errorf("got %s, want %s", said, c.failure)
				}
				if must(t, client.Close()); n.proxied.Load() > 0 != c.proxied {
					t.Errorf("the proxy got %d requests", n.proxied.Load())
				}
			})
		}
	})
}
