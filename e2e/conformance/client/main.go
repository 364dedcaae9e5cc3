// Command client is the stdio client that the conformance suite starts, as: client MCPCTL URL.
// It knows nothing of HTTP or OAuth, which are the bridge's work. It lists all that the server
// offers and uses each thing once.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"

	"mcpctl/bridge/oauth/oauthtest"
)

const methodNotFound, unsupportedVersion = -32601, -32022

type object = map[string]any

type toolCall struct {
	Name      string `json:"name"`
	Arguments object `json:"arguments"`
}

// scenario is what the suite tells a client about the scenario.
type scenario struct {
	ClientID     string     `json:"client_id"`
	ClientSecret string     `json:"client_secret"`
	ToolCalls    []toolCall `json:"toolCalls"`
}

func main() {
	var err error
	if os.Args[1] == "browse" {
		err = oauthtest.Visit(os.Args[2])
	} else {
		err = run(os.Args[1], os.Args[2])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(mcpctl, url string) error {
	var told scenario
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv("MCP_CONFORMANCE_CONTEXT"), "{}")), &told); err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	cmd := exec.Command(mcpctl, "run", "--url", url, "--client-metadata-url", "https://conformance-test.local/client-metadata.json")
	if told.ClientID != "" {
		cmd.Args = append(cmd.Args, "--client-id", told.ClientID, "--client-secret", "${CLIENT_SECRET}")
	}
	cmd.Env = []string{"HOME=" + home, "MCPCTL_KEYRING=off", "BROWSER=" + os.Args[0] + " browse", "CLIENT_SECRET=" + told.ClientSecret}
	cmd.Stderr = os.Stderr
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return err
	}
	// CLIENT_VERSION sets a client of one era against servers of another.
	version := cmp.Or(os.Getenv("CLIENT_VERSION"), os.Getenv("MCP_CONFORMANCE_PROTOCOL_VERSION"))
	c := &client{in: json.NewDecoder(stdout), out: stdin, version: version}
	err = c.useEverything(told.ToolCalls)
	return cmp.Or(err, stdin.Close(), cmd.Wait())
}

type client struct {
	in      *json.Decoder
	out     io.Writer
	version string
	lastID  int
}

func (c *client) modern() bool { return c.version >= "2026" }

// result has the fields of every result that this client reads.
type result struct {
	Capabilities              object
	Tools, Resources, Prompts []struct {
		Name, URI   string
		InputSchema schema
	}
	ResultType    string
	RequestState  *string
	InputRequests map[string]message
}

type message struct {
	ID     json.RawMessage
	Method string
	Params struct{ RequestedSchema schema }
	Result result
	Error  *rpcError
}

type rpcError struct {
	Code    int
	Message string
}

func (e *rpcError) Error() string { return fmt.Sprintf("%s (%d)", e.Message, e.Code) }

type schema struct {
	Type       any
	Default    any
	Properties map[string]schema
	Required   []string
}

// fill gives each property its default, and a required one without a default some value.
func (s schema) fill() object {
	values := object{}
	for _, name := range s.Required {
		values[name] = object{"string": "x", "number": 2, "integer": 2, "boolean": true, "object": object{}}[fmt.Sprint(s.Properties[name].Type)]
	}
	for name, property := range s.Properties {
		if property.Default != nil {
			values[name] = property.Default
		}
	}
	return values
}

func elicit(request message) object {
	return object{"action": "accept", "content": request.Params.RequestedSchema.fill()}
}

func (c *client) send(frame object) error {
	frame["jsonrpc"] = "2.0"
	return json.NewEncoder(c.out).Encode(frame)
}

func (c *client) exchange(method string, params object) (message, error) {
	c.lastID++
	if err := c.send(object{"id": c.lastID, "method": method, "params": params}); err != nil {
		return message{}, err
	}
	for {
		var got message
		err := c.in.Decode(&got)
		if err != nil || got.Method == "" {
			return got, err
		}
		if got.Method == "elicitation/create" {
			if err := c.send(object{"id": got.ID, "result": elicit(got)}); err != nil {
				return got, err
			}
		}
	}
}

func (c *client) request(method string, params object) (result, error) {
	info, capabilities := object{"name": "conformance", "version": "1"}, object{"elicitation": object{}}
	if c.modern() {
		const prefix = "io.modelcontextprotocol/"
		params["_meta"] = object{prefix + "protocolVersion": c.version, prefix + "clientInfo": info, prefix + "clientCapabilities": capabilities}
	} else if method == "initialize" {
		params = object{"protocolVersion": c.version, "clientInfo": info, "capabilities": capabilities}
	}
	for round := range 5 {
		got, err := c.exchange(method, params)
		switch {
		case err != nil:
			return result{}, err
		case got.Error != nil && got.Error.Code == unsupportedVersion && round == 0:
			continue
		case got.Error != nil:
			return result{}, fmt.Errorf("%s: %w", method, got.Error)
		case got.Result.ResultType != "input_required":
			return got.Result, nil
		}
		responses := object{}
		for key, request := range got.Result.InputRequests {
			responses[key] = elicit(request)
		}
		params = maps.Clone(params)
		if params["inputResponses"] = responses; got.Result.RequestState != nil {
			params["requestState"] = *got.Result.RequestState
		}
	}
	return result{}, fmt.Errorf("%s: too many rounds", method)
}

func (c *client) open() (result, error) {
	if c.modern() {
		return c.request("server/discover", object{})
	}
	opened, err := c.request("initialize", nil)
	return opened, cmp.Or(err, c.send(object{"method": "notifications/initialized"}))
}

func (c *client) useEverything(calls []toolCall) error {
	opened, err := c.open()
	if err != nil {
		return err
	}
	for _, kind := range []string{"tools", "resources", "prompts"} {
		if opened.Capabilities[kind] == nil && kind != "tools" {
			continue
		}
		listed, err := c.request(kind+"/list", object{})
		if calls == nil {
			for _, tool := range listed.Tools {
				calls = append(calls, toolCall{tool.Name, tool.InputSchema.fill()})
			}
		}
		for i := 0; err == nil && i < len(listed.Resources); i++ {
			_, err = c.request("resources/read", object{"uri": listed.Resources[i].URI})
		}
		for i := 0; err == nil && i < len(listed.Prompts); i++ {
			_, err = c.request("prompts/get", object{"name": listed.Prompts[i].Name})
		}
		if err != nil {
			return err
		}
	}
	for _, call := range calls {
		_, err := c.request("tools/call", object{"name": call.Name, "arguments": call.Arguments})
		// One scenario's server lists a tool and has no method to call it.
		if refusal, ok := errors.AsType[*rpcError](err); err != nil && (!ok || refusal.Code != methodNotFound) {
			return err
		}
	}
	return nil
}
