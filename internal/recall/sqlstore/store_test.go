package sqlstore_test

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"mcpctl/internal/fault"
	"mcpctl/internal/recall"
	rt "mcpctl/internal/recall/recalltest"
	"mcpctl/internal/recall/server"
	"mcpctl/internal/recall/sqlstore"
)

// e2e/recall runs the same suite on PostgreSQL.
func TestSQLite(t *testing.T) { rt.Suite(t, rt.SQLite) }

// Prefixes are stored, so a change to them also needs a migration.
func TestLookalikesShareAPrefix(t *testing.T) {
	for _, pair := range rt.Lookalikes {
		rt.Equal(t, "the prefix", sqlstore.TermPrefix(pair[0]), sqlstore.TermPrefix(pair[1]))
	}
}

func TestFilesArePrivateAndHoldNoSecret(t *testing.T) {
	path := rt.SQLite(t)
	store := rt.Open(t, path)
	c := rt.Serve(t, store, server.Options{}).Client(t, "team", "p", recall.Write)
	pasted := c.Remember(t, "", "hunter2hunter2", "kept")[0]
	c.Do(t, 204, "DELETE", server.MemoriesPath+"/"+pasted.ID, nil)
	for _, file := range []string{path, path + "-wal"} {
		info, err := os.Stat(file)
		rt.Must(t, err)
		rt.Equal(t, file+" is private", info.Mode().Perm() == 0o600 || runtime.GOOS == "windows", true)
	}
	rt.Must(t, store.Close())
	content, err := os.ReadFile(path)
	rt.Must(t, err)
	for text, want := range map[string]bool{"kept": true, "hunter2": false, c.Key[4:]: false} {
		rt.Equal(t, "the file has "+text, bytes.Contains(content, []byte(text)), want)
	}
}

func TestUnusableDatabases(t *testing.T) {
	newer := filepath.Join(t.TempDir(), "newer.db")
	rt.Must(t, rt.Open(t, newer).Close())
	conn, err := sqlite3.Open(newer)
	rt.Must(t, err)
	rt.Must(t, conn.Exec("UPDATE recall_schema SET version = 99"))
	rt.Must(t, conn.Close())
	text, notes := filepath.Join(t.TempDir(), "notes.txt"), strings.Repeat("my notes\n", 100)
	rt.Must(t, os.WriteFile(text, []byte(notes), 0o600))
	missing := filepath.Join(t.TempDir(), "missing.db")

	for location, want := range map[string]string{
		newer:                               "version 99",
		text:                                "not a database",
		missing:                             "missing.db",
		"mysql://u:hunter2@127.0.0.1/x":     "neither",
		"host=127.0.0.1 password=hunter2":   "neither",
		"postgres://u:hunter2%zz@127.0.0.1": "not valid",
	} {
		_, err := sqlstore.Open(t.Context(), location, false)
		rt.Equal(t, location, fault.From(err).Code, recall.BadDatabase)
		rt.Contains(t, err.Error(), want)
		rt.Equal(t, "shows the password", strings.Contains(err.Error(), "hunter2"), false)
	}
	after, err := os.ReadFile(text)
	rt.Must(t, err)
	rt.Equal(t, "the other file", string(after), notes)
	_, err = os.Stat(missing)
	rt.Equal(t, "still missing", os.IsNotExist(err), true)
}
