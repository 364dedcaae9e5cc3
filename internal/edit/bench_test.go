package edit

import (
	"fmt"
	"testing"

	"mcpctl/internal/value"
)

const typicalEntry = `{"command": "npx", "args": ["-y", "@example/server@1.2.3", "--flag"], "env": {"TOKEN": "${TOKEN}"}}`

// largeJSON resembles the state that Claude Code keeps beside its servers.
func largeJSON(size int) []byte {
	out := []byte("{\n  \"projects\": {\n")
	for i := 0; len(out) < size; i++ {
		out = fmt.Appendf(out, `    "/home/user/src/project-%d": {
      "allowedTools": [],
      "history": [
        {
          "display": "Find out why the \"build\" step fails on the second run,\nthen fix it and add a test for the cause",
          "pastedContents": {}
        }
      ],
      "hasTrustDialogAccepted": true,
      "lastCost": 0.123456,
      "lastSessionId": "0b1f6c1e-7d0e-4c57-9d53-3a1f0c9e2b44"
    },
`, i)
	}
	return append(out, "    \"/\": {}\n  },\n  \"mcpServers\": {\n    \"a\": "+typicalEntry+"\n  }\n}\n"...)
}

func benchmarkFile(b *testing.B, syntax Syntax, src []byte, changes []Change) {
	path := []string{"mcpServers"}
	d, err := Open(syntax, src, path)
	if err != nil {
		b.Fatal(err)
	}
	run := func(name string, step func() error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := step(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("open", func() error { _, err := Open(syntax, src, path); return err })
	run("edit", func() error { _, err := d.Edit(changes, Options{}); return err })
}

// BenchmarkEntries opens a file, and replaces or removes every one of its entries.
func BenchmarkEntries(b *testing.B) {
	entry := parse(typicalEntry)
	for _, syntax := range []Syntax{JSON, TOML, YAML} {
		for _, n := range []int{10, 100, 1000, 10000} {
			b.Run(fmt.Sprint(syntax, "/", n), func(b *testing.B) {
				entries, changes := make(value.Map, n), make([]Change, n)
				for i := range entries {
					entries[i] = value.Field{Key: fmt.Sprint("server-", i), Value: entry}
					if changes[i].Name = entries[i].Key; i%2 == 0 {
						changes[i].Value = &entry
					}
				}
				src, err := Encode(syntax, value.Map{{Key: "mcpServers", Value: entries.Value()}})
				if err != nil {
					b.Fatal(err)
				}
				benchmarkFile(b, syntax, src, changes)
			})
		}
	}
}

func BenchmarkFiveMegabytes(b *testing.B) {
	benchmarkFile(b, JSON, largeJSON(5<<20), []Change{set("b", typicalEntry)})
}
