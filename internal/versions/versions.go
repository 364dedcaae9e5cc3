// Package versions matches semantic versions against ranges written as for npm.
package versions

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
)

// canonical returns a whole version, such as 1.2.3 or v1.2.3-rc.1, in the form that semver
// takes. It returns "" for anything else.
func canonical(version string) string {
	version = "v" + strings.TrimPrefix(version, "v")
	if whole := semver.Canonical(version); strings.HasPrefix(version, whole) {
		return whole
	}
	return ""
}

// IsExact reports whether version has all three numbers.
func IsExact(version string) bool { return canonical(version) != "" }

// Compare orders versions. What is not exact comes before all that is.
func Compare(a, b string) int { return semver.Compare(canonical(a), canonical(b)) }

// Range is alternatives, each of which is bounds that must all hold.
type Range [][]bound

type bound struct{ operator, version string }

// Stable is the range of every version that is no prerelease.
func Stable() Range { return Range{nil} }

// ParseRange reads ranges such as "^1.2", "~1.2.3", "1.x", ">=1 <3", "1 - 2" and "1 || 2".
func ParseRange(text string) (Range, bool) {
	var alternatives Range
	for alternative := range strings.SplitSeq(text, "||") {
		words := strings.Fields(alternative)
		if len(words) == 3 && words[1] == "-" {
			words = []string{">=" + words[0], "<=" + words[2]}
		}
		var bounds []bound
		for i := 0; i < len(words); i++ {
			version := strings.TrimLeft(words[i], "^~<>=")
			operator := strings.TrimSuffix(words[i], version)
			if version == "" && i+1 < len(words) {
				i++
				version = words[i]
			}
			more, ok := parseBounds(operator, version)
			if !ok {
				return nil, false
			}
			bounds = append(bounds, more...)
		}
		alternatives = append(alternatives, bounds)
	}
	return alternatives, true
}

func parseBounds(operator, version string) ([]bound, bool) {
	var numbers [3]uint64
	given := 0
	core, _, _ := strings.Cut(strings.TrimPrefix(version, "v"), "+")
	core, _, isPrerelease := strings.Cut(core, "-")
	for i, field := range strings.Split(core, ".") {
		if field == "x" || field == "X" || field == "*" {
			continue
		}
		number, err := strconv.ParseUint(field, 10, 63) // The next number must fit too.
		if err != nil || i != given || i > 2 {
			return nil, false
		}
		numbers[i], given = number, i+1
	}
	lowest := fmt.Sprintf("v%d.%d.%d", numbers[0], numbers[1], numbers[2])
	if isPrerelease {
		if lowest = canonical(version); lowest == "" {
			return nil, false
		}
	}
	// beyond is the first version that differs in the first kept numbers.
	beyond := func(kept int) string {
		var next [3]uint64
		copy(next[:kept], numbers[:])
		next[kept-1]++
		return fmt.Sprintf("v%d.%d.%d", next[0], next[1], next[2])
	}
	within := func(kept int) []bound { return []bound{{">=", lowest}, {"<", beyond(kept) + "-0"}} }
	switch {
	case !slices.Contains([]string{"", "=", "^", "~", "<", "<=", ">", ">="}, operator):
		return nil, false
	case given == 0:
		return nil, operator != "<" && operator != ">"
	case operator == "^":
		kept := 1
		for kept < given && numbers[kept-1] == 0 {
			kept++
		}
		return within(kept), true
	case operator == "~":
		return within(min(given, 2)), true
	case given == 3 || operator == ">=":
		return []bound{{operator, lowest}}, true
	case operator == "<":
		return []bound{{"<", lowest + "-0"}}, true
	case operator == ">":
		return []bound{{">=", beyond(given)}}, true
	case operator == "<=":
		return within(given)[1:], true
	default:
		return within(given), true
	}
}

// Contains reports whether version is in r. A prerelease is only where a bound names one of the
// same three numbers.
func (r Range) Contains(version string) bool {
	if version = canonical(version); version == "" {
		return false
	}
	release, _, isPrerelease := strings.Cut(version, "-")
	return slices.ContainsFunc(r, func(bounds []bound) bool {
		invited := !isPrerelease
		for _, b := range bounds {
			order := semver.Compare(version, b.version)
			switch {
			case order < 0 && !strings.HasPrefix(b.operator, "<"),
				order > 0 && !strings.HasPrefix(b.operator, ">"),
				order == 0 && (b.operator == "<" || b.operator == ">"):
				return false
			}
			invited = invited || strings.HasPrefix(b.version, release+"-")
		}
		return invited
	})
}

// Highest returns the highest of the versions in r, or "".
func (r Range) Highest(all []string) string {
	best := ""
	for _, version := range all {
		// Of two spellings of one version, the choice must not depend on their order.
		if order := Compare(version, best); r.Contains(version) && (order > 0 || order == 0 && version < best) {
			best = version
		}
	}
	return best
}
