package providers_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"mcpctl/internal/edit"
	"mcpctl/internal/value"
	"mcpctl/providers"
	"mcpctl/spec"
)

func entryOf(t *testing.T, json string) value.Map {
	t.Helper()
	v, err := edit.Decode(edit.JSON, []byte(json))
	if err != nil {
		t.Fatal(err)
	}
	return v.Fields
}

func local(env ...spec.Pair) spec.Definition {
	return spec.Definition{Transport: spec.Stdio, Command: spec.Literal("srv"), Args: []spec.Text{spec.Literal("-x")}, Env: env}
}

func remote(transport spec.Transport, headers ...spec.Pair) spec.Definition {
	return spec.Definition{Transport: transport, URL: spec.Literal("https://h/mcp"), Headers: headers}
}

var bearer = spec.Pair{Name: "Authorization", Value: spec.Literal("Bearer ").Append(spec.Part{Env: "T"})}

func TestEntries(t *testing.T) {
	eachClient(t, func(t *testing.T, p *providers.Provider, c clientCase) {
		for name, e := range map[string]struct {
			server     spec.Definition
			base, want string
		}{
			"stdio":  {local(), "{}", c.stdio},
			"http":   {remote(spec.HTTP), "{}", c.http},
			"sse":    {remote(spec.SSE), "{}", c.sse},
			"ws":     {remote(spec.WebSocket), "{}", c.ws},
			"env":    {local(spec.Pair{Name: "K", Value: spec.EnvRef("K")}), c.stdio, c.env},
			"bearer": {remote(spec.HTTP, bearer), c.http, c.bearer},
		} {
			got, err := p.Encode(&e.server)
			if (err != nil) != (e.want == "") || err == nil && !got.Equal(entryOf(t, e.base).Overlay(entryOf(t, e.want))) {
				t.Errorf("%s: got %s, %v; want %s", name, got.Value().AppendJSON(nil), err, e.want)
			}
		}
	})
}

func TestLiteralsThatAClientWouldExpand(t *testing.T) {
	eachClient(t, func(t *testing.T, p *providers.Provider, c clientCase) {
		for _, literal := range c.expands {
			pair := spec.Pair{Name: "K", Value: spec.Literal(literal)}
			servers := []spec.Definition{remote(spec.HTTP, pair), local(pair), local()}
			servers[2].Args[0] = pair.Value
			if p.ID == "goose" {
				servers = servers[:1] // It expands nothing in a local server's env and args.
			}
			for _, server := range servers {
				if entry, err := p.Encode(&server); err == nil {
					t.Errorf("wrote %s", entry.Value().AppendJSON(nil))
				}
			}
		}
	})
}

// samples has a server for each thing that an entry may say, in each place.
func samples() []spec.Definition {
	fallback := "d"
	all := []spec.Definition{remote(spec.HTTP, bearer), remote(spec.SSE), remote(spec.WebSocket), {Transport: spec.Stdio, Command: spec.Literal("srv")}}
	for _, text := range []spec.Text{
		spec.Literal(`é "q" 'a' \ # %s`), spec.Literal("no"), spec.Literal("1.10"), spec.Literal("a$"), spec.Literal("$X ${X}"), spec.Literal("{env:X}"),
		spec.EnvRef("K"), spec.EnvRef("lower"), {{Env: "K", Default: &fallback}}, spec.Literal("a-").Append(spec.Part{Env: "OTHER"}, spec.Part{Literal: "z"}),
	} {
		pair := spec.Pair{Name: "K", Value: text}
		inArgs, inCwd, inURL := local(), local(), remote(spec.HTTP)
		inArgs.Args[0], inCwd.Cwd, inURL.URL = text, text, inURL.URL.Append(text...)
		all = append(all, inArgs, inCwd, inURL, local(pair), remote(spec.HTTP, pair))
	}
	timed, allowing, denying := local(), local(), remote(spec.HTTP)
	timed.Timeout, allowing.Tools.Allow, denying.Tools.Deny = 90*time.Second, []string{"a"}, []string{"b"}
	return append(all, timed, allowing, denying)
}

// TestRoundTrip writes each entry into a file of the client's syntax, and reads it back.
func TestRoundTrip(t *testing.T) {
	eachClient(t, func(t *testing.T, p *providers.Provider, c clientCase) {
		written := 0
		for _, server := range samples() {
			entry, err := p.Encode(&server)
			if err != nil {
				continue
			}
			written++
			entry = throughFile(t, p, p.Entry.Complete("s", entry))
			decoded, ok := p.Decode(entry)
			if c.sse == c.http && server.Transport == spec.SSE {
				server.Transport = spec.HTTP // The client finds out which it is.
			}
			if diff := cmp.Diff(server, decoded.Definition, cmpopts.EquateEmpty()); !ok || decoded.Opaque || diff != "" {
				t.Errorf("%s (opaque: %t; -want +got):\n%s", entry.Value().AppendJSON(nil), decoded.Opaque, diff)
			}
			if !p.Entry.IsServer(entry.Value()) || providers.IsDisabled(entry) {
				t.Errorf("%s is no active server", entry.Value().AppendJSON(nil))
			}
		}
		if written < 10 {
			t.Errorf("only %d samples could be written", written)
		}
	})
}

