//go:build bench && linux

// Package author times list and import over every client, beside `mcpctl version`.
package author

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mcpctl/bench/timing"
	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/internal/testenv"
	"mcpctl/internal/value"
	"mcpctl/providers"
	"mcpctl/spec"
)

const serversPerClient = 20

// server is the nth of a client. One in five has a plaintext token, if those are wanted.
func server(name string, n int, tokens bool) *spec.Definition {
	d := &spec.Definition{
		Transport: spec.Stdio, Command: spec.Literal("npx"), Args: []spec.Text{spec.Literal("-y"), spec.Literal("@acme/" + name + "@latest")},
		Env: []spec.Pair{{Name: "LOG_LEVEL", Value: spec.Literal("info")}},
	}
	if n%3 == 1 {
		d = &spec.Definition{Transport: spec.HTTP, URL: spec.Literal("https://" + name + ".example/mcp")}
	} else if tokens && n%5 == 0 {
		d.Env = append(d.Env, spec.Pair{Name: "TOKEN", Value: spec.Literal("token-of-" + name)})
	}
	return d
}

// fill gives every client its servers, of which own are in no other client.
func fill(b *testing.B, h host.Host, own int, tokens bool) {
	for _, p := range providers.All() {
		var entries value.Map
		for n := range serversPerClient {
			name := fmt.Sprintf("shared-%d", n)
			if n < own {
				name = fmt.Sprintf("%s-%d", p.ID, n)
			}
			entry, err := p.Encode(server(name, n, tokens))
			if err != nil { // It has no remote servers.
				entry, _ = p.Encode(server(name, 2, tokens))
			}
			entries.Set(name, p.Entry.Complete(name, entry).Value())
		}
		for _, key := range slices.Backward(p.Files.Key) {
			entries = value.Map{{Key: key, Value: entries.Value()}}
		}
		path := p.Files.User(h)[0]
		content, err := edit.Encode(p.Files.Syntax, entries)
		check(b, err)
		check(b, os.MkdirAll(filepath.Dir(path), 0o755))
		check(b, os.WriteFile(path, content, 0o644))
	}
}

func check(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}

func BenchmarkImport(b *testing.B) {
	binary := testenv.Build(b, "cmd/mcpctl")
	for _, c := range []struct {
		name   string
		own    int
		tokens bool
	}{{"same", 0, false}, {"tokens", 0, true}, {"distinct", serversPerClient, false}} {
		b.Run(c.name, func(b *testing.B) {
			h, dir := host.Host{OS: "linux", Home: b.TempDir(), LookupEnv: func(string) (string, bool) { return "", false }}, b.TempDir()
			fill(b, h, c.own, c.tokens)
			command := func(name string) timing.Command {
				return timing.Command{
					Name: name, Argv: []string{binary, name}, Dir: dir, Env: []string{"HOME=" + h.Home, "PATH=/usr/bin:/bin", "MCPCTL_KEYRING=off"},
					Before: func() {
						check(b, os.RemoveAll(filepath.Join(dir, spec.FileName)))
						check(b, os.RemoveAll(h.StateDir()))
					},
				}
			}
			timing.Compare(b, 41, command("version"), command("list"), command("import"))
		})
	}
}
