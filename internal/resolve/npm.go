package resolve

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/upstream"
	"mcpctl/internal/versions"
)

const (
	modules = "node_modules/"
	// npm answers from its cache when a registry is unreachable, which would pass for "no change".
	emptyCache = "--cache=cache"
)

func resolveNPM(ctx context.Context, m upstream.Machine, request lockfile.Request, out *Resolved) error {
	tree, err := npmTree(ctx, m, map[string]string{request.Name: request.Wanted}, nil)
	if err != nil {
		return err
	}
	top := tree.Packages[modules+request.Name]
	out.Version, out.Hashes = top.Version, []string{top.Integrity}
	if out.Program, err = npmProgram(request.Name, top); err != nil {
		return err
	}
	// The tree depends on the version alone, not on how it was asked for.
	tree.Name = lockfile.NPMProject
	tree.Packages[""] = lockfile.NPMEntry{Name: lockfile.NPMProject, Dependencies: map[string]string{request.Name: top.Version}}
	out.Tree = tree.Encode()
	if absent := absentOptionals(tree); len(absent) > 0 {
		out.Warnings = append(out.Warnings, "npm could not get these optional packages, so some platforms may lack them: "+display.Line(strings.Join(absent, ", ")))
	}
	return nil
}

// npmTree has npm resolve dependencies, starting from locked if that is not nil. npm lists the
// optional packages of every platform.
func npmTree(ctx context.Context, m upstream.Machine, dependencies map[string]string, locked []byte) (tree *lockfile.NPMLock, err error) {
	files := map[string][]byte{"package.json": lockfile.NPMManifest(dependencies)}
	if locked != nil {
		files["package-lock.json"] = locked
	}
	err = inScratch(files, func(dir string) error {
		args := []string{"install", "--package-lock-only", "--omit-lockfile-registry-resolved", "--lockfile-version=3",
			"--ignore-scripts", "--save=true", "--prefer-dedupe=false", emptyCache,
			// A package for another OS must be lockable here.
			"--force"}
		if _, err := m.NPM(ctx, dir, args...); err != nil {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, "package-lock.json"))
		if err == nil {
			tree, err = lockfile.ParseNPMLock(content)
		}
		if err != nil {
			return upstream.Failed.Errorf("npm's tree cannot be locked: %w", err)
		}
		return nil
	})
	return tree, err
}

// npmProgram picks the program that npx would.
func npmProgram(name string, entry lockfile.NPMEntry) (string, error) {
	programs := slices.Sorted(maps.Keys(entry.Bin))
	if own := path.Base(name); entry.Bin[own] != "" {
		return own, nil
	}
	if len(slices.Compact(slices.Sorted(maps.Values(entry.Bin)))) == 1 {
		return programs[0], nil
	}
	if len(programs) == 0 {
		return "", upstream.Failed.Errorf("%s@%s has no program to start", name, display.Line(entry.Version)).WithHint("check the package's name")
	}
	return "", upstream.Failed.Errorf("%s has several programs, and none is named after it: %s", name, display.Line(strings.Join(programs, ", "))).
		WithHint(`use command = "npx" with args = ["-y", "-p", "%s@%s", PROGRAM]`, name, display.Line(entry.Version))
}

