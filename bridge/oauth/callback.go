package oauth

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"mcpctl/bridge"
	"mcpctl/internal/display"
	"mcpctl/internal/safefile"
)

var errNoBrowser = errors.New("no browser could be opened to sign in")

// callback receives the browser's redirect on a loopback port.
type callback struct {
	port            int
	redirect, state string
	server          http.Server
	answers         chan url.Values
	// page is where the link from lead goes.
	page atomic.Pointer[string]
	// concluded is closed once outcome is set.
	concluded chan struct{}
	outcome   error
}

// listen takes the configured port, or else the preferred one, or else any. If the configured
// port is busy, the callback that comes with the error can still take a pasted URL.
func listen(configured, preferred int) (*callback, error) {
	c := &callback{port: configured, state: rand.Text(), answers: make(chan url.Values, 1), concluded: make(chan struct{})}
	c.server.Handler, c.server.ReadHeaderTimeout = c, 10*time.Second
	if configured != 0 {
		// Apps are registered with the name, as other clients use it. It may stand for either address.
		c.redirect = fmt.Sprintf("http://localhost:%d/callback", configured)
		if _, err := c.serve("127.0.0.1", configured); err != nil {
			return c, SignInFailed.Errorf("cannot use the callback port: %w", err).WithHint("free the port, or use mcpctl login --no-browser")
		}
		_, _ = c.serve("::1", configured)
		return c, nil
	}
	var err error
	if c.port, err = c.serve("127.0.0.1", preferred); err != nil {
		c.port, err = c.serve("127.0.0.1", 0)
	}
	c.redirect = fmt.Sprintf("http://127.0.0.1:%d/callback", c.port)
	return c, err
}

func (c *callback) serve(address string, port int) (int, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(port)))
	if err != nil {
		return 0, err
	}
	go func() { _ = c.server.Serve(listener) }()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// lead returns a link to page that says nothing of it.
func (c *callback) lead(page string) string {
	c.page.Store(&page)
	return fmt.Sprintf("http://127.0.0.1:%d/start?state=%s", c.port, c.state)
}

func (c *callback) owns(query url.Values) bool {
	return subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(c.state)) == 1
}

// accept takes the first answer that belongs to this sign-in.
func (c *callback) accept(answer url.Values) bool {
	if !c.owns(answer) {
		return false
	}
	select {
	case c.answers <- answer:
	default:
	}
	return true
}

func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if page := c.page.Load(); r.URL.Path == "/start" && page != nil && c.owns(r.URL.Query()) {
		http.Redirect(w, r, *page, http.StatusFound)
		return
	}
	if r.URL.Path != "/callback" || !c.accept(r.URL.Query()) {
		http.Error(w, "This is not the sign-in that mcpctl is waiting for.", http.StatusBadRequest)
		return
	}
	select {
	case <-r.Context().Done():
	case <-c.concluded:
		// Both are plain text, so that nothing a server says becomes markup.
		if c.outcome != nil {
			http.Error(w, "mcpctl could not sign in: "+c.outcome.Error(), http.StatusOK)
		} else {
			http.Error(w, "mcpctl is signed in. You can close this tab.", http.StatusOK)
		}
	}
}

// conclude sets what the browser is told.
func (c *callback) conclude(outcome error) {
	c.outcome = outcome
	close(c.concluded)
}

func (c *callback) close() {
	// Shutdown would wait for the spare connections that browsers open.
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	_ = c.server.Shutdown(ctx)
	_ = c.server.Close()
}

// await sends the user to page and returns the parameters that come back.
func (a *Authorizer) await(ctx context.Context, try attempt, back *callback, page string) (url.Values, error) {
	// The page names the server's URL, and logs are kept. A browser on another machine cannot
	// follow a local link, so its user gets the page in a private file.
	switch secret := a.config.Conceal(page) != page; {
	case secret && try.paste != nil:
		file := a.slot.path(pageFile)
		if err := safefile.Write(file, []byte(page+"\n"), safefile.Private); err != nil {
			return nil, TokensInvalid.Errorf("cannot store the sign-in page's address: %w", err)
		}
		defer os.Remove(file)
		fmt.Fprintf(a.config.Log, "mcpctl: to sign in, open the address in this file; it holds the server's URL:\n\n  %s\n\n", display.Line(file))
	case secret:
		page = back.lead(page)
		fallthrough
	default:
		fmt.Fprintf(a.config.Log, "mcpctl: to sign in, open this page:\n\n  %s\n\n", display.Line(page))
	}
	browserFailed := make(chan error, 1)
	if a.config.Browser != nil {
		go func() {
			if err := a.config.Browser(page); err != nil {
				browserFailed <- err
			}
		}()
	}
	pasteEnded := make(chan struct{})
	if try.paste != nil {
		a.logf("if the browser is on another machine, it ends on a page that does not load; paste that page's address here")
		go func() {
			if !a.readPasted(try.paste, back) && a.config.Browser == nil {
				close(pasteEnded)
			}
		}()
	}
	for {
		select {
		case answer := <-back.answers:
			return answer, nil
		case <-pasteEnded:
			return nil, bridge.NeedsSignIn.Errorf("the input ended before the sign-in's address was pasted")
		case err := <-browserFailed:
			if !try.attended {
				return nil, bridge.NeedsSignIn.Errorf("%w: %w", errNoBrowser, err)
			}
			a.logf("%v: %v", errNoBrowser, err)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (a *Authorizer) readPasted(paste io.Reader, back *callback) bool {
	for lines := bufio.NewScanner(paste); lines.Scan(); {
		line := strings.Trim(lines.Text(), " \t\"'\ufeff")
		if pasted, err := url.Parse(line); err == nil && back.accept(pasted.Query()) {
			return true
		} else if line != "" {
			a.logf("that is not this sign-in's address, which starts with %s?", back.redirect)
		}
	}
	return false
}
