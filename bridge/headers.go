package bridge

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcpctl/bridge/internal/rawjson"
)

// modernHeader repeats parts of a modern message for the proxies that route it.
func modernHeader(m *message, version string) http.Header {
	header := http.Header{headerVersion: {version}, "Mcp-Method": {m.method}}
	var name []byte
	switch m.method {
	case methodCallTool, "prompts/get":
		name = m.params.Get("name")
	case "resources/read":
		name = m.params.Get("uri")
	case "tasks/get", "tasks/update", "tasks/cancel":
		name = m.params.Get("taskId")
	}
	if rawjson.IsString(name) {
		header.Set("Mcp-Name", encodeHeader(rawjson.String(name)))
	}
	return header
}

// encodeHeader wraps a value that a header could not carry as it is.
func encodeHeader(text string) string {
	const prefix, suffix = "=?base64?", "?="
	if strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' }) || strings.TrimSpace(text) != text ||
		strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
	}
	return text
}

// headerMirror copies into headers the arguments that a modern tool marks with x-mcp-header.
// A stdio client may ignore those marks, so it falls to the bridge.
type headerMirror struct {
	*httpLink
	log *logger

	mu    sync.Mutex
	tools map[string][]mirroredArgument
}

type mirroredArgument struct {
	header string
	path   []string
}

func newHeaderMirror(link *httpLink, log *logger) *headerMirror {
	return &headerMirror{httpLink: link, log: log, tools: map[string][]mirroredArgument{}}
}

func (h *headerMirror) call(ctx context.Context, request *message) (*message, error) {
	switch {
	case request.version != "" && request.method == methodListTools:
		reply, err := h.httpLink.call(ctx, request)
		if err != nil {
			return nil, err
		}
		return filterTools(reply, h.learn), nil
	case request.version != "" && request.method == methodCallTool:
		reply, err := h.callWith(ctx, request, h.headerFor(request))
		if _, failure := outcome(reply, err); rpcCode(failure) != codeHeaderMismatch {
			return reply, err
		}
		// The client called from a list that we have not seen, or that is out of date.
		if _, listErr := listAll(ctx, h, "tools", eraOf(request)); listErr == nil {
			return h.callWith(ctx, request, h.headerFor(request))
		}
		return reply, err
	}
	return h.httpLink.call(ctx, request)
}

// learn remembers a tool's marks, and reports whether they are valid.
func (h *headerMirror) learn(tool Item) bool {
	var marks markCollector
	err := marks.walk(rawjson.ParseObject(tool.JSON).Get("inputSchema"), nil, true, 0)
	if err != nil {
		h.log.printf("hid tool %q: %v", tool.Name, err)
		marks.found = nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.tools[tool.Name] = marks.found; marks.found == nil {
		delete(h.tools, tool.Name)
	}
	return err == nil
}

func (h *headerMirror) headerFor(request *message) http.Header {
	h.mu.Lock()
	arguments := h.tools[request.params.Text("name")]
	h.mu.Unlock()
	header := http.Header{}
	for _, argument := range arguments {
		value := request.params.Get("arguments")
		for _, key := range argument.path {
			value = rawjson.ParseObject(value).Get(key)
		}
		if text, ok := headerText(value); ok {
			header.Set("Mcp-Param-"+argument.header, text)
		}
	}
	return header
}

func headerText(value []byte) (string, bool) {
	text := string(value)
	switch {
	case rawjson.IsString(value):
		return encodeHeader(rawjson.String(value)), true
	case rawjson.IsNumber(value):
		number, err := strconv.ParseFloat(text, 64)
		return strconv.FormatInt(int64(number), 10), err == nil && number == math.Trunc(number) && math.Abs(number) < 1<<53
	}
	return text, text == "true" || text == "false"
}

type markCollector struct{ found []mirroredArgument }

// walk collects the marks in a schema. Direct says that only "properties" led here.
func (c *markCollector) walk(schema []byte, path []string, direct bool, depth int) error {
	const mark, maxDepth = "x-mcp-header", 64
	if depth > maxDepth {
		return nil
	}
	for _, item := range rawjson.ParseArray(schema) {
		if err := c.walk(item, nil, false, depth+1); err != nil {
			return err
		}
	}
	fields := rawjson.ParseObject(schema)
	for _, field := range fields {
		var err error
		switch field.Key {
		case mark:
			if !direct || len(path) == 0 {
				return errors.New(mark + " is not on a plain property")
			}
			err = c.add(rawjson.String(field.Value), fields.Get("type"), path)
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			for _, named := range rawjson.ParseObject(field.Value) {
				if err == nil {
					err = c.walk(named.Value, append(slices.Clip(path), named.Key), direct && field.Key == "properties", depth+1)
				}
			}
		case "default", "const", "enum", "examples": // These hold data, not schemas.
		default:
			err = c.walk(field.Value, nil, false, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *markCollector) add(header string, kind []byte, path []string) error {
	// An optional argument is often typed ["string", "null"].
	kinds := slices.DeleteFunc(rawjson.ParseArray(kind), func(k []byte) bool { return rawjson.String(k) == "null" })
	if len(kinds) == 1 {
		kind = kinds[0]
	}
	switch {
	case !isToken(header):
		return fmt.Errorf("x-mcp-header %q is not a header name", header)
	case !slices.Contains([]string{"string", "integer", "boolean"}, rawjson.String(kind)):
		return fmt.Errorf("x-mcp-header %q is not on a string, integer or boolean", header)
	case slices.ContainsFunc(c.found, func(a mirroredArgument) bool { return strings.EqualFold(a.header, header) }):
		return fmt.Errorf("x-mcp-header %q is used twice", header)
	}
	c.found = append(c.found, mirroredArgument{header, path})
	return nil
}
