package secrets

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/keyring"
	"mcpctl/spec"
)

const awkward = `a$b"c\d ${X}`

func newResolver(t *testing.T, files map[string]string, environ ...string) *Resolver {
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return &Resolver{Host: host.Host{OS: runtime.GOOS, Home: dir}, Dir: dir, Environ: environ, EnvFiles: []string{".env", "absent", ".env.local"}}
}

func secret(s spec.Secret) spec.Text {
	s.Name = "db"
	return spec.Text{{Secret: &s}}
}

func shell(t *testing.T, script string) spec.Text {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	return secret(spec.Secret{Command: []string{"sh", "-c", script}})
}

func resolves(t *testing.T, r *Resolver, text spec.Text, want string) {
	t.Helper()
	if got, err := r.Text(t.Context(), text); got != want || err != nil {
		t.Errorf("%s is %q, %v; want %q", text, got, err, want)
	}
}

func refuses(t *testing.T, r *Resolver, text spec.Text, code fault.Code, words string) {
	t.Helper()
	got, err := r.Text(t.Context(), text)
	if err == nil || got != "" || fault.From(err).Code != code || !strings.Contains(err.Error(), words) {
		t.Fatalf("%s is %q, %v; want %s with %q", text, got, err, code, words)
	}
	if said := err.Error() + fault.From(err).Hint; strings.Contains(said, "canary") {
		t.Errorf("the error holds a value: %s", said)
	}
}