// absentOptionals lists the optional packages that npm left out, which it does in silence.
func absentOptionals(tree *lockfile.NPMLock) []string {
	present, absent := map[string]bool{}, map[string]bool{}
	for location := range tree.Packages {
		present[folderName(location)] = true
	}
	for _, entry := range tree.Packages {
		for name := range entry.OptionalDeps {
			if !present[name] && !entry.InBundle {
				absent[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(absent))
}

func folderName(location string) string {
	if i := strings.LastIndex(location, modules); i >= 0 {
		return location[i+len(modules):]
	}
	return location
}

func auditNPM(ctx context.Context, m upstream.Machine, request lockfile.Request, pkg lockfile.Package, locked []byte, audit *Audit) error {
	tree, err := lockfile.ParseNPMLock(locked)
	if err != nil {
		return lockfile.Invalid.Errorf("the tree of %s: %w", pkg.Name, err)
	}
	// One run of npm looks up every pinned version again, each under an alias.
	dependencies, pinned := map[string]string{pkg.Name: pkg.Version}, map[string]lockfile.NPMEntry{}
	for i, location := range slices.Sorted(maps.Keys(tree.Packages)) {
		if entry := tree.Packages[location]; location != "" && !entry.InBundle && (entry.Resolved == "" || location == modules+pkg.Name) {
			alias := fmt.Sprintf("mcpctl-audit-%d", i)
			entry.Name = cmp.Or(entry.Name, folderName(location))
			dependencies[alias], pinned[alias] = "npm:"+entry.Name+"@"+entry.Version, entry
		}
	}
	current, err := npmTree(ctx, m, dependencies, locked)
	if isGone(err) {
		audit.Broken = append(audit.Broken, Breakage{withdrawnNPM(err, pinned, pkg), true})
	} else if err != nil {
		return err
	} else {
		for _, alias := range slices.Sorted(maps.Keys(pinned)) {
			entry := pinned[alias]
			if current.Packages[modules+alias].Integrity != entry.Integrity {
				audit.Broken = append(audit.Broken, Breakage{Package: entry.Name + "@" + entry.Version})
			}
		}
	}
	if err := newerNPM(ctx, m, request, pkg, audit); !isGone(err) {
		return err
	}
	return nil
}

func isGone(err error) bool {
	return err != nil && (fault.From(err).Code == upstream.NotFound || fault.From(err).Code == upstream.NoMatch)
}

// withdrawnNPM finds the pinned package that npm's error is about.
func withdrawnNPM(err error, pinned map[string]lockfile.NPMEntry, top lockfile.Package) string {
	message := strings.NewReplacer("%2f", "/", "%2F", "/").Replace(err.Error()) + " "
	for _, alias := range slices.Sorted(maps.Keys(pinned)) {
		entry := pinned[alias]
		exact := entry.Name + "@" + entry.Version
		if strings.Contains(message, " "+exact) || strings.Contains(message, "npm:"+exact) || strings.Contains(message, "/"+entry.Name+" ") {
			return exact
		}
	}
	return "a dependency of " + top.Name + "@" + top.Version
}

func newerNPM(ctx context.Context, m upstream.Machine, request lockfile.Request, pkg lockfile.Package, audit *Audit) error {
	return inScratch(map[string][]byte{"package.json": lockfile.NPMManifest(nil)}, func(dir string) error {
		output, err := m.NPM(ctx, dir, "view", pkg.Name+"@latest", "name", "versions", "dist-tags", emptyCache)
		if err != nil {
			return err
		}
		type packument struct {
			Versions json.RawMessage
			Tags     map[string]string `json:"dist-tags"`
		}
		// npm unwraps a list of one, here and in Versions, or not, depending on its version.
		views, all := listOrOne[packument](output), []string(nil)
		if len(views) == 0 {
			return nil
		}
		all, audit.Latest = listOrOne[string](views[0].Versions), views[0].Tags["latest"]
		audit.Wanted = views[0].Tags[request.Wanted]
		if allowed, ok := versions.ParseRange(request.Wanted); ok && allowed.Contains(audit.Latest) {
			audit.Wanted = audit.Latest
		} else if ok {
			audit.Wanted = allowed.Highest(all)
		}
		if versions.Compare(audit.Latest, pkg.Version) <= 0 {
			audit.Latest = ""
		}
		return nil
	})
}

func listOrOne[Item any](content []byte) []Item {
	var list []Item
	var one Item
	if json.Unmarshal(content, &list) != nil && json.Unmarshal(content, &one) == nil {
		return []Item{one}
	}
	return list
}
