package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpctl/bridge/oauth/oauthtest"
)

// demo is the server of the scripts about run, tools, call and doctor.
type demo struct {
	modernOnly bool
	// given reads a variable or a header.
	given  func(name string) string
	client string
}

func (d *demo) answer(message []byte) string {
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Name, Cursor string
			Arguments    json.RawMessage
			ClientInfo   json.RawMessage
		}
	}
	if json.Unmarshal(message, &request) != nil || request.ID == nil {
		return ""
	}
	const info = `"capabilities":{"tools":{}},"serverInfo":{"name":"demo","version":"1.2"}`
	outcome := `"error":{"code":-32601,"message":"no such method"}`
	switch params := request.Params; {
	case request.Method == "server/discover" && d.modernOnly:
		outcome = `"result":{"supportedVersions":["2026-07-28"],` + info + `}`
	case request.Method == "initialize" && !d.modernOnly:
		d.client, outcome = string(params.ClientInfo), `"result":{"protocolVersion":"2025-11-25",`+info+`}`
	case request.Method == "tools/list" && params.Cursor == "":
		outcome = `"result":{"tools":[{"name":"echo","description":"Repeats its arguments.\nAll of them."},{"name":"given"}],"nextCursor":"2"}`
	case request.Method == "tools/list":
		outcome = `"result":{"tools":[{"name":"drop_table","description":"Clears \u001b[2J the screen."}]}`
	case request.Method == "tools/call":
		outcome = d.call(params.Name, params.Arguments)
	}
	return `{"jsonrpc":"2.0","id":` + string(request.ID) + "," + outcome + "}\n"
}

func (d *demo) call(tool string, arguments json.RawMessage) string {
	text := func(s string) string {
		quoted, _ := json.Marshal(s)
		return `"content":[{"type":"text","text":` + string(quoted) + `}]`
	}
	var named struct{ Name string }
	_ = json.Unmarshal(arguments, &named)
	switch tool {
	case "echo", "drop_table":
		return `"result":{` + text(string(arguments)) + `}`
	case "given":
		return `"result":{` + text("["+d.given(named.Name)+"]") + `}`
	case "client":
		return `"result":{` + text(d.client) + `}`
	case "fail":
		return `"result":{"isError":true,` + text("no luck with "+d.given("KEY")) + `}`
	case "raw":
		return `"result":` + string(arguments)
	case "slow":
		time.Sleep(time.Minute)
	}
	return `"error":{"code":-32602,"message":"unknown tool"}`
}

// demoProgram is `demo [modern | mute | crash | count FILE | alone FILE]` on stdio.
func demoProgram() {
	args := append(os.Args[1:], "", "")
	switch args[0] {
	case "mute":
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	case "crash":
		fmt.Fprintln(os.Stderr, "cannot log in with", os.Getenv("KEY"))
		os.Exit(7)
	case "count":
		file, err := os.OpenFile(args[1], os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
		orDie(err)
		fmt.Fprintln(file, "started")
	case "alone":
		orDie(os.Mkdir(args[1], 0o755))
		defer os.Remove(args[1])
		time.Sleep(500 * time.Millisecond) // For another copy to run into it.
	}
	d := &demo{modernOnly: args[0] == "modern", given: os.Getenv}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Print(d.answer(lines.Bytes()))
	}
}

func orDie(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// serveDemo is `serve-demo VAR [modern | oauth | bearer TOKEN | closed]`, and puts the URL in VAR.
func serveDemo(ts *testscript.TestScript, _ bool, args []string) {
	args = append(args, "", "")
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch reply := (&demo{modernOnly: args[1] == "modern", given: r.Header.Get}).answer(body); {
		case args[1] == "bearer" && r.Header.Get("Authorization") != "Bearer "+args[2]:
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":%q}}`, "not valid: "+r.Header.Get("Authorization"))
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case reply == "":
			w.WriteHeader(http.StatusAccepted)
		default:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, reply)
		}
	})
	var server *httptest.Server
	switch args[1] {
	case "oauth":
		server = oauthtest.New(handler).Server
	case "closed": // It keeps its port, which another test could otherwise be given.
		server = httptest.NewUnstartedServer(handler)
		server.Config.ConnState = func(conn net.Conn, _ http.ConnState) { _ = conn.Close() }
		server.Start()
	default:
		server = httptest.NewServer(handler)
	}
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL+"/mcp")
}

// browseProgram is a browser whose user agrees. It leaves a file to show that it was opened.
func browseProgram() {
	orDie(os.WriteFile(os.Getenv("HOME")+"/browsed", nil, 0o644))
	orDie(oauthtest.Visit(os.Args[1]))
}

// pasteProgram is `paste-back COMMAND...`: a user who opens the page on another machine, and
// pastes the address that it ends on.
func pasteProgram() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdout = os.Stdout
	stdin, _ := cmd.StdinPipe()
	stderr, _ := cmd.StderrPipe()
	orDie(cmd.Start())
	elsewhere := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for lines := bufio.NewScanner(io.TeeReader(stderr, os.Stderr)); lines.Scan(); {
		address := lines.Text()
		if strings.HasSuffix(address, ".page.txt") {
			content, err := os.ReadFile(strings.TrimSpace(address))
			orDie(err)
			address = string(content)
		}
		if strings.Contains(address, "/authorize?") {
			page, err := elsewhere.Get(strings.TrimSpace(address))
			orDie(err)
			orDie(page.Body.Close())
			fmt.Fprintln(stdin, page.Header.Get("Location"))
		}
	}
	orDie(cmd.Wait())
}

// entryProgram is `start-entry FILE NAME`. It starts an entry under mcpServers with nothing but
// HOME and PATH, and none of its env.
func entryProgram() {
	var config struct {
		McpServers map[string]struct {
			Command string
			Args    []string
		}
	}
	content, err := os.ReadFile(os.Args[1])
	orDie(err)
	orDie(json.Unmarshal(content, &config))
	entry := config.McpServers[os.Args[2]]
	cmd := exec.Command(entry.Command, entry.Args...)
	cmd.Env = []string{"HOME=" + os.Getenv("HOME"), "PATH=" + os.Getenv("PATH"), "MCPCTL_KEYRING=off"}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	os.Exit(cmd.ProcessState.ExitCode())
}
