package codemode

import (
	"strings"
	"testing"

	"mcpctl/spec"
)

func TestCompact(t *testing.T) {
	long := strings.Repeat("é", 6000)
	for _, c := range []struct {
		spec.Compaction
		text, head, tail string
	}{
		{spec.Compaction{}, long, long[:10000], ""},
		{spec.Compaction{Strategy: "summarize"}, long, long[:3000], long[:3000]},
		{spec.Compaction{Bytes: 11999}, long, long[:10000], ""},
		{spec.Compaction{Tokens: 2999, Bytes: 50000}, long, long[:10000], ""},
		{spec.Compaction{Bytes: 12000, Tokens: 3000}, long, long, ""},
		{spec.Compaction{Bytes: 1}, "short", "short", ""},
		{spec.Compaction{TruncateLength: 3}, "a👨‍👩‍👧b", "a", ""},
		{spec.Compaction{TruncateLength: 2}, "ae\u0301b", "a", ""},
		{spec.Compaction{Strategy: "summarize", SummaryMaxLength: 6}, "🇩🇪🇫🇷🇮🇹🇪🇸", "🇩🇪", "🇪🇸"},
		{spec.Compaction{Strategy: "summarize", SummaryMaxLength: 1}, "abc", "a", ""},
	} {
		got, err := Compact(&spec.Spec{Codemode: &spec.Codemode{Compaction: &c.Compaction}}, "s", "t", c.text)
		head, rest, _ := strings.Cut(got, "\n[")
		if _, tail, _ := strings.Cut(rest, "]\n"); err != nil || head != c.head || tail != c.tail {
			t.Errorf("%+v on %.20q: got %d and %d bytes, %.40q, %v", c.Compaction, c.text, len(head), len(tail), got, err)
		}
	}
}
