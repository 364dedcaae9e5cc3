package codemode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/apparentlymart/go-textseg/v17/textseg"

	"mcpctl/internal/safefile"
	"mcpctl/spec"
)

const (
	defaultTruncateLength = 5000
	defaultSummaryLength  = 3000
	bytesPerToken         = 4
)

// Compact shortens the text of a tool's result as the spec says. If it cannot save the text, it
// returns that whole with the error: the tool has run, and may not be safe to run again.
func Compact(s *spec.Spec, server, tool, text string) (string, error) {
	if s.Codemode == nil || s.Codemode.Compaction == nil || !isOver(s.Codemode.Compaction, text) {
		return text, nil
	}
	switch c := s.Codemode.Compaction; c.Strategy {
	case "summarize":
		length := cmp.Or(c.SummaryMaxLength, defaultSummaryLength)
		return shorten(text, length-length/2, length/2), nil
	case "persist-to-file":
		return persist(s, server+"."+fileName(tool), text)
	default:
		return shorten(text, cmp.Or(c.TruncateLength, defaultTruncateLength), 0), nil
	}
}

// isOver reports whether text passes either threshold. With neither, the strategy's length decides.
func isOver(c *spec.Compaction, text string) bool {
	if c.Bytes == 0 && c.Tokens == 0 {
		return c.Strategy != "persist-to-file" || utf8.RuneCountInString(text) > defaultTruncateLength
	}
	return c.Bytes > 0 && len(text) > c.Bytes || c.Tokens > 0 && (len(text)+bytesPerToken-1)/bytesPerToken > c.Tokens
}

// shorten keeps at most so many code points from the start and from the end.
func shorten(text string, head, tail int) string {
	total := utf8.RuneCountInString(text)
	if total <= head+tail {
		return text
	}
	headEnd, _ := characterAt(text, offsetOf(text, head))
	tailStart := offsetOf(text, total-tail)
	if start, end := characterAt(text, tailStart); start != tailStart {
		tailStart = end
	}
	left := utf8.RuneCountInString(text[headEnd:tailStart])
	return fmt.Sprintf("%s\n[%d of %d characters left out; --full prints all]\n%s", text[:headEnd], left, total, text[tailStart:])
}

// offsetOf returns where the code point with that index starts.
func offsetOf(text string, index int) int {
	for offset := range text {
		if index--; index < 0 {
			return offset
		}
	}
	return len(text)
}

// characterAt returns the bounds of what a reader sees as one character, such as a flag or a letter
// with its accents, around an offset.
func characterAt(text string, offset int) (start, end int) {
	// A character never goes on past a line end.
	start = strings.LastIndexByte(text[:offset], '\n') + 1
	for rest := []byte(text[start:]); len(rest) > 0; {
		size, _, _ := textseg.ScanGraphemeClusters(rest, true)
		if size = max(size, 1); start+size > offset {
			return start, start + size
		}
		start, rest = start+size, rest[size:]
	}
	return start, start
}

// persist gives each result a folder that git ignores by itself, since persist_dir may hold the
// user's own files.
func persist(s *spec.Spec, label, text string) (string, error) {
	dir := cmp.Or(s.Codemode.Compaction.PersistDir, filepath.Join(s.Codemode.OutDir, ".results"))
	folder, name := filepath.Join(s.Dir, dir, label+"."+digest(text)[:12]), "result.txt"
	if json.Valid([]byte(text)) {
		name = "result.json"
	}
	for _, file := range [][2]string{{".gitignore", "*\n"}, {name, text}} {
		if err := writeInProject(s, filepath.Join(folder, file[0]), file[1], safefile.Private); err != nil {
			return text, err
		}
	}
	return fmt.Sprintf("The result has %d bytes, and is saved in %s", len(text), filepath.Join(folder, name)), nil
}
