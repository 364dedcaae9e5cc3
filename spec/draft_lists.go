package spec

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func (d *Draft) list(at Address, name string) (*draftFile, *hclsyntax.TupleConsExpr) {
	f, attribute := d.attribute(at, name)
	if attribute == nil {
		return nil, nil
	}
	list, _ := attribute.Expr.(*hclsyntax.TupleConsExpr)
	return f, list
}

// AddItem appends a string to a list, and reports false unless that is written out in brackets.
func (d *Draft) AddItem(at Address, name, item string) bool {
	f, list := d.list(at, name)
	if list == nil {
		return false
	}
	text, closing := string(Quote(item)), list.SrcRange.End.Byte-1
	if len(list.Exprs) == 0 {
		f.splice(closing, closing, text)
		return true
	}
	last := list.Exprs[len(list.Exprs)-1].Range()
	if start := f.lineStart(closing); f.isBlank(start, closing) && f.commaAfter(last.End.Byte, closing) >= 0 {
		f.splice(start, start, f.indentAt(last.Start.Byte)+text+",\n")
	} else {
		f.splice(last.End.Byte, last.End.Byte, ", "+text)
	}
	return true
}

// DropItem removes the strings that match from a list that is written out in brackets, and
// reports whether there was one.
func (d *Draft) DropItem(at Address, name string, matches func(item string) bool) (dropped bool) {
	for ; ; dropped = true {
		f, list := d.list(at, name)
		if list == nil {
			return dropped
		}
		i := slices.IndexFunc(list.Exprs, func(item hclsyntax.Expression) bool { return matches(plainString(item)) })
		if i < 0 {
			return dropped
		}
		start, end := list.Exprs[i].Range().Start.Byte, list.Exprs[i].Range().End.Byte
		comma := f.commaAfter(end, list.SrcRange.End.Byte)
		before := strings.TrimRight(f.text[:start], " \t")
		switch {
		case comma >= 0 && f.isBlank(end, comma):
			f.cut(start, comma+1)
		case comma >= 0:
			f.cut(comma, comma+1)
			f.cut(start, end)
		case strings.HasSuffix(before, ","):
			f.splice(len(before)-1, end, "")
		default:
			f.cut(start, end)
		}
	}
}

// commaAfter returns the offset of the comma that follows an item of a list, or -1.
func (f *draftFile) commaAfter(start, end int) int {
	tokens, _ := hclsyntax.LexConfig([]byte(f.text[start:end]), "", hcl.InitialPos)
	if i := slices.IndexFunc(tokens, func(t hclsyntax.Token) bool { return t.Type == hclsyntax.TokenComma }); i >= 0 {
		return start + tokens[i].Range.Start.Byte
	}
	return -1
}
