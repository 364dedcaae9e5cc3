package locker

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"mcpctl/internal/lockfile"
	"mcpctl/spec"
)

// changes lists the entries that differ, table by table.
func changes(old, next lockfile.Tables) []Change {
	all := slices.Concat([]Change{},
		compare("plugin", old.Plugins, next.Plugins, describePlugin),
		compare("registry", old.Listings, next.Listings, func(l, other lockfile.Listing) string {
			return described(l.Name+" "+l.Version, l.Version == other.Version, "entry", l.Manifest, other.Manifest)
		}),
		compare("package", old.Packages, next.Packages, func(p, other lockfile.Package) string {
			if p.Ecosystem == spec.OCI {
				return described(strings.TrimSpace(p.Name+" "+p.Version), true, "image", p.Image, "")
			}
			return described(p.Name+" "+p.Version, p.Version == other.Version, "dependencies", p.Tree, other.Tree)
		}),
		compare("snapshot", old.Snapshots, next.Snapshots, func(r, _ lockfile.Recorded) string { return short(r.Digest) }))
	slices.SortStableFunc(all, func(a, b Change) int { return cmp.Compare(a.Server, b.Server) })
	return append([]Change{}, all...)
}

// described adds the digest where the version alone would hide a change.
func described(version string, sameVersion bool, label string, digest, other lockfile.Digest) string {
	if sameVersion && digest != other {
		return fmt.Sprintf("%s (%s %s)", version, label, short(digest))
	}
	return version
}

func short(digest lockfile.Digest) string { return digest.Hex()[:12] }

func compare[Entry any](kind string, old, next map[string]Entry, describe func(entry, other Entry) string) (changes []Change) {
	for _, key := range slices.Sorted(maps.Keys(old)) {
		if is, kept := next[key]; !kept {
			changes = append(changes, Change{key, kind, "remove", describe(old[key], is), ""})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(next)) {
		if was, had := old[key]; !had {
			changes = append(changes, Change{key, kind, "add", "", describe(next[key], was)})
		} else if !reflect.DeepEqual(was, next[key]) {
			changes = append(changes, Change{key, kind, "replace", describe(was, next[key]), describe(next[key], was)})
		}
	}
	return changes
}
