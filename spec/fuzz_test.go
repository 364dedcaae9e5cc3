package spec

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// FuzzPieces checks that wherever skim would cut a valid source, both halves are valid too and
// hold the same items.
func FuzzPieces(f *testing.F) {
	f.Add("a = \"${\"}\"} $${ %{ if true }x%{ endif }\"\nb = <<-E\n}\n${1}\n E\n/* {\n */\nc \"d\" {\n e = [1,\n2] # }\n}\n")
	f.Add("\xe8\n0=0")
	f.Fuzz(func(t *testing.T, text string) {
		src := []byte(text + "\n")
		o := outline{src: src, cuts: []int{0}, pieceSize: 1}
		for o.at < len(src) && o.refusal == "" {
			o.code(0)
		}
		if o.refusal != "" {
			return
		}
		items := func(src []byte) (int, bool) {
			file, problems := hclsyntax.ParseConfig(src, "", hcl.InitialPos)
			body := file.Body.(*hclsyntax.Body)
			return len(body.Attributes) + len(body.Blocks), !problems.HasErrors()
		}
		want, valid := items(src)
		for _, cut := range o.cuts {
			first, firstValid := items(src[:cut])
			second, secondValid := items(src[cut:])
			if valid && (!firstValid || !secondValid || first+second != want) {
				t.Fatalf("a cut at %d changes the meaning", cut)
			}
		}
	})
}

// FuzzReferences checks that no string makes a reference that env() would not, and that a
// reference comes back from between any two literals.
func FuzzReferences(f *testing.F) {
	f.Add("a", "NAME", "default", referenceClose)
	f.Fuzz(func(t *testing.T, before, name, fallback, after string) {
		text, _ := splitReferences(before+name+after, nil)
		for _, part := range text {
			if part.Secret != nil || part.Env != "" && !IsVariableName(part.Env) {
				t.Fatalf("made the reference %+v", part)
			}
		}
		args := []cty.Value{cty.StringVal(name), cty.StringVal(fallback)}
		reference, err := envFunction().Call(args)
		if err != nil || strings.Contains(before+" "+after, referenceOpen) {
			return
		}
		text, err = splitReferences(before+reference.AsString()+after, nil)
		if err != nil {
			t.Fatal(err)
		}
		same(t, Literal(before).Append(Part{Env: args[0].AsString(), Default: new(args[1].AsString())}, Part{Literal: after}), text)
	})
}
