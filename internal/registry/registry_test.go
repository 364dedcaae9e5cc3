package registry

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcpctl/internal/fault"
	"mcpctl/internal/registry/registrytest"
	"mcpctl/internal/upstream"
	"mcpctl/spec"
)

// An image whose optional secret is embedded in a runtime argument, and a remote.
const both = `{"packages":[{"registryType":"oci","identifier":"r.example/gh:1.0.0","transport":{"type":"stdio"},"runtimeArguments":[
	{"type":"positional","value":"run"},{"type":"named","name":"--rm"},
	{"type":"named","name":"-e","value":"GH_TOKEN={token}","variables":{"token":{"isSecret":true}}},
	{"type":"named","name":"-e","value":"MODE=ro"},
	{"type":"named","name":"--mount","value":"src={dir},dst=/d","variables":{"dir":{}}}]}],
	"remotes":[{"type":"sse","url":"https://h.example/sse"},{"type":"streamable-http","url":"https://h.example/mcp","headers":[{"name":"Authorization","isSecret":true}]}]}`

const npm = `{"packages":[{"registryType":"mcpb","identifier":"x","transport":{"type":"stdio"}},
	{"registryType":"npm","identifier":"db","version":"1.0.0","transport":{"type":"stdio"},"runtimeArguments":[{"type":"positional","value":"-y"}],
	"packageArguments":[{"type":"positional","value":"serve"},{"type":"named","name":"--port","default":"80"},
		{"type":"named","name":"--verbose","format":"boolean"},{"type":"positional","valueHint":"folder","isRequired":true}],
	"environmentVariables":[{"name":"KEY","description":"The key.","isRequired":true,"isSecret":true},{"name":"LEVEL","default":"info"},{"name":"EXTRA"}]}]}`

const tenant = `{"remotes":[{"type":"streamable-http","url":"https://h.example/{tenant}/{x}","variables":{"tenant":{"isRequired":true}},
	"headers":[{"name":"Authorization","value":"Bearer {key}","isRequired":true,"variables":{"key":{"isSecret":true}}}]}]}`

const secretFlag = `{"packages":[{"registryType":"pypi","identifier":"p","version":"2","transport":{"type":"stdio"},
	"packageArguments":[{"type":"named","name":"--key","value":"{key}","isRequired":true,"variables":{"key":{"isSecret":true}}}]}]}`

func text(s string) spec.Text {
	if name, ok := strings.CutPrefix(s, "$"); ok {
		return spec.EnvRef(name)
	}
	return spec.Literal(s)
}

func pairs(list string) (out []spec.Pair) {
	for field := range strings.FieldsSeq(list) {
		name, value, _ := strings.Cut(field, "=")
		out = append(out, spec.Pair{Name: name, Value: text(value)})
	}
	return out
}

func TestTranslate(t *testing.T) {
	for _, c := range []struct {
		entry, args, env, headers string
		transport                 spec.Transport
		want                      string
	}{
		{entry: both, want: "oci r.example/gh:1.0.0 [] [] [{MODE ro}]"},
		{entry: both, env: "GH_TOKEN=$T dir=/src", want: "oci r.example/gh:1.0.0 [--mount src=/src,dst=/d] [] [{GH_TOKEN ${T}} {MODE ro}]"},
		{entry: both, env: "token=$T", want: "oci r.example/gh:1.0.0 [] [] [{GH_TOKEN ${T}} {MODE ro}]"},
		{entry: both, headers: "authorization=$T", want: "http https://h.example/mcp [{authorization ${T}}]"},
		{entry: both, transport: spec.SSE, want: "sse https://h.example/sse []"},
		{entry: both, transport: spec.HTTP, env: "A=b", want: "registry_unsupported: n@1 is a remote server, with no use for env.A"},
		{entry: npm, want: `registry_input_missing: n@1 needs the argument <folder>, KEY (The key)|add to the server block: args = ["..."]; env = { KEY = env("KEY") }`},
		{entry: npm, args: "/d", env: "KEY=$K", want: "npm db@1.0.0 [] [serve --port 80 /d] [{KEY ${K}} {LEVEL info}]"},
		{entry: npm, args: "--port 81 --verbose /d", env: "KEY=$K LEVEL=off", want: "npm db@1.0.0 [] [serve --port 81 --verbose /d] [{KEY ${K}} {LEVEL off}]"},
		{entry: npm, args: "--port 81", env: "KEY=$K", want: "registry_input_missing: n@1 needs the argument <folder>|"},
		{entry: npm, transport: spec.HTTP, want: "registry_unsupported: n@1 cannot be used: it has no remote that fits"},
		{entry: tenant, want: "registry_input_missing: n@1 needs tenant, key|"},
		{entry: tenant, env: "tenant=a key=$K", want: "http https://h.example/a/{x} [{Authorization Bearer ${K}}]"},
		{entry: tenant, env: "tenant=a", headers: "Authorization=$K", want: "http https://h.example/a/{x} [{Authorization ${K}}]"},
		{entry: secretFlag, env: "key=$K", want: "registry_input_missing: n@1 needs key|add to the server block: args = [...] with --key {key}"},
		{entry: secretFlag, args: "--key $K", want: "pypi p==2 [] [--key ${K}] []"},
		{entry: `{"packages":[{"registryType":"nuget","transport":{"type":"stdio"}}]}`, want: "registry_unsupported: n@1 cannot be used: nuget packages are not supported"},
		{entry: `{"packages":[{"registryType":"pypi","transport":{"type":"stdio"},"runtimeArguments":[{"type":"named","name":"--with","value":"x"}]}]}`,
			want: `registry_unsupported: n@1 cannot be used: its pypi package needs the runtime argument "--with"`},
		{entry: `{"remotes":[{"type":"sse","url":"file:///etc/passwd"}]}`, want: "registry_unsupported: n@1 has a remote that is not an HTTP URL"},
	} {
		server := Server{Name: "n", Version: "1"}
		if err := json.Unmarshal([]byte(c.entry), &server); err != nil {
			t.Fatal(err)
		}
		definition := spec.Definition{Transport: c.transport, Env: pairs(c.env), Headers: pairs(c.headers)}
		for word := range strings.FieldsSeq(c.args) {
			definition.Args = append(definition.Args, text(word))
		}
		out, err := server.Translate(definition)
		got := fmt.Sprint(out.Transport, " ", out.URL, " ", out.Headers)
		if err != nil {
			got = fmt.Sprintf("%s: %v|%s", fault.From(err).Code, err, fault.From(err).Hint)
		} else if out.Package != nil {
			got = fmt.Sprint(out.Package.Ecosystem, " ", out.Package.Request, " ", out.DockerArgs, out.Args, out.Env)
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("args %q, env %q:\n got %s\nwant %s", c.args, c.env, got, c.want)
		}
	}
}

