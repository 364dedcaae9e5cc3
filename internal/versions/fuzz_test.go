package versions

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var comparator = regexp.MustCompile(`^(|=|\^|~|[<>]=?)v?(\d+)(?:\.(\d+)(?:\.(\d+|x))?|\.x)?$`)

// holds is a second reading of one comparator, for releases: it compares the numbers that are
// given, where ParseRange computes bounds.
func holds(word string, release []uint64) (in, understood bool) {
	groups := comparator.FindStringSubmatch(word)
	if groups == nil {
		return false, false
	}
	var given []uint64
	for _, field := range groups[2:] {
		if field != "" && field != "x" {
			number, err := strconv.ParseUint(field, 10, 63)
			if err != nil {
				return false, false
			}
			given = append(given, number)
		}
	}
	order, fixed := slices.Compare(release[:len(given)], given), len(given)
	switch operator := groups[1]; operator {
	case "<", "<=", ">", ">=":
		return strings.Contains(operator, string("<=>"[order+1])), true
	case "~":
		fixed = min(fixed, 2)
	case "^":
		if i := slices.IndexFunc(given, func(n uint64) bool { return n > 0 }); i >= 0 {
			fixed = i + 1
		}
	}
	return order >= 0 && slices.Equal(release[:fixed], given[:fixed]), true
}

func FuzzRange(f *testing.F) {
	for _, seed := range []string{"^1.2", "~0.2.3 || >=2 <3", "1.x", "0.3 - 1.2", "<=v1.2.x", "^1.2.3-rc.1", ">9223372036854775807"} {
		f.Add(seed, uint8(1), uint8(2), uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, major, minor, patch uint8) {
		version := fmt.Sprintf("%d.%d.%d", major, minor, patch)
		allowed, ok := ParseRange(text)
		if !strings.Contains(text, "-") && allowed.Contains(version+"-rc.1") {
			t.Fatalf("%q names no prerelease, and holds one of %s", text, version)
		}
		want := false
		for alternative := range strings.SplitSeq(text, "||") {
			words, all := strings.Fields(alternative), true
			if len(words) == 3 && words[1] == "-" {
				words = []string{">=" + words[0], "<=" + words[2]}
			}
			for _, word := range words {
				in, understood := holds(word, []uint64{uint64(major), uint64(minor), uint64(patch)})
				if !understood {
					return
				}
				all = all && in
			}
			want = want || all
		}
		if got := allowed.Contains(version); !ok || got != want {
			t.Fatalf("%q (a range: %t) holds %s: %t, want %t", text, ok, version, got, want)
		}
	})
}
