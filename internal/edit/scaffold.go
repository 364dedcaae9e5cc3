package edit

import (
	"fmt"
	"slices"
)

// Scaffold records what the first add to a map had to create or reshape, so that removing
// the last entry can undo it. It is short, printable and opaque. It holds no text of its
// own, so the worst that a forged one does is drop or respell an empty map.
type Scaffold string

type scaffold struct {
	// made counts the maps that were created, from the entries' own towards the root.
	made int
	// was is what stood in the place of the outermost of them: an index into placeholders,
	// or 0 if its key was missing too.
	was int
	// padding is the number of spaces in the empty braces that were filled, or keepPadding.
	padding int
}

const (
	// keepPadding says that what the braces held is still there.
	keepPadding = -1
	maxPadding  = 16
	wasNull     = 1

	scaffoldFormat = "1:%d:%d:%d"
)

// placeholders are the ways to write a map that has no entries. The first is not used.
var placeholders = [...]string{"-", "null", "", "~", "Null", "NULL", "{}", "{ }"}

// placeholderIndex returns 0 for text that is not a placeholder.
func placeholderIndex(text string) int { return slices.Index(placeholders[1:], text) + 1 }

func (s scaffold) encode() Scaffold {
	if s == (scaffold{}) {
		return ""
	}
	return Scaffold(fmt.Sprintf(scaffoldFormat, s.made, s.was, s.padding))
}

// parseScaffold returns the zero scaffold for one that cannot belong to a path of that length.
func parseScaffold(text Scaffold, pathLength int) scaffold {
	var s scaffold
	if text == "" {
		return s
	}
	_, err := fmt.Sscanf(string(text), scaffoldFormat, &s.made, &s.was, &s.padding)
	if err != nil || s.encode() != text || s.made < 0 || s.made > pathLength+1 ||
		s.was < 0 || s.was >= len(placeholders) || s.padding < keepPadding || s.padding > maxPadding {
		return scaffold{}
	}
	return s
}