func TestVariables(t *testing.T) {
	r := newResolver(t, map[string]string{".env": "A=file\nB=first\nC=first\nEMPTY=filled\n", ".env.local": "export B='" + awkward + "'"},
		"A=process", "EMPTY=", "OWN=own", "MCPCTL_ENV_OWN=alias", "HIDDEN=${HIDDEN}", "MCPCTL_ENV_HIDDEN=alias", "LIKE=${OTHER}",
		"P1=${P1}", "P2=${env:P2}", "P3={env:P3}", "MCPCTL_ENV_P4=${P4}")
	for name, want := range map[string]string{"A": "process", "B": awkward, "C": "first", "EMPTY": "filled", "OWN": "own", "HIDDEN": "alias", "LIKE": "${OTHER}"} {
		resolves(t, r, spec.Text{{Literal: "<"}, {Env: name, Default: new("unused")}, {Literal: ">"}}, "<"+want+">")
	}
	for _, name := range []string{"P1", "P2", "P3", "P4", "NONE"} {
		refuses(t, r, spec.EnvRef(name), VariableUnset, name)
		resolves(t, r, spec.Text{{Env: name, Default: new("")}}, "")
	}
	want := []string{"A=process", "EMPTY=", "OWN=own", "LIKE=${OTHER}", "HIDDEN=alias"}
	if got := Inherited(r.Environ, []string{"HIDDEN", "P4"}); !slices.Equal(got, want) {
		t.Errorf("a child inherits %q", got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(s string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s + "\r\n")
		return encoded
	}
	for _, save := range []func(string) string{
		func(s string) string { return s },
		func(s string) string { return s + "\n" },
		func(s string) string { return "\ufeff" + s + "\r\n" },
		utf16,
	} {
		r := newResolver(t, map[string]string{".env": save("A=pa$WORD é"), "key": save(awkward)})
		resolves(t, r, spec.EnvRef("A"), "pa$WORD é")
		resolves(t, r, secret(spec.Secret{File: "~/key"}), awkward)
	}
	resolves(t, newResolver(t, map[string]string{"key": " a\nb\n\n"}), secret(spec.Secret{File: "key"}), " a\nb\n")
}

func TestEnvFileValuesArriveWhole(t *testing.T) {
	for line, want := range map[string]string{
		`A=abc#123`:                      `abc#123`,
		`A=#fff`:                         `#fff`,
		`A={"a":"b c"}`:                  `{"a":"b c"}`,
		`A=it's`:                         `it's`,
		`A=C:\new\me`:                    `C:\new\me`,
		`A=YWJj==`:                       `YWJj==`,
		"A=café # note":                  "café",
		"\texport A = two words\t# note": "two words",
		`A='a # "b" \n' # note`:          `a # "b" \n`,
		`A="\"\\\n\u00e9"# note`:         "\"\\\né",
		"A=\"BEGIN\r\nB=2\r\nEND\"":      "BEGIN\nB=2\nEND",
		"A=1\rB=2\r":                     "1",
		"A='BEGIN\n# kept\n'":            "BEGIN\n# kept\n",
		"other.name-1=\nA=1\nA=2":        "2",
	} {
		for _, end := range []string{"", "\r\nZ=z\r\n"} {
			resolves(t, newResolver(t, map[string]string{".env": line + end}), spec.EnvRef("A"), want)
		}
	}
}

func TestCommandMayLeaveAnAgentBehind(t *testing.T) {
	// The agent lasts until the test's folder is removed.
	r := newResolver(t, map[string]string{"alive": ""})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if got, err := r.Text(ctx, shell(t, "while [ -e alive ]; do sleep 1; done & echo value")); got != "value" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBadEnvFiles(t *testing.T) {
	for content, words := range map[string]string{
		"# note\nA=\"canary\nmore\n":      ".env:2",
		"B='x\ny'\nA='canary' more\n":     ".env:3",
		"A=\"canary\\d\"\n":               ".env:1",
		"canary\nA=1\n":                   ".env:1",
		"canary\n":                        ".env:1",
		"A=\"canary\\\nb\"\n":             ".env:1",
		"A\x00=\x001\x00\n\x00":           "UTF-16 without a byte order mark",
		"\x00A\x00=\x001":                 "UTF-16 without a byte order mark",
		"A=canary\xe9\n":                  "value of A",
		"A=\"canary\xe9\"\n":              "value of A",
		strings.Repeat("canary", 200_000): "limit",
	} {
		r := newResolver(t, map[string]string{".env": content}, "SET=1")
		resolves(t, r, spec.EnvRef("SET"), "1")
		refuses(t, r, spec.EnvRef("A"), EnvFileInvalid, words)
	}
}

func TestCommandRunsOnceInTheSpecsFolder(t *testing.T) {
	r := newResolver(t, nil, "MCPCTL_ENV_VAULT_TOKEN="+awkward)
	text := shell(t, `echo ran >> count; printf '%s\n' "$VAULT_TOKEN"`)
	resolves(t, r, append(text, text...), awkward+awkward)
	if count, _ := os.ReadFile(filepath.Join(r.Dir, "count")); string(count) != "ran\n" {
		t.Errorf("count is %q", count)
	}
}

func TestKeyring(t *testing.T) {
	r := newResolver(t, nil)
	refuses(t, r, secret(spec.Secret{Keyring: "item"}), SecretFailed, "no keyring")
	r.Keyring = &keyring.Memory{}
	refuses(t, r, secret(spec.Secret{Keyring: "item"}), SecretFailed, "not found")
	_ = r.Keyring.Set("item", awkward)
	resolves(t, r, secret(spec.Secret{Keyring: "item"}), awkward)
}

func TestBadSecrets(t *testing.T) {
	r := newResolver(t, map[string]string{"empty": "\n", "binary": "canary\x00"})
	for words, text := range map[string]spec.Text{
		"no such file":  secret(spec.Secret{File: "absent"}),
		"it is empty":   secret(spec.Secret{File: "empty"}),
		"NUL":           secret(spec.Secret{File: "binary"}),
		"regular file":  secret(spec.Secret{File: "."}),
		"not found":     secret(spec.Secret{Command: []string{"no-such-command"}}),
		"exit status 3": shell(t, "echo canary; echo canary >&2; exit 3"),
		"more than":     shell(t, "exec yes canary"),
	} {
		refuses(t, r, text, SecretFailed, words)
		refuses(t, r, text, SecretFailed, `secret "db"`)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := r.Text(ctx, shell(t, "exec sleep 60")); err == nil || !strings.Contains(err.Error(), "deadline") {
		t.Errorf("a slow command gave %v", err)
	}
}
