package display

import "strings"

// MarkdownCode returns s as a code span. Only there does text stay text on a code host: escapes
// would still leave links, @mentions and :emoji:. It is not for a table's cell.
func MarkdownCode(s string) string {
	s = Line(s)
	fence := fenceFor(s, 1)
	// A reader strips one space from each end, if both have one.
	if s == "" || strings.Trim(s, "` ") != s {
		s = " " + s + " "
	}
	return fence + s + fence
}

// MarkdownBlock returns text as a fenced block that it cannot close, with a final newline.
func MarkdownBlock(language, text string) string {
	text = Lines(strings.TrimSuffix(text, "\n"))
	fence := fenceFor(text, 3)
	return fence + language + "\n" + text + "\n" + fence + "\n"
}

// fenceFor returns more backticks than s has in a row.
func fenceFor(s string, least int) string {
	run := 0
	for i := range len(s) {
		if run++; s[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
