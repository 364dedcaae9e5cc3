package display

import "testing"

func TestMarkdownCode(t *testing.T) {
	for text, want := range map[string]string{
		"@team [x](y) <b>": "`@team [x](y) <b>`",
		"a `b` ``c`` d":    "```a `b` ``c`` d```",
		"`":                "`` ` ``",
		"":                 "`  `",
		"a\n\n# b\x1b":     "`a\\n\\n# b\\x1b`",
	} {
		if got := MarkdownCode(text); got != want {
			t.Errorf("MarkdownCode(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMarkdownBlock(t *testing.T) {
	got, want := MarkdownBlock("diff", "+ a\r```\n```\n# b\n"), "````diff\n+ a\\r```\n```\n# b\n````\n"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
