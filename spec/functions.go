package spec

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// functions returns what a spec may call. None reads a file or the environment, so that
// evaluating a stranger's spec reveals nothing.
func functions() map[string]function.Function {
	// These only move strings around, so references pass through them.
	all := map[string]function.Function{
		"env": envFunction(), "try": tryfunc.TryFunc, "can": tryfunc.CanFunc,
		"concat": stdlib.ConcatFunc, "element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc,
		"join": stdlib.JoinFunc, "keys": stdlib.KeysFunc, "length": stdlib.LengthFunc,
		"merge": stdlib.MergeFunc, "reverse": stdlib.ReverseListFunc, "slice": stdlib.SliceFunc,
		"values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc, "coalescelist": stdlib.CoalesceListFunc,
		"tostring": stdlib.MakeToFunc(cty.String), "tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
		"tomap":  stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"format": guard(stdlib.FormatFunc, formatsReference), "formatlist": guard(stdlib.FormatListFunc, formatsReference),
		"lookup": guard(stdlib.LookupFunc, func(args []cty.Value) bool { return holdsReference(args[1]) }),
	}
	for name, f := range map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "chomp": stdlib.ChompFunc, "coalesce": stdlib.CoalesceFunc,
		"compact": stdlib.CompactFunc, "contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc,
		"floor": stdlib.FloorFunc, "jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc,
		"lower": stdlib.LowerFunc, "max": stdlib.MaxFunc, "min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc,
		"range": stdlib.RangeFunc, "regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc,
		"regex_replace": stdlib.RegexReplaceFunc, "replace": stdlib.ReplaceFunc, "setintersection": stdlib.SetIntersectionFunc,
		"setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc, "sort": stdlib.SortFunc,
		"split": stdlib.SplitFunc, "strlen": stdlib.StrlenFunc, "substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc,
		"trim": stdlib.TrimFunc, "trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc,
		"trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc,
		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number),
		"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
	} {
		all[name] = guard(f, anyReference)
	}
	return all
}

// hcl keeps its operators in globals, so == and != are guarded once for the whole process.
var guardComparisons = sync.OnceFunc(func() {
	hclsyntax.OpEqual.Impl = guard(hclsyntax.OpEqual.Impl, anyReference)
	hclsyntax.OpNotEqual.Impl = guard(hclsyntax.OpNotEqual.Impl, anyReference)
})

// guard makes f refuse the calls that would need a reference's value.
func guard(f function.Function, needsValue func(args []cty.Value) bool) function.Function {
	return function.New(&function.Spec{
		Params:   f.Params(),
		VarParam: f.VarParam(),
		Type: func(args []cty.Value) (cty.Type, error) {
			if needsValue(args) {
				return cty.NilType, errNeedsValue
			}
			return f.ReturnTypeForValues(args)
		},
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return f.Call(args) },
	})
}

func anyReference(args []cty.Value) bool { return slices.ContainsFunc(args, holdsReference) }

// formatsReference lets references through plain %s and %d, which cannot cut, pad or quote them.
func formatsReference(args []cty.Value) bool {
	if !anyReference(args) || !args[0].IsKnown() {
		return false
	}
	return holdsReference(args[0]) || strings.Contains(strings.NewReplacer("%%", "", "%s", "", "%d", "").Replace(args[0].AsString()), "%")
}