func throughFile(t *testing.T, p *providers.Provider, entry value.Map) value.Map {
	t.Helper()
	var result edit.Result
	document, err := edit.Open(p.Files.Syntax, nil, p.Files.Key)
	if err == nil {
		result, err = document.Edit([]edit.Change{{Name: "s", Value: new(entry.Value())}}, edit.Options{})
	}
	if err == nil {
		document, err = edit.Open(p.Files.Syntax, result.Bytes, p.Files.Key)
	}
	if err != nil {
		t.Fatal(err)
	}
	read, _ := document.Entry("s")
	return read.Fields
}

// TestEveryServerCanGoThroughRun also checks that the variable gets to mcpctl, or that the user is told.
func TestEveryServerCanGoThroughRun(t *testing.T) {
	eachClient(t, func(t *testing.T, p *providers.Provider, _ clientCase) {
		for _, name := range []string{"PLAIN", "GITHUB_TOKEN"} {
			server := remote(spec.WebSocket, spec.Pair{Name: "K", Value: spec.EnvRef(name)})
			entry, err := p.EncodeRun([]string{"/bin/mcpctl", "run", "s"}, &server)
			decoded, ok := p.Decode(entry)
			if err != nil || !ok || strings.Contains(string(entry.Value().AppendJSON(nil)), "h/mcp") {
				t.Fatalf("%s, %v", entry.Value().AppendJSON(nil), err)
			}
			forwarded := slices.Contains(decoded.Variables(), name)
			warned := len(p.Spoiled(&server, func(string) string { return "value" })) > 0
			if arrives := forwarded || p.Environment.Inherits(name) || p.Environment.Unknown; arrives == warned {
				t.Errorf("%s arrives: %t; warned: %t", name, arrives, warned)
			}
			if p.ID == "warp" && forwarded {
				t.Error("an unset variable would void Warp's whole file")
			}
		}
	})
}

func TestOtherLayouts(t *testing.T) {
	withEnv := local(spec.Pair{Name: "K", Value: spec.Literal("v")})
	for _, c := range []struct {
		id, entry string
		want      spec.Definition
	}{
		{"cline", `{"transport":{"type":"stdio","command":"srv","args":["-x"]}}`, local()},
		{"cline", `{"transportType":"http","url":"https://h/mcp"}`, remote(spec.HTTP)},
		{"cline", plainURL, remote(spec.SSE)},
		{"zed", `{"source":"custom","command":{"path":"srv","args":["-x"],"env":{"K":"v"}}}`, withEnv},
		{"goose", `{"type":"stdio","cmd":"srv","args":["-x"],"env":{"K":"v"},"env_keys":[],"cwd":null}`, withEnv},
		{"copilot-cli", `{"type":"local","command":"srv","args":["-x"],"tools":["*"]}`, local()},
		{"qwen", typedHTTP, remote(spec.SSE)},
		{"gemini", `{"httpUrl":"https://h/mcp"}`, remote(spec.HTTP)},
		{"openclaw", plainURL, remote(spec.SSE)},
		{"warp", serverURL, remote(spec.HTTP)},
	} {
		p, entry := providers.Find(c.id), entryOf(t, c.entry)
		decoded, _ := p.Decode(entry)
		if diff := cmp.Diff(c.want, decoded.Definition, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s %s (-want +got):\n%s", c.id, c.entry, diff)
		}
		if usual, _ := p.Encode(&c.want); !p.Entry.Owned(entry, nil).Equal(p.Entry.Owned(usual, nil)) {
			t.Errorf("%s %s would be drift", c.id, c.entry)
		}
		other := remote(spec.HTTP)
		wanted, _ := p.Encode(&other)
		if merged := p.Entry.Merge(entry, wanted, nil, false); !merged.Without("source").Equal(wanted) {
			t.Errorf("%s %s leaves %s", c.id, c.entry, merged.Value().AppendJSON(nil))
		}
	}
}

func TestWhatOnlyTheClientCanExpand(t *testing.T) {
	for id, entry := range map[string]string{
		"vscode":   `{"command":"srv","env":{"K":"${input:k}"}}`,
		"crush":    `{"type":"stdio","command":"srv","env":{"K":"$(op read x)"}}`,
		"continue": `{"command":"srv","env":{"K":"${{ secrets.K }}"}}`,
		"kilo":     `{"type":"local","command":["srv","{file:x}"]}`,
		"goose":    `{"type":"streamable_http","uri":"https://h/${UNLISTED}"}`,
	} {
		if decoded, ok := providers.Find(id).Decode(entryOf(t, entry)); !ok || !decoded.Opaque {
			t.Errorf("%s: %s is not opaque", id, entry)
		}
	}
}

func TestKiroTakesPlainHTTPOnlyOnLocalhost(t *testing.T) {
	for address, direct := range map[string]bool{"http://localhost:3000/mcp": true, "http://wiki.lan/mcp": false} {
		if _, err := providers.Find("kiro").Encode(&spec.Definition{Transport: spec.HTTP, URL: spec.Literal(address)}); (err == nil) != direct {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestIsDisabled(t *testing.T) {
	for entry, want := range map[string]bool{
		"enabled: false": true, "enabled: no": true, "enabled: Off": true, "disabled: true": true,
		"enabled: true": false, "enabled: yes": false, "disabled: false": false, "command: srv": false,
	} {
		v, err := edit.Decode(edit.YAML, []byte(entry))
		if err != nil || providers.IsDisabled(v.Fields) != want {
			t.Errorf("%s: want %t (%v)", entry, want, err)
		}
	}
}