func serve(t *testing.T, handler http.Handler) Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Client{server.URL}
}

func TestPick(t *testing.T) {
	var fake registrytest.Registry
	for _, version := range []string{"1.2.0", "1.10.0", "2.0.0-rc.1", "1.9.0", "1.11.0"} {
		fake.Publish(`{"name":"com.example/a","version":"` + version + `"}`)
	}
	fake.Publish(`{"name":"com.example/b","version":"spring"}`, `{"name":"com.example/b","version":"autumn"}`)
	fake.SetStatus("com.example/a", "1.11.0", "deleted")
	client := serve(t, &fake)
	for request, want := range map[string]string{
		"a@latest": "1.10.0", "a@~1.9": "1.9.0", "a@2.0.0-rc.1": "2.0.0-rc.1", "b@latest": "autumn", "b@spring": "spring",
		"a@^3": string(upstream.NoMatch), "a@1.11.0": string(upstream.NoMatch), "c@latest": string(upstream.NotFound),
	} {
		name, wanted, _ := strings.Cut(request, "@")
		var entry Entry
		entries, err := client.Versions(t.Context(), "com.example/"+name)
		if err == nil {
			entry, err = Pick(entries, wanted)
		}
		got := entry.Server.Version
		if err != nil {
			got = string(fault.From(err).Code)
		}
		if got != want {
			t.Errorf("%s gave %s, want %s", request, got, want)
		}
	}
}

func TestSearchPages(t *testing.T) {
	var fake registrytest.Registry
	for i := range 250 {
		fake.Publish(fmt.Sprintf(`{"name":"com.example/db%03d","version":"1.0.0","description":"Number %d, Postgres"}`, i, i%10))
	}
	client := serve(t, &fake)
	for _, c := range []struct {
		words         string
		offset, limit int
		want          string
	}{
		{"DB", 0, 120, "120 db000 true"},
		{"db", 240, 10, "10 db240 false"},
		{"postgres db24", 0, 20, "10 db240 false"},
	} {
		found, more, err := client.Search(t.Context(), strings.Fields(c.words), c.offset, c.limit)
		if err != nil || len(found) == 0 {
			t.Fatal(c, err)
		}
		if got := fmt.Sprint(len(found), " ", strings.TrimPrefix(found[0].Server.Name, "com.example/"), " ", more); got != c.want {
			t.Errorf("%v gave %s", c, got)
		}
	}
}

func TestBadAnswers(t *testing.T) {
	calls := 0
	for want, handler := range map[fault.Code]http.HandlerFunc{
		upstream.RateLimited: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		upstream.Unreachable: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		upstream.Failed:      func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"metadata":{"nextCursor":"again"}}`) },
		upstream.NotFound: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0")
			calls++
			w.WriteHeader(map[int]int{1: http.StatusTooManyRequests, 2: http.StatusNotFound}[calls])
		},
	} {
		if _, err := serve(t, handler).Versions(t.Context(), "a/b"); err == nil || fault.From(err).Code != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
