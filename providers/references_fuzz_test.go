package providers_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/providers"
	"mcpctl/spec"
)

// pattern is a client's syntax as a regular expression. Its groups are the name, the default with
// its ":-", and a bare name.
func pattern(r providers.References) *regexp.Regexp {
	name, fallback, bare := `[A-Za-z_]\w*`, `()`, `()`
	if r.Bare {
		bare = `|\$(` + name + `)`
	}
	if r.UpperCaseOnly {
		name = `[A-Z_][A-Z0-9_]*`
	}
	if r.Defaults {
		fallback = `(:-[^}]*)?`
	}
	return regexp.MustCompile(regexp.QuoteMeta(r.Open) + `(` + name + `)` + fallback + `\}` + bare)
}

func FuzzParseAgreesWithARegexp(f *testing.F) {
	for _, seed := range []string{"a${B}c", "${A:-x}${env:B}{env:C}", "$A$1$$b_2", "${input:x}${", "${a${B}}", "${A:-${B}}"} {
		f.Add(seed)
	}
	patterns := map[*providers.Provider]*regexp.Regexp{}
	for _, p := range providers.All() {
		if p.References.Open != "" {
			patterns[p] = pattern(p.References)
		}
	}
	f.Fuzz(func(t *testing.T, s string) {
		for p, reference := range patterns {
			var want spec.Text
			literals := append(reference.Split(s, -1), "")
			matches := reference.FindAllStringSubmatch(s, -1)
			for i, groups := range matches {
				part := spec.Part{Env: groups[1] + groups[3]}
				if fallback, given := strings.CutPrefix(groups[2], ":-"); given {
					part.Default = &fallback
				}
				want = want.Append(spec.Part{Literal: literals[i]}, part)
			}
			want = want.Append(spec.Part{Literal: literals[len(matches)]})
			got, known := p.References.Parse(s)
			if !cmp.Equal(want, got) {
				t.Fatalf("%s reads %q wrongly (-want +got):\n%s", p.ID, s, cmp.Diff(want, got))
			}
			if known && strings.Contains(strings.Join(literals, "\n"), p.References.Open) {
				t.Fatalf("%s claims to know %q, which opens a reference that was not read", p.ID, s)
			}
		}
	})
}

// What a client is said to express must come back from its entry as it was declared.
func FuzzReferencesSurviveAnEntry(f *testing.F) {
	f.Add("Bearer ", "TOKEN", "", false, "")
	f.Add("a$", "b", "x:-y", true, "}$")
	f.Add("{env", "A", "", true, `\`)
	f.Add("$A", "", "", false, "{file:x}")
	f.Fuzz(func(t *testing.T, before, name, fallback string, hasDefault bool, after string) {
		middle := spec.Part{Literal: name}
		if spec.IsVariableName(name) {
			if middle = (spec.Part{Env: name}); hasDefault {
				middle.Default = &fallback
			}
		}
		text := spec.Literal(before).Append(middle, spec.Part{Literal: after})
		for _, want := range []spec.Definition{
			{Transport: spec.Stdio, Command: spec.Literal("c"), Args: []spec.Text{text}},
			{Transport: spec.Stdio, Command: spec.Literal("c"), Env: []spec.Pair{{Name: "A", Value: text}}},
			{Transport: spec.Stdio, Command: spec.Literal("c"), Cwd: text},
			{Transport: spec.HTTP, URL: spec.Literal("https://h/").Append(text...)},
			{Transport: spec.HTTP, URL: spec.Literal("https://h/"), Headers: []spec.Pair{{Name: "Authorization", Value: text}}},
		} {
			for _, p := range providers.All() {
				entry, err := p.Encode(&want)
				if err != nil {
					continue
				}
				if got, ok := p.Decode(entry); !ok || got.Opaque || !got.Equal(&want) {
					t.Fatalf("%s wrote %s, and read %+v", p.ID, entry.Value().AppendJSON(nil), got)
				}
			}
		}
	})
}
