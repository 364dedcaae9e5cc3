package versions

import (
	"slices"
	"strings"
	"testing"
)

func TestRanges(t *testing.T) {
	all := strings.Fields("0.0.3 0.0.4 0.2.3 0.3.0 1.2.0 1.2.3 1.3.0-rc.1 1.10.0 2.0.0-rc.1 v2.1.0 nightly 3")
	for text, want := range map[string]string{
		"*":                "0.0.3 0.0.4 0.2.3 0.3.0 1.2.0 1.2.3 1.10.0 v2.1.0",
		"^1.2.1":           "1.2.3 1.10.0",
		"^0.2":             "0.2.3",
		"^0.0.3":           "0.0.3",
		"^0":               "0.0.3 0.0.4 0.2.3 0.3.0",
		"~1.2":             "1.2.0 1.2.3",
		"1.x":              "1.2.0 1.2.3 1.10.0",
		"1.2.3":            "1.2.3",
		">1.2":             "1.10.0 v2.1.0",
		">= 1.2.3 <2":      "1.2.3 1.10.0",
		"0.3 - 1.2":        "0.3.0 1.2.0 1.2.3",
		"<0.0.4 || >=2":    "0.0.3 v2.1.0",
		"^2.0.0-beta":      "2.0.0-rc.1 v2.1.0",
		">=1.3.0-0 <=1.10": "1.3.0-rc.1 1.10.0",
		"^9":               "",
	} {
		allowed, ok := ParseRange(text)
		got := slices.DeleteFunc(slices.Clone(all), func(v string) bool { return !allowed.Contains(v) })
		if !ok || strings.Join(got, " ") != want {
			t.Errorf("%q holds %v, want %s", text, got, want)
		}
		if highest := allowed.Highest(all); !strings.HasSuffix(want, highest) {
			t.Errorf("the highest in %q is %q", text, highest)
		}
	}
	for _, text := range []string{"latest", "1.2.3.4", "1.x.3", "=>1", "^", "1.2-rc"} {
		if _, ok := ParseRange(text); ok {
			t.Errorf("%q was taken for a range", text)
		}
	}
}
