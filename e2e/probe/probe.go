// Package probe is a small MCP server that reports what its client gave it: argv, environment
// and working directory over stdio, the URL and headers over HTTP.
package probe

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"strings"
)

// Report is what a stdio probe was started with.
type Report struct {
	// Args leaves out the program and the report's path.
	Args []string
	Env  map[string]string
	Dir  string
}

// ServeStdio writes a Report to the path in the first argument and serves until stdin closes.
func ServeStdio() error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	report := Report{Args: os.Args[2:], Env: map[string]string{}, Dir: dir}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		report.Env[name] = value
	}
	data, err := json.Marshal(report)
	if err != nil {
		return err
	}
	if err := os.WriteFile(os.Args[1], data, 0o600); err != nil {
		return err
	}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		if _, err := io.WriteString(os.Stdout, answer(lines.Bytes())); err != nil {
			return err
		}
	}
	return lines.Err()
}

// answer returns the line that answers a message, or nothing for a notification.
// The server has one tool, "hello".
func answer(message []byte) string {
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct{ ProtocolVersion json.RawMessage }
	}
	if json.Unmarshal(message, &request) != nil || request.ID == nil || request.Method == "" {
		return ""
	}
	outcome := `"error":{"code":-32601,"message":"no such method"}`
	switch request.Method {
	case "initialize":
		outcome = `"result":{"protocolVersion":` + string(request.Params.ProtocolVersion) + `,"capabilities":{"tools":{}},"serverInfo":{"name":"probe","version":"1.0.0"}}`
	case "ping":
		outcome = `"result":{}`
	case "tools/list":
		outcome = `"result":{"tools":[{"name":"hello","description":"Says hello.","inputSchema":{"type":"object","properties":{}}}]}`
	case "tools/call":
		outcome = `"result":{"content":[{"type":"text","text":"hello"}]}`
	}
	return `{"jsonrpc":"2.0","id":` + string(request.ID) + "," + outcome + "}\n"
}
