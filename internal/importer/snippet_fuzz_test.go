package importer

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/internal/host"
	"mcpctl/spec"
)

// A snippet that is accepted holds no placeholder as text, and every spelling of a reference means the same.
func FuzzReferences(f *testing.F) {
	f.Add("Bearer ", "${A:-b}/{env:C}")
	f.Add("${userHome}/${input:api-key}", "${workspaceFolder}")
	f.Add("${A:-${input:b}}", "{file:x}")
	f.Add("", "${A:-{env:B}}")
	f.Fuzz(func(t *testing.T, before, after string) {
		read := func(s string) (spec.Text, bool) { return readReferences(spec.Literal(s), host.Host{Home: "/home/me"}) }
		var sides [2]spec.Text
		for i, s := range []string{before, after} {
			var known bool
			if sides[i], known = read(s); !known {
				return
			}
			for _, part := range sides[i] {
				kept := part.Literal
				if part.Default != nil {
					kept = *part.Default
				}
				if strings.Contains(kept, "${") || strings.Contains(kept, "{env:") || strings.Contains(kept, "{file:") {
					t.Fatalf("%q was accepted with the text %q", s, kept)
				}
			}
			if !strings.Contains(s, "{") && sides[i].String() != s {
				t.Fatalf("%q became %q", s, sides[i])
			}
		}
		want := sides[0].Append(spec.Part{Env: "API_KEY"}).Append(sides[1]...)
		for _, spelling := range []string{"${API_KEY}", "${env:API_KEY}", "{env:API_KEY}", "${input:api-key}"} {
			if spelling[0] == '{' && strings.HasSuffix(before, "$") {
				continue // Together they are another spelling.
			}
			if got, known := read(before + spelling + after); !known || !cmp.Equal(want, got) {
				t.Fatalf("%q: known is %t (-want +got):\n%s", before+spelling+after, known, cmp.Diff(want, got))
			}
		}
	})
}
