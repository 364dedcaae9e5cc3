package spec

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Condition is an attribute that depends on what differs between machines. Its value here says
// nothing of its value elsewhere.
type Condition struct {
	// Server is empty outside a server block. Path leads from there, or from the top, to the attribute.
	Server, Path string
	// Inputs are what it depends on, such as host.user and var.region.
	Inputs []string
	// Digest is of its expression, and of the locals and defaults that it uses. Layout and comments do not count.
	Digest string
}

// conditionFinder works on a spec that has no errors.
type conditionFinder struct {
	texts map[string][]byte
	// named holds what stands behind each local.x and var.x, and traced what is known of those.
	named  map[string]hclsyntax.Expression
	traced map[string]trace
	found  []Condition
}

// trace is what an expression's value can come from.
type trace struct {
	inputs []string
	digest []byte
	// varies is set for a name that makes a Condition of whatever uses it.
	varies bool
}

func findConditions(top *hclsyntax.Body, texts map[string][]byte) []Condition {
	f := conditionFinder{texts: texts, named: map[string]hclsyntax.Expression{}, traced: map[string]trace{}}
	for _, block := range top.Blocks {
		for name, attribute := range block.Body.Attributes {
			if block.Type == "locals" {
				f.named["local."+name] = attribute.Expr
			} else if block.Type == "variable" && name == "default" {
				f.named["var."+block.Labels[0]] = attribute.Expr
			}
		}
	}
	f.search(top, "", "")
	return f.found
}

func (f *conditionFinder) search(body *hclsyntax.Body, server, path string) {
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		if expression := body.Attributes[name].Expr; f.varies(expression) {
			t := f.trace(expression)
			f.found = append(f.found, Condition{server, path + name, t.inputs, hex.EncodeToString(t.digest[:6])})
		}
	}
	for _, block := range body.Blocks {
		switch block.Type {
		case "locals", "variable": // They count where they are used.
		case "server":
			f.search(block.Body, block.Labels[0], "")
		default:
			f.search(block.Body, server, path+strings.Join(append([]string{block.Type}, block.Labels...), ".")+".")
		}
	}
}

// varies is false for a path that is only put in place, as in "${path.home}/src", which means the same everywhere.
func (f *conditionFinder) varies(expression hclsyntax.Expression) bool {
	switch e := expression.(type) {
	case *hclsyntax.LiteralValueExpr:
		return false
	case *hclsyntax.ScopeTraversalExpr:
		return slices.ContainsFunc(f.namesIn(e.Traversal), func(name string) bool { return f.traceName(name).varies })
	case *hclsyntax.TemplateWrapExpr:
		return f.varies(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		return slices.ContainsFunc(e.Parts, f.varies)
	case *hclsyntax.TupleConsExpr:
		return slices.ContainsFunc(e.Exprs, f.varies)
	case *hclsyntax.ObjectConsExpr:
		return slices.ContainsFunc(e.Items, func(item hclsyntax.ObjectConsItem) bool {
			return f.varies(item.KeyExpr) || f.varies(item.ValueExpr)
		})
	case *hclsyntax.FunctionCallExpr:
		return e.Name != "detected" && len(f.trace(e).inputs) > 0
	default:
		return len(f.trace(expression).inputs) > 0
	}
}

func (f *conditionFinder) trace(expression hclsyntax.Expression) trace {
	var inputs []string
	digest := sha256.New()
	at := expression.Range()
	tokens, _ := hclsyntax.LexExpression(at.SliceBytes(f.texts[at.Filename]), "", hcl.InitialPos)
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			fmt.Fprintf(digest, "%q", token.Bytes)
		}
	}
	_ = hclsyntax.VisitAll(expression, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && call.Name == "detected" {
			inputs = append(inputs, "detected()")
		}
		return nil
	})
	for _, traversal := range expression.Variables() {
		for _, name := range f.namesIn(traversal) {
			behind := f.traceName(name)
			inputs = append(inputs, behind.inputs...)
			digest.Write(behind.digest)
		}
	}
	slices.Sort(inputs)
	return trace{inputs: slices.Compact(inputs), digest: digest.Sum(nil)}
}

// namesIn returns local.x for a traversal that starts so, and for one such as var[KEY] all that it may mean.
func (f *conditionFinder) namesIn(traversal hcl.Traversal) []string {
	root := traversal.RootName()
	if step := stepAfter(root, traversal); step != "" {
		return []string{root + "." + step}
	}
	all := slices.DeleteFunc(slices.Sorted(maps.Keys(f.named)), func(name string) bool { return !strings.HasPrefix(name, root+".") })
	return append(all, root)
}

func (f *conditionFinder) traceName(name string) trace {
	t, known := f.traced[name]
	if known {
		return t
	}
	if expression := f.named[name]; expression != nil {
		f.traced[name] = t // A branch that was not taken may name this local again.
		t = f.trace(expression)
		t.varies = f.varies(expression)
	}
	// A secret has no value to compute with.
	if root, _, _ := strings.Cut(name, "."); root != "local" && root != "secret" {
		t.inputs, t.varies = append(slices.Clip(t.inputs), name), root != "path"
	}
	f.traced[name] = t
	return t
}
