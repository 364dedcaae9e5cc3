package oauth

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// The file has the name and the format of commit 57e0519. Never regenerate it.
func TestReleasedSignInIsFoundAndReadWhole(t *testing.T) {
	a, err := New(Config{ServerURL: "https://mcp.example/mcp", Scopes: []string{"read"}, Store: Store{Dir: "testdata/v1"}})
	if err != nil {
		t.Fatal(err)
	}
	noon := time.Date(2027, 1, 8, 12, 0, 0, 0, time.UTC)
	want := &grant{
		Issuer: "https://auth.example", TokenURL: "https://auth.example/token", RevocationURL: "https://auth.example/revoke",
		Resource: "https://mcp.example/mcp", Client: client{"id", "registered", authBasic}, Port: 8765,
		Scopes: []string{"read"}, Wanted: []string{"write"}, AccessToken: "access", RefreshToken: "refresh",
		SignedIn: noon, Issued: noon, Expires: noon.Add(time.Hour),
	}
	if got, err := a.slot.load(); err != nil || !cmp.Equal(want, got) {
		t.Fatalf("%v (-want +got):\n%s", err, cmp.Diff(want, got))
	}
}
