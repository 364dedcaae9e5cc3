package sqlstore_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"mcpctl/internal/recall/archive"
	rt "mcpctl/internal/recall/recalltest"
	"mcpctl/internal/recall/server"
	"mcpctl/internal/recall/sqlstore"
)

// Commit 57e0519 wrote testdata/v1.db and its export. Never regenerate them.
func TestReleasedDatabaseAndExportOpenWhole(t *testing.T) {
	dir := t.TempDir()
	rt.Must(t, os.CopyFS(dir, os.DirFS("testdata")))
	export, err := os.Open(filepath.Join(dir, "v1.jsonl"))
	rt.Must(t, err)
	defer export.Close()
	imported, opened := rt.Open(t, rt.SQLite(t)), rt.Open(t, filepath.Join(dir, "v1.db"))
	_, _, err = archive.Import(t.Context(), imported, export)
	rt.Must(t, err)
	rt.Equal(t, "the number of items", len(rt.Everything(t, opened)), 6)
	rt.Equal(t, "items", rt.Everything(t, opened), rt.Everything(t, imported))

	const keyOfTheFixture = "mcr_a5606335c96c7ac65ac3075726b2bce731ff17f064e45731"
	c := rt.Client{URL: rt.Serve(t, opened, server.Options{}).URL, Key: keyOfTheFixture}
	for query, want := range map[string]string{
		`deploy friday "release branch"`: "We deployed from the release branch, never on Fridays",
		"cafe 東京":                        "Le café de 東京 ferme tôt",
	} {
		rt.Equal(t, query, rt.Contents(c.Call(t, "modern", "search", rt.Object{"query": query}).Observations), []string{want})
	}
}

// A database that has run a migration never sees an edit of it.
func TestReleasedPostgresMigrationIsUnchanged(t *testing.T) {
	rt.Equal(t, "its digest", fmt.Sprintf("%.8x", sha256.Sum256([]byte(sqlstore.PostgresMigrations[0]))), "71d8b53fb3b85541")
}
