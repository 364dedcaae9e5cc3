//go:build e2e && linux

// Package recall tests mcpctl-recall on a real PostgreSQL and with real clients.
package recall

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	rt "mcpctl/internal/recall/recalltest"
	"mcpctl/internal/testenv"
)

func TestPostgres(t *testing.T) {
	postgres, path := rt.StartPostgres(t), testenv.Build(t, "cmd/mcpctl-recall")
	rt.Suite(t, postgres.Database)
	rt.ProcessSuite(t, path, postgres.Database)

	t.Run("MoveFromSQLite", func(t *testing.T) {
		from, to := rt.Program{Path: path, DB: rt.SQLite(t)}, rt.Program{Path: path, DB: postgres.Database(t)}
		c := from.Writer(t)
		c.URL = from.Serve(t).URL(t)
		c.Remember(t, "", rt.Numbered("note\x00%d 東京", 500)...)
		want := c.Call(t, "modern", "search", rt.Object{"query": "東京 -499"}).Observations
		load := to.Command("import")
		load.Stdin = strings.NewReader(from.Run(t, "export"))
		rt.Output(t, load)
		rt.Equal(t, "items", rt.Everything(t, rt.Open(t, to.DB)), rt.Everything(t, rt.Open(t, from.DB)))
		c.URL = to.Serve(t).URL(t)
		rt.Equal(t, "with the old key", c.Call(t, "modern", "search", rt.Object{"query": "東京 -499"}).Observations, want)
	})

	t.Run("Faults", func(t *testing.T) {
		program := rt.Program{Path: path, DB: postgres.Database(t)}
		c := program.Writer(t)
		c.URL = program.Serve(t).URL(t)
		c.Remember(t, "", "precious")
		change := func(statement string) {
			conn, err := pgx.Connect(t.Context(), program.DB)
			rt.Must(t, err)
			defer conn.Close(t.Context())
			_, err = conn.Exec(t.Context(), statement)
			rt.Must(t, err)
		}

		change("ALTER TABLE recall_audit RENAME TO elsewhere")
		rt.Equal(t, "a read without audit", c.Call(t, "legacy", "recent", nil).Body, "the memory is unavailable; try again later")
		c.Do(t, 503, "POST", "/v1/memories", `{"content":"unaudited"}`)
		change("ALTER TABLE elsewhere RENAME TO recall_audit")

		postgres.Crash()
		c.Do(t, 503, "GET", "/healthz", nil)
		c.Do(t, 503, "POST", "/v1/mcp", "{}")
		postgres.Start(t)
		// Each connection from before the crash may fail one call.
		answer := c.Call(t, "rest", "recent", nil)
		for tries := 0; answer.Status == 503 && tries < 12; tries++ {
			answer = c.Call(t, "rest", "recent", nil)
		}
		rt.Equal(t, "after the database's crash", rt.Contents(answer.Observations), []string{"precious"})

		change("UPDATE recall_schema SET version = 99")
		c.Do(t, 503, "GET", "/healthz", nil)
		out, _ := program.Command("keys", "list").CombinedOutput()
		rt.Contains(t, string(out), "version 99")
	})
}
